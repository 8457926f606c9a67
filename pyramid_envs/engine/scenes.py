"""A game's history as scenes, and a scene as SVG. It needs no extra."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pyramid_envs.kit.drawing.document import document
from pyramid_envs.kit.drawing.frame import framed
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.position import Header

if TYPE_CHECKING:
    from pyramid_envs.engine.state import State


@dataclass(frozen=True)
class StateScene(Scene[Header]):
    state: "State" = field(kw_only=True)  # without its history
    previous: Move[Header] | None = field(default=None, kw_only=True)  # the move before the last


def scene_of(
    state: "State", *moves: Move[Header] | None, previous: Move[Header] | None = None
) -> StateScene:
    """`moves` are the last one, the latest decision and the latest chance move."""
    snapshot = state._without_history()
    return StateScene(
        state.game._door.definition.title,
        snapshot._position,
        *moves,
        state=snapshot,
        previous=previous,
    )


def scenes(state: "State") -> Iterator[StateScene]:
    """The game before its first move and after each one."""
    replay = state.game.new_state()
    scene = scene_of(replay)
    for number in state._moves:
        yield scene
        move = Move(scene.position, number, replay._name(number))
        latest = (scene.decision, move) if move.by_chance else (move, scene.chance)
        replay._make(number)
        scene = scene_of(replay, move, *latest, previous=scene.last)
    # Not the replay's position: a forfeit ends a game without a move.
    yield scene_of(state, scene.last, scene.decision, scene.chance, previous=scene.previous)


def drawing(scene: StateScene) -> str:
    """The scene's elements, in one frame."""
    return "\n".join(framed(scene, scene.state.game._door.definition.draw(scene)))


def scene_svg(scene: StateScene) -> str:
    return document([drawing(scene)])


def state_svg(state: "State") -> str:
    return scene_svg(deque(scenes(state), maxlen=1)[0])
