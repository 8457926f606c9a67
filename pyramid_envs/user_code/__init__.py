"""Importing a user's code, naming it, and telling whether it has changed."""
