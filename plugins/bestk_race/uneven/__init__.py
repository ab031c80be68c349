"""Evidence on pairs that are compared unevenly, for duels and for people."""
