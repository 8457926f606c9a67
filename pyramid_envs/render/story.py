"""A stretch of a recorded game, as every kind of replay needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pyramid_envs.bots.policy import Policy
from pyramid_envs.console import printable
from pyramid_envs.core.records import Record
from pyramid_envs.core.state import State
from pyramid_envs.render.scene import Scene, scenes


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
        return self.record.state.game._spec.title

    @property
    def seating(self) -> list[str]:
        """A line for each seat that the record names."""
        return [
            f"p{seat}: {printable(name)}" for seat, name in enumerate(self.record.players or [])
        ]

    def scenes(self) -> Iterator[Scene]:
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
