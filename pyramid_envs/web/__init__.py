"""The page that shows a game in a browser."""
