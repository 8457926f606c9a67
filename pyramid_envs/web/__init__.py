"""The page that shows a game in a browser: as a replay file, or from a local server."""
