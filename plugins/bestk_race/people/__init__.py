"""The rule where each person rates several arms."""
