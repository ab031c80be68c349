"""The server: the raters' page, its HTTP API and the dashboard."""
