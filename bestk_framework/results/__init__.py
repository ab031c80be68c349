"""A result, and the one view of it that every display renders."""
