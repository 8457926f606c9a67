"""A replay as text."""

from collections.abc import Iterator

from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.position import Header
from pyramid_envs.render.story import Story


def transcript(story: Story, boards: bool = False) -> Iterator[str]:
    """The numbered moves and the last position; with `boards`, the position after each decision."""
    game = story.record.state.game
    yield f"{story.title} ({', '.join(f'{key}={value}' for key, value in game.options.items())})"
    yield from story.seating
    yield ""
    for number, scene in enumerate(story.scenes(), story.first):
        move = scene.last if number > story.first else None
        if move:
            yield f"{number:>5}. {move.mover}: {move.name}{_comment(story, move)}"
        if number == story.last or (boards and move and not move.by_chance):
            yield f"\n{scene.state}\n"


def _comment(story: Story, move: Move[Header]) -> str:
    opinion = story.opinion(move.before)
    if opinion is None:
        return ""
    return f"  (probability {opinion.probabilities[move.name]:.1%}, value {opinion.value:+.2f})"
