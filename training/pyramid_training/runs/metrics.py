"""The metrics that runs log, each with its meaning.

These dicts have two uses. Their keys are the first columns of progress.csv, in order, and `make
docs` turns them into the docs' tables. Anything else that is logged gets a column after these.
"""

import csv
import math
import re
from collections.abc import Mapping
from pathlib import Path

from pyramid_envs.io.checks import check_format_version

FORMAT_VERSION = 1
STEPS = "time/total_timesteps"

TIME_METRICS = {
    STEPS: "The learner's steps so far.",
    "time/time_elapsed": "Seconds of training and evaluation so far, summed over resumes.",
    "time/cpu_seconds": "The same in CPU time.",
    "time/fps": "Steps a second in this round of play and update.",
    "time/update_share": "The share of that time spent on the update; the rest went on play.",
}
GAME_METRICS = {
    "rollout/decisions": "Decisions made in this round's games by all seats, forced ones included.",
    "rollout/games": "Games that ended for the learner in this rollout.",
    "rollout/ep_rew_mean": "Their mean return, without shaping.",
    "rollout/ep_len_mean": "Their mean length, in the learner's steps.",
    "rollout/truncated": "The share of them that reached `max_decisions`.",
    "rollout/return/OPPONENT": "The mean return of those in which this opponent had a seat.",
    "rollout/pool_size": "Snapshots in the `past` pool.",
}
PPO_METRICS = {
    "train/learning_rate": "The learning rate of this update.",
    "train/clip_range": "Its clip range.",
    "train/ent_coef": "Its weight for the entropy bonus.",
    "train/loss": "The whole loss, in the last minibatch.",
    "train/policy_gradient_loss": "The clipped surrogate loss; slightly negative when learning.",
    "train/value_loss": "The critic's mean squared error.",
    "train/entropy_loss": "Minus the policy's entropy over legal actions; 0 is no exploration.",
    "train/approx_kl": "How far the update moved the policy, as a KL divergence.",
    "train/clip_fraction": "The share of steps whose probability ratio was clipped.",
    "train/n_updates": "Epochs so far.",
    "train/explained_variance": "How well the critic predicted its targets: 1 is exactly.",
}
IMITATION_METRICS = {
    "imitation/policy_loss": "Cross-entropy with the teacher's smoothed choices.",
    "imitation/value_loss": "The critic's mean squared error during imitation.",
    "imitation/agreement": "The mean probability that the policy gives to those choices.",
}
TD_METRICS = {
    "rollout/decisions": "The decisions of all seats in this round, forced ones included.",
    "rollout/games": "Games that ended in this round.",
    "rollout/game_length": "Their mean length, in the decisions of all seats.",
    "rollout/truncated": "The share of them that reached `max_decisions`.",
    "train/learning_rate": "The learning rate of this update.",
    "train/loss": "Cross-entropy with the targets. Luck in the games keeps it above 0.",
    "train/td_error": "How far the winning chances were from their targets, as a root mean square.",
    "train/standing_weight": "The weight of the standing. It starts at 1, or stays 0 if unused.",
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
