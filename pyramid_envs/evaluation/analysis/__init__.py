"""What a designer asks of a game: its balance, its length, its choices and its luck."""
