"""A game's history as scenes, and a scene as SVG. It needs no extra."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pyramid_envs.engine.state import State
from pyramid_envs.kit.drawing.layout import document
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.position import Header


@dataclass(frozen=True)
class StateScene(Scene[Header]):
    state: State = field(kw_only=True)  # without its history
    previous: Move[Header] | None = field(default=None, kw_only=True)  # the move before the last


def scene_of(state: State) -> StateScene:
    """With no moves shown."""
    snapshot = state._without_history()
    return StateScene(state.game._compiled.definition.title, snapshot._position, state=snapshot)


def scenes(state: State) -> Iterator[StateScene]:
    """The game before its first move and after each one."""
    scene = scene_of(state._at_start())
    for move, after in state._replay():
        yield scene
        scene = scene.after(move, position=after._position, state=after, previous=scene.last)
    end = state._without_history()  # not the replay's: a forfeit ends a game without a move
    yield replace(scene, position=end._position, state=end)


def drawing(scene: StateScene) -> str:
    return scene.state.game._compiled.definition.drawing(scene)


def scene_svg(scene: StateScene) -> str:
    return document([drawing(scene)])
