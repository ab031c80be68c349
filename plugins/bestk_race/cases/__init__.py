"""The rule for arms that are scored on the same cases."""
