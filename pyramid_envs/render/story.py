"""A stretch of a recorded game, as every kind of replay needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pyramid_envs.bots.policy import Policy
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.engine.state import State
from pyramid_envs.support.console import printable


class Opinion(NamedTuple):
    """What a policy makes of a decision."""

    value: float  # the return that it expects for the seat to move
    probabilities: dict[str, float]  # by legal move, the likeliest first


@dataclass(frozen=True)
class Story:
    """The positions after moves `first` to `last`. Moves count from 1, chance moves included."""

    record: Record
    first: int
    last: int
    policy: Policy | None = None

    @property
    def title(self) -> str:
        return definition_of(self.record.state.game).title

    @property
    def seating(self) -> list[str]:
        """A line for each seat that the record names."""
        return [
            f"p{seat}: {printable(name)}" for seat, name in enumerate(self.record.players or [])
        ]

    def scenes(self) -> Iterator[StateScene]:
        return islice(scenes(self.record.state), self.first, self.last + 1)

    def opinion(self, state: State) -> Opinion | None:
        """None without a policy, and where no seat is to move."""
        actions = state.legal_actions()
        if self.policy is None or not actions:
            return None
        chances = self.policy.probabilities(state.observation(), state.action_mask())
        ranked = sorted(actions, key=lambda action: -chances[action])
        named = {state.action_name(action): float(chances[action]) for action in ranked}
        return Opinion(float(self.policy.value(state)), named)

    def check_length(self, what: str, limit: int) -> None:
        if self.last - self.first > limit:
            raise ValueError(
                f"{what} has a limit of {limit:,} moves, and this one would have "
                f"{self.last - self.first:,}; choose a part with --from and --to"
            )
