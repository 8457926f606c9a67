"""Arguments, files and the console. What comes in is checked, and what goes out is whole."""
