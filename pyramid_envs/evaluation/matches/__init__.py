"""One player against others, on paired seeds."""
