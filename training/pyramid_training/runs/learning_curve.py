"""The picture of a run's progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from pyramid_envs.engine.internals import definition_of
from pyramid_training.config.keys import Config
from pyramid_training.config.labels import labels_in
from pyramid_training.runs.learner import Learner
from pyramid_training.runs.metrics import STEPS, shares_against
from pyramid_training.runs.plots import picture

Rows = Sequence[Mapping[str, float]]


def draw_learning_curve(path: Path, rows: Rows, config: Config, learner: Learner) -> None:
    """Win rates with their intervals; without evaluation, the learner's own measure."""
    game = config.load_game()
    with picture(path, 7, 4) as figure:
        axes = figure.subplots()
        if config.evaluation.against:
            rivals = [labels_in(config)[name] for name in config.evaluation.against]
            _draw_win_rates(axes, rows, rivals, game.num_players)
        else:
            metric, meaning = learner.headline
            measured = [row for row in rows if metric in row]
            axes.plot([row[STEPS] for row in measured], [row[metric] for row in measured])
            axes.set_ylabel(meaning)
        if end := min(learner.imitation_steps, rows[-1][STEPS]):
            axes.axvspan(0, end, color="0.92", zorder=0, label="imitation")
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        axes.set(title=f"{definition_of(game).title}, {game.num_players} players", xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0)
        axes.grid(alpha=0.3)


def _draw_win_rates(axes: Axes, rows: Rows, rivals: Sequence[str], seats: int) -> None:
    for rival in rivals:
        found = [(row[STEPS], *x) for row in rows if (x := shares_against(rival, row))]
        steps, rates, low, high = zip(*found, strict=True) if found else [()] * 4
        (line,) = axes.plot(steps, rates, marker=".", label=f"against {rival}")
        axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.axhline(1 / seats, color="0.4", linestyle=":", label="an equal share")
    axes.set(ylabel="share of the wins, with 95% interval", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
