"""What a picture shows: a position, and the moves that have just been made."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from pyramid_envs.core.position import CHANCE, Position
from pyramid_envs.core.state import State, restore_state


@dataclass(frozen=True)
class Move:
    before: State
    number: int  # the action, or the chance outcome

    @property
    def name(self) -> str:
        return self.before._name(self.number)

    @property
    def by_chance(self) -> bool:
        return self.before.current_player == CHANCE

    @property
    def seat(self) -> int:
        """The seat that decided, or in whose turn chance moved."""
        s = self.before._position
        return int(s.turn if self.by_chance else s.player)

    @property
    def mover(self) -> str:
        return "chance" if self.by_chance else f"p{self.seat}"


@dataclass(frozen=True)
class Scene:
    state: State  # without its history
    last: Move | None = None
    decision: Move | None = None  # the latest of each kind
    chance: Move | None = None

    @property
    def position(self) -> Position:
        return self.state._position


def scenes(state: State) -> Iterator[Scene]:
    """The game before its first move and after each one."""
    replay = state.game.new_state()
    scene = Scene(_snapshot(replay))
    for number in state._moves:
        yield scene
        move = Move(scene.state, number)
        latest = (scene.decision, move) if move.by_chance else (move, scene.chance)
        replay._make(number)
        scene = Scene(_snapshot(replay), move, *latest)
    # Not the replay's position: a forfeit ends a game without a move.
    yield Scene(_snapshot(state), scene.last, scene.decision, scene.chance)


def latest_scene(state: State) -> Scene:
    return deque(scenes(state), maxlen=1)[0]


def _snapshot(state: State) -> State:
    return restore_state(state.game, state._array.tobytes(), ())
