"""A replay as text."""

from collections.abc import Iterator

from pyramid_envs.render.story import Opinion, Story


def transcript(story: Story, boards: bool = False) -> Iterator[str]:
    """The numbered moves and the last position; with `boards`, the position after each decision."""
    game = story.record.state.game
    yield f"{story.title} ({', '.join(f'{key}={value}' for key, value in game.options.items())})"
    yield from story.seating
    yield ""
    opinion = None  # of the position before the move
    for number, scene in enumerate(story.scenes(), story.first):
        move = scene.last if number > story.first else None
        if move:
            yield f"{number:>5}. {move.mover}: {move.name}{_comment(opinion, move.name)}"
        if number == story.last or (boards and move and not move.by_chance):
            yield f"\n{scene.state}\n"
        opinion = story.opinion(scene.state)


def _comment(opinion: Opinion | None, move: str) -> str:
    if opinion is None:
        return ""
    return f"  (probability {opinion.probabilities[move]:.1%}, value {opinion.value:+.2f})"
