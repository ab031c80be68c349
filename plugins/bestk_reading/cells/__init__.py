"""From the text of a cell to a number."""
