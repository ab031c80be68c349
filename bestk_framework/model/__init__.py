"""The nouns and the protocols. It imports no other layer."""
