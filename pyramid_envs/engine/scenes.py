"""A game's history as scenes, and a scene as SVG. It needs no extra."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pyramid_envs.kit.drawing.document import document
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.position import Header

if TYPE_CHECKING:
    from pyramid_envs.engine.state import State


@dataclass(frozen=True)
class StateScene(Scene[Header]):
    state: "State" = field(kw_only=True)  # without its history


def scene_of(state: "State", *moves: Move[Header] | None) -> StateScene:
    """`moves` are the last one, the latest decision and the latest chance move."""
    snapshot = state._without_history()
    return StateScene(state.game._door.definition.title, snapshot._position, *moves, state=snapshot)


def scenes(state: "State") -> Iterator[StateScene]:
    """The game before its first move and after each one."""
    replay = state.game.new_state()
    scene = scene_of(replay)
    for number in state._moves:
        yield scene
        move = Move(scene.position, number, replay._name(number))
        latest = (scene.decision, move) if move.by_chance else (move, scene.chance)
        replay._make(number)
        scene = scene_of(replay, move, *latest)
    # Not the replay's position: a forfeit ends a game without a move.
    yield scene_of(state, scene.last, scene.decision, scene.chance)


def drawing(scene: StateScene) -> str:
    """The scene's elements. A line is the unit that a replay page shares between pictures."""
    return "\n".join(scene.state.game._door.definition.draw(scene))


def scene_svg(scene: StateScene) -> str:
    return document([drawing(scene)])


def state_svg(state: "State") -> str:
    return scene_svg(deque(scenes(state), maxlen=1)[0])
