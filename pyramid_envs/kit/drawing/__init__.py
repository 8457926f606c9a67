"""What a game is drawn with, as SVG."""
