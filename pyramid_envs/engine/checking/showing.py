"""Whether a position can be told, drawn, and played on in the page."""

from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree

from pyramid_envs.engine.scenes import StateScene, scene_svg
from pyramid_envs.io.checks import short_repr
from pyramid_envs.jit.rule_errors import RuleError, blaming, file_of
from pyramid_envs.kit.drawing.picture import Choice, Picture


def check_scene(scene: StateScene) -> None:
    """A picture's parts are painted only here, so their errors have no place so far."""
    draw = scene.state.game._registration.definition.draw
    with blaming(file_of(draw)):
        _check_scene(scene)


def _check_scene(scene: StateScene) -> None:
    game, before = scene.state.game._compiled.definition, scene.state._bytes.tobytes()
    check_text("describe", game.describe(scene.position))
    if scene.last:
        check_text("narrate", game.narrate(scene.last, scene.position))
    picture = game.draw(scene)
    seats = scene.state.game.num_players
    if not isinstance(picture, Picture) or len(picture.cards) != seats:
        raise RuleError(f"draw must return a Picture with {seats} cards, not {short_repr(picture)}")
    check_text("draw, for a prompt or a note,", picture.prompt, *(c.note for c in picture.cards))
    # The page paints each part in a box of its own.
    parts = [*picture.board(picture.board_alone), *(die.svg for die in picture.dice)]
    parts += [element for card in picture.cards for element in card.body(picture.card_alone)]
    check_text("draw, for each element,", *parts)
    spots = _spots_in(["<svg>", *parts, "</svg>"])
    _spots_in([scene_svg(scene)])
    for action in scene.state.legal_actions():
        _check_choice(game.choice(scene.position, action), spots)
    if scene.state._bytes.tobytes() != before:
        raise RuleError("describing or drawing changed the position")


def check_text(part: str, *answers: Any) -> None:
    for answer in answers:
        if not isinstance(answer, str):
            raise RuleError(f"{part} must return text, not {short_repr(answer)}")


def _spots_in(svg: Iterable[str]) -> set[str | None]:
    try:
        return {element.get("data-spot") for element in ElementTree.fromstringlist([*svg]).iter()}
    except ElementTree.ParseError as error:
        raise RuleError(f"draw made a picture that is not valid SVG: {error}") from None


def _check_choice(choice: Any, spots: set[str | None]) -> None:
    if not (isinstance(choice, Choice) and isinstance(choice.spots, tuple | list)):
        raise RuleError(f"choice must return a Choice of words and spots, not {short_repr(choice)}")
    check_text("choice, for its words and cost,", choice.words, choice.cost)
    if not isinstance(choice.confirmed, bool):
        raise RuleError(
            f"a Choice's confirmed is True or False, not {short_repr(choice.confirmed)}"
        )
    for name in choice.spots:
        if name not in spots:
            raise RuleError(
                f"{choice.words!r} is made on {short_repr(name)}, which the picture lacks"
            )
