"""What the server tells the page of a game. Nothing about a position leaves it by another way."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, header_of
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.engine.state import State
from pyramid_envs.evaluation.review.verdicts import Verdict, measure
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.render.figures import percent
from pyramid_envs.web.frames import PERSON, Json, about, frame, listed
from pyramid_envs.web.notes import verdict_note
from pyramid_envs.web.uploads import Upload, keeps_secrets, people

DICE = "the dice"
_MOST_TOLD = 100  # moves; a person who is out may have made none for long
_MOST_KEYS = 100
_MOVES_TRIED = 300


def catalogue_entry(game: Game) -> Json:
    return {
        "title": definition_of(game).title,
        "summary": definition_of(game).summary,
        "options": options(game),
        "blank": record_of(game.new_state()) | {"options": {}},
    }


def options(game: Game) -> list[Json]:
    return [
        {"name": o.name, "meaning": o.meaning.replace("`", ""), "choices": o.choices}
        | {"value": game.options[o.name]}
        for o in definition_of(game).options
    ]


def line(upload: Upload) -> Json:
    """A record's moves, who is to move next, and its last position."""
    record, history = upload.record, list(scenes(_visible(upload.record)))
    may_be_saved = record.state.is_over or not keeps_secrets(record)
    return about(record) | {
        "keypad": _keypad(record.state.game),
        "record": upload.as_held(),
        "whole": record_of(*record) if may_be_saved else None,
        "moves": [listed(scene.last) for scene in history],
        "turn": turn(record),
        "people": people(record),
        "latest": _last_frame(history, people(record)) | _curtain(record),
    }


def position(upload: Upload, reveal: bool = False) -> Json:
    """To `reveal` it is to lift the curtain for the person who is to move."""
    record = upload.record
    history = list(scenes(_visible(record, reveal)))
    return _last_frame(history, people(record)) | ({} if reveal else _curtain(record))


def hint(state: State, by: str, move: str, chances: Sequence[float] | None = None) -> Json:
    game, seat = state.game, int(header_of(state).player)
    action = state.legal_actions()[state.legal_moves().index(move)]
    choice = definition_of(game).choice(header_of(state.seen_by(seat)), action)
    said = f"Hint from {by}: {choice.words}."
    if chances:
        said += f" {measure(game).capitalize()} for p{seat}: {percent(chances[seat])}."
    return {"move": move, "spots": choice.spots, "sentence": said}


def review(verdicts: Iterable[Verdict], edition: str) -> Json:
    return {"notes": [verdict_note(verdict) for verdict in verdicts], "edition": edition}


def turn(record: Record) -> str | None:
    """Who is to move: a bot's name, PERSON, DICE, or None at the end."""
    seat = record.state.current_player
    if seat is None:
        return None
    return DICE if seat == CHANCE else record.players[seat] if record.players else PERSON


def _visible(record: Record, reveal: bool = False) -> State:
    """One person sees their own view. Several at one screen see only what is public."""
    state, seats = record.state, people(record)
    if state.is_over or not keeps_secrets(record):
        return state
    if len(seats) == 1:
        return state.seen_by(seats[0])
    return state.seen_by(state.current_player if reveal and turn(record) == PERSON else None)


def _curtain(record: Record) -> Json:
    """The seat whose secrets wait until the other people have looked away."""
    is_drawn = keeps_secrets(record) and len(people(record)) > 1 and turn(record) == PERSON
    return {"curtain": record.state.current_player} if is_drawn else {}


@lru_cache(64)
def _keypad(game: Game) -> list[str] | None:
    """If no move is made in the picture: each action's name, or none where there are too many."""
    if _has_spots(game):
        return None
    definition, start = definition_of(game), header_of(game.new_state())
    actions = range(game.num_actions if game.num_actions <= _MOST_KEYS else 0)
    return [definition.action_name(start, 0, action) for action in actions]


def _has_spots(game: Game) -> bool:
    """Whether any legal move has them, in the opening of a random game."""
    state, rng = game.new_state(), np.random.default_rng(0)
    for _ in range(_MOVES_TRIED):
        legal = state.legal_actions()
        if any(definition_of(game).choice(header_of(state), action).spots for action in legal):
            return True
        if legal:
            state.apply(legal[rng.integers(len(legal))])
        elif not state.is_over:
            state.sample_chance(rng)
    return False


def _last_frame(history: list[StateScene], playing: list[int]) -> Json:
    """It tells all from the last decision of the person to move, or else of any person."""
    *earlier, mover = (scene.position.player for scene in history)
    seats = [mover] if mover in playing else playing
    made = max((number for number, seat in enumerate(earlier) if seat in seats), default=None)
    if made is None and seats:  # none yet: then from the first by anyone
        made = next((number for number, seat in enumerate(earlier) if seat >= 0), None)
    return frame(history[-1], news=() if made is None else history[made + 1 :][-_MOST_TOLD:])
