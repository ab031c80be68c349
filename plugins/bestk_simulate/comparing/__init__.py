"""`bestk compare`: several algorithms over many seeds."""
