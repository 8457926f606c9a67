"""Trained networks without torch, and the files that hold them."""
