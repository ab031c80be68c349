"""A study under way: who comes, what each is given, and what is stored. No HTTP here."""
