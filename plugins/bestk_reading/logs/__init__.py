"""From the scores that a format yields, for one file or many, to one tidy table."""
