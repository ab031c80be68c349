"""The rule for a finite list, in which each arm takes the cases in an order of its own."""
