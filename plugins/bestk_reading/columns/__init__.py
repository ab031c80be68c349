"""What each column of a table holds: items, ratings, raters, cases or bookkeeping."""
