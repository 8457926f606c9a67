"""A stretch of a recorded game, as every kind of replay needs it, and as text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pyramid_envs.bots.base import Bot
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.io.console import printable
from pyramid_envs.render.figures import percent, signed
from pyramid_envs.render.opinion import Opinion, opinion_of


@dataclass(frozen=True)
class Replay:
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


def transcript(replay: Replay, boards: bool = False) -> Iterator[str]:
    """The numbered moves and the last position; with `boards`, the position after each decision."""
    game = replay.record.state.game
    yield f"{replay.title} ({', '.join(f'{key}={value}' for key, value in game.options.items())})"
    yield from replay.seating
    yield ""
    for number, scene, opinion in replay.commented():
        move = scene.last if number > replay.first else None
        if move:
            comment = _comment(opinion, move.name) if opinion else ""
            yield f"{number:>5}. {move.mover}: {move.name}{comment}"
        if number == replay.last or (boards and move and not move.by_chance):
            yield f"\n{scene.state}\n"


def _comment(opinion: Opinion, move: str) -> str:
    figures = []
    if opinion.probabilities:
        figures.append(f"probability {percent(opinion.probabilities[move])}")
    if opinion.value is not None:
        figures.append(f"value {signed(opinion.value)}")
    comment = f"  ({', '.join(figures)})" if figures else ""
    return f"{comment}  prefers {opinion.favourite}" if opinion.disagrees_with(move) else comment
