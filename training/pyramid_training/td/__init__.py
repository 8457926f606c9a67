"""Value learning by self-play."""
