"""The journal, and the only SQL on its tables."""
