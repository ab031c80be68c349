"""What a study is, before anyone comes: its items, its study file and its screens."""
