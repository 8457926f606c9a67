"""Players: scripted, searching, perfect, trained, or your own."""
