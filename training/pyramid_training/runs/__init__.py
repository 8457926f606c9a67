"""A run and its folder: logs, evaluation, checkpoints and resuming."""
