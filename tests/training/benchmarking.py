"""What the tests of benchmarks and reports share."""

import pyramid_envs as pe


def quick_scores(monkeypatch):
    """Runs are scored on four games against each opponent."""
    quick = "pyramid_training.experiments.benchmark.scores.score"
    monkeypatch.setattr(quick, lambda player, game, games=None: pe.score(player, game, 4))
