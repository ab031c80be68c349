"""Hooks, and the registry of plugins."""
