"""The metrics that every run logs, beside its learner's. docs/training.md shows them all."""

import csv
import math
import re
from collections.abc import Mapping
from pathlib import Path

from pyramid_envs.support.checks import check_format_version

FORMAT_VERSION = 1
STEPS = "time/total_timesteps"

TIME_METRICS = {
    STEPS: "The learner's steps so far.",
    "time/time_elapsed": "Seconds of training and evaluation so far, summed over resumes.",
    "time/cpu_seconds": "The same in CPU time.",
    "time/fps": "Steps a second in this round of play and update.",
}
EVALUATION_METRICS = {
    "eval/RIVAL/win_rate": "The share of evaluation games won against this bot.",
    "eval/RIVAL/low": "The low end of the win rate's 95% interval.",
    "eval/RIVAL/high": "The high end.",
    "eval/RIVAL/ties": "How many of those games ended in a win that the learner shared.",
    "eval/RIVAL/share": "Its share of the wins: the win rate, and its part of each shared win.",
    "eval/RIVAL/share_low": "The low end of that share's 95% interval.",
    "eval/RIVAL/share_high": "The high end.",
    "eval/RIVAL/mean_return": "The mean return in those games.",
    "eval/RIVAL/truncated": "How many of them reached `max_decisions`.",
}


def columns(of_learner: list[str], rivals: list[str]) -> list[str]:
    evaluated = [metric.replace("RIVAL", name) for metric in EVALUATION_METRICS for name in rivals]
    return [*TIME_METRICS, *of_learner, *evaluated]


def read_progress(path: Path) -> dict[str, list[float]]:
    """The metrics of a progress.csv, with NaN where a row has no value."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    table = {name: [float(row[i] or math.nan) for row in rows] for i, name in enumerate(header)}
    check_format_version(int(max(table.pop("format_version", ()), default=1)), FORMAT_VERSION)
    return table


def relabelled(metric: str, labels: Mapping[str, str]) -> str:
    """Up to release 0.3, a metric named a saved player by its whole path."""
    if parts := re.fullmatch(r"(eval/)(.*)(/\w+)|(rollout/return/)(.*)()", metric, re.DOTALL):
        group, player, measure = (part for part in parts.groups() if part is not None)
        return group + labels.get(player, player) + measure
    return metric


def shares_against(rival: str, row: Mapping[str, float]) -> tuple[float, float, float] | None:
    """A row's share of the wins, with its interval. Up to release 0.3, only wins were logged."""
    for names in (("share", "share_low", "share_high"), ("win_rate", "low", "high")):
        share, low, high = (row.get(f"eval/{rival}/{name}", math.nan) for name in names)
        if not math.isnan(share):
            return share, low, high
    return None
