"""The rule for independent samples under a drift that all arms share."""
