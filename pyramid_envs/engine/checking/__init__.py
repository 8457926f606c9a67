"""`check_game`: testing a game in random play."""
