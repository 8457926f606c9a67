"""A stretch of a recorded game, as every kind of replay needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pyramid_envs.bots.base import Bot
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.io.console import printable
from pyramid_envs.render.opinion import Opinion, opinion_of


@dataclass(frozen=True)
class Story:
    """The positions after moves `first` to `last`. Moves count from 1, chance moves included."""

    record: Record
    first: int
    last: int
    policy: Bot | None = None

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

    def commented(self) -> Iterator[tuple[int, StateScene, Opinion | None]]:
        """Each scene with its move's number, and the policy's view of the decision behind it."""
        before = None
        for number, scene in enumerate(self.scenes(), self.first):
            if self.policy is not None and before and before.legal_actions():
                yield number, scene, opinion_of(self.policy, before)
            else:
                yield number, scene, None
            before = scene.state

    def check_length(self, what: str, limit: int) -> None:
        if self.last - self.first > limit:
            raise ValueError(
                f"{what} has a limit of {limit:,} moves, and this one would have "
                f"{self.last - self.first:,}; choose a part with --from and --to"
            )
