"""The rule for independent samples whose means hold still."""
