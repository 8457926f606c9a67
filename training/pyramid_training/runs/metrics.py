"""Every metric in progress.csv. docs/training.md shows this table."""

import csv
import math
from pathlib import Path

from pyramid_envs.support.checks import check_format_version
from pyramid_training.config.keys import LATEST, PAST, Config

FORMAT_VERSION = 1
STEPS = "time/total_timesteps"

METRICS = {
    STEPS: "The learner's unforced decisions so far.",
    "time/time_elapsed": "Seconds of training and evaluation so far, summed over resumes.",
    "time/cpu_seconds": "The same in CPU time.",
    "time/fps": "Steps a second in this rollout and its update.",
    "time/update_share": "The share of that time spent on the update; the rest went on play.",
    "rollout/games": "Games that ended for the learner in this rollout.",
    "rollout/ep_rew_mean": "Their mean return, without shaping.",
    "rollout/ep_len_mean": "Their mean length, in the learner's steps.",
    "rollout/truncated": "The share of them that reached `max_decisions`.",
    "rollout/return/OPPONENT": "The mean return of those in which this opponent had a seat.",
    "rollout/pool_size": "Snapshots in the `past` pool.",
    "train/learning_rate": "The learning rate of this update.",
    "train/clip_range": "Its clip range.",
    "train/ent_coef": "Its weight for the entropy bonus.",
    "train/loss": "The whole loss. Like the next five, a mean over minibatches.",
    "train/policy_gradient_loss": "The clipped surrogate loss; slightly negative when learning.",
    "train/value_loss": "The critic's mean squared error.",
    "train/entropy_loss": "Minus the policy's entropy over legal actions; 0 is no exploration.",
    "train/approx_kl": "How far the update moved the policy, as a KL divergence.",
    "train/clip_fraction": "The share of steps whose probability ratio was clipped.",
    "train/explained_variance": "How well the critic predicted its targets: 1 is exactly.",
    "imitation/policy_loss": "Cross-entropy with the teacher's smoothed choices.",
    "imitation/value_loss": "The critic's mean squared error during imitation.",
    "imitation/agreement": "The mean probability that the policy gives to those choices.",
    "eval/RIVAL/win_rate": "The share of evaluation games won against this bot.",
    "eval/RIVAL/low": "The low end of the win rate's 95% interval.",
    "eval/RIVAL/high": "The high end.",
    "eval/RIVAL/mean_return": "The mean return in those games.",
    "eval/RIVAL/truncated": "How many of them reached `max_decisions`.",
}


def columns(config: Config) -> list[str]:
    """The metrics that a run of this config logs."""
    names = []
    for metric in METRICS:
        if "OPPONENT" in metric:
            opponents = config.opponents | ({LATEST: 0} if PAST in config.opponents else {})
            names += [metric.replace("OPPONENT", name) for name in opponents]
        elif "RIVAL" in metric:
            names += [metric.replace("RIVAL", name) for name in config.evaluation.against]
        elif config.imitation or not metric.startswith("imitation/"):
            names.append(metric)
    return names


def read_progress(path: Path) -> dict[str, list[float]]:
    """The metrics of a progress.csv, with NaN where a row has no value."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    table = {name: [float(row[i] or math.nan) for row in rows] for i, name in enumerate(header)}
    check_format_version(int(max(table.pop("format_version", ()), default=1)), FORMAT_VERSION)
    return table
