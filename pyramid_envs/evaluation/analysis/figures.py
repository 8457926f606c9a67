"""Analyses side by side: under each question, a row for each figure."""

from collections.abc import Sequence
from typing import NamedTuple

from pyramid_envs.evaluation.analysis.measuring import Analysis
from pyramid_envs.evaluation.matches.statistics import Estimate

SEATS = "Is a seat favoured?"
LENGTHS = "How many decisions does a game take?"
CHOICES = "How many are real choices?"
ACTIONS = "How often is a kind of action taken, when on offer?"
LADDER = "How often does the stronger bot win?"
REPLAYS = "How often does a game end alike, if played again?"

_KINDS_SHOWN = 12


class Row(NamedTuple):
    label: str
    estimates: list[Estimate | None]  # for each setting that has the figure

    @property
    def difference(self) -> Estimate | None:
        """The second setting's, less the first's."""
        first, second = self.estimates
        return second - first if first and second else None


def side_by_side(analyses: Sequence[Analysis]) -> dict[str, list[Row]]:
    answers = list(map(_answers, analyses))
    fullest_first = sorted(answers, key=lambda found: -len(found[SEATS]))
    return {
        question: [
            Row(label, [found[question].get(label) for found in answers])
            for label in dict.fromkeys(key for found in fullest_first for key in found[question])
        ]
        for question in answers[0]
    }


def _answers(found: Analysis) -> dict[str, dict[str, Estimate | None]]:
    seats = map(Estimate, found.seat_shares, found.seat_intervals)
    even = 1 / len(found.seat_shares)
    return {
        SEATS: {
            **{f"p{seat} wins": share for seat, share in enumerate(seats)},
            "tied": Estimate(found.tie_share, found.tie_interval),
            "truncated": Estimate(found.truncated_share, found.truncated_interval),
            **(_shares_with_ties(found) if found.tie_share else {}),
        },
        LENGTHS: {
            "mean": Estimate(found.mean_length, found.length_interval),
            **{f"{p}th percentile": length for p, length in found.length_percentiles.items()},
        },
        CHOICES: {"not forced": found.real_choices},
        ACTIONS: _least_used(found.action_use),
        LADDER: {**found.ladder, "between equals": Estimate(even, (even, even))},
        REPLAYS: {
            f"from {cut:.0%} of the way" if cut else "from the first decision": share
            for cut, share in found.same_result.items()
        },
    }


def _shares_with_ties(found: Analysis) -> dict[str, Estimate]:
    seats = len(found.seat_returns)

    def share(paid: float) -> float:
        return (1 + (seats - 1) * paid) / seats

    return {
        f"p{seat}'s share, with ties": Estimate(
            share(x.value), (share(x.interval[0]), share(x.interval[1]))
        )
        for seat, x in enumerate(found.seat_returns)
    }


def _least_used(kinds: dict[str, Estimate | None]) -> dict[str, Estimate | None]:
    """In their own order. A game may have a kind for each of hundreds of actions."""
    shares = {kind: use.value if use else 1.0 for kind, use in kinds.items()}
    shown = sorted(shares, key=shares.__getitem__)[:_KINDS_SHOWN]
    return {kind: use for kind, use in kinds.items() if kind in shown}
