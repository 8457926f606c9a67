"""Pictures and replays. Each game's `drawing.py` draws a scene as SVG; the rest comes from that."""
