"""Votes between two items: logs with one a row, and matrices of wins."""
