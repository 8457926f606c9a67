"""What the tests of benchmarks and reports share."""

from pyramid_envs.evaluation.benchmark.scoring import score_at


def quick_scores(monkeypatch):
    """Runs are scored on four games against each opponent."""
    quick = "pyramid_training.experiments.benchmark.scores.score_at"
    monkeypatch.setattr(quick, lambda task, player, games: score_at(task, player, 4))
