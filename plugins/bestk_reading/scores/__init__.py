"""Tables of ratings or scores, in any of their shapes."""
