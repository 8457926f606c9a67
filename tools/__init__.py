"""Scripts that generate parts of the docs and the tests."""
