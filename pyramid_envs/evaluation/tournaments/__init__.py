"""Every player against every other, with ratings."""
