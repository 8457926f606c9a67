"""From Python to machine code, by Numba, with a cache on disk."""
