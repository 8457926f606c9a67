"""Threads, worker processes and clusters, and the machine's cores and memory."""
