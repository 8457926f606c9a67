"""A replay as text."""

from collections.abc import Iterator

from pyramid_envs.render.figures import percent, signed
from pyramid_envs.render.opinion import Opinion
from pyramid_envs.render.story import Story


def transcript(story: Story, boards: bool = False) -> Iterator[str]:
    """The numbered moves and the last position; with `boards`, the position after each decision."""
    game = story.record.state.game
    yield f"{story.title} ({', '.join(f'{key}={value}' for key, value in game.options.items())})"
    yield from story.seating
    yield ""
    for number, scene, opinion in story.commented():
        move = scene.last if number > story.first else None
        if move:
            comment = _comment(opinion, move.name) if opinion else ""
            yield f"{number:>5}. {move.mover}: {move.name}{comment}"
        if number == story.last or (boards and move and not move.by_chance):
            yield f"\n{scene.state}\n"


def _comment(opinion: Opinion, move: str) -> str:
    figures = []
    if opinion.probabilities:
        figures.append(f"probability {percent(opinion.probabilities[move])}")
    if opinion.value is not None:
        figures.append(f"value {signed(opinion.value)}")
    comment = f"  ({', '.join(figures)})" if figures else ""
    return f"{comment}  prefers {opinion.favourite}" if opinion.disagrees_with(move) else comment
