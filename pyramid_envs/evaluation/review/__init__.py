"""Where one game was won and lost."""
