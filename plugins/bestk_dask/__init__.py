"""Reaching a Dask cluster. It is a library for the plugins, and registers nothing."""
