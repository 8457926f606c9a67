"""The work behind each request. It is done in a worker process, and keeps nothing there."""

import time
from collections.abc import Callable
from itertools import islice

import numpy as np

from pyramid_envs.arena.review import chances_by_move, measure, verdicts
from pyramid_envs.arena.reviewers import Reviewer, usual_reviewer
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.inside import definition_of, header_of, moves_of
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import parse_record
from pyramid_envs.engine.scenes import StateScene, scenes
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.render.figures import percent
from pyramid_envs.support.checks import whole_number
from pyramid_envs.web.frames import Json, about, frame, listed
from pyramid_envs.web.notes import verdict_note
from pyramid_envs.web.roster import Roster
from pyramid_envs.web.table import PERSON, Table

_REVIEW_SECONDS = 0.5  # for one request; the page asks again for the rest
_NO_REVIEWERS = ("random", "mcts")  # one has no views, and the other has the heuristic's


def setup(upload: bytes, roster: Roster) -> Json:
    """The options of a record's game, and who can play and review it."""
    game = parse_record(upload).state.game
    options = [
        {"name": o.name, "meaning": o.meaning.replace("`", ""), "choices": o.choices}
        | {"value": game.options[o.name]}
        for o in definition_of(game).options
    ]
    bots, (reviewer, excuse) = roster.names_for(game), usual_reviewer(game)
    return {
        "options": options,
        "seats": game.num_players,
        "bots": bots,
        "opponent": "heuristic",
        "reviewers": [name for name in bots if name not in _NO_REVIEWERS],
        "reviewer": reviewer,
        "excuse": excuse,
    }


def prepare(upload: bytes, roster: Roster, name: str) -> Json:
    """Have a bot make a move, so that it is checked and compiled before the game begins."""
    state, rng = parse_record(upload).state, np.random.default_rng(0)
    bot = make_bot(roster.spec(name), state.game)
    while state.current_player == CHANCE:
        state.sample_chance(rng)
    if not state.is_over:
        bot.act(state)
    return {}


def opened(name: str, upload: bytes, playing: bool, roster: Roster) -> tuple[Table, Json]:
    state, players = parse_record(upload)
    table = Table(name, state.game, tuple(moves_of(state)), players, playing)
    for bot in {*(players or ())} - {PERSON} if playing else ():
        roster.spec(bot)
    return table, summary(table)


def changed(change: Callable[[], Table]) -> tuple[Table, Json]:
    table = change()
    return table, summary(table)


def summary(table: Table) -> Json:
    record, moves, turns = table.record(), [], []
    for scene in scenes(record.state):
        moves.append(listed(scene.last))
        turns.append(table.turn(scene.state))
    return about(record) | {
        "revision": table.revision,
        "record": record_of(*record),
        "playing": table.playing,
        "moves": moves,
        "turn": turns[-1],
        "canUndo": table.playing and PERSON in turns[:-1],
        "latest": frame(scene),
    }


def frame_after(table: Table, number: object) -> Json:
    return frame(_scene(table, number))


def hint(table: Table, number: object, roster: Roster, by: str) -> Json:
    state = _scene(table, number).state
    seat, game = state.current_player, table.game
    if seat is None or seat == CHANCE:
        raise ValueError("no seat is to move, so there is no hint to give")
    move, chances = next(
        iter(chances_by_move(state, Reviewer.called(roster.spec(by), game)).items())
    )
    action = state.legal_actions()[state.legal_moves().index(move)]
    choice = definition_of(game).choice(header_of(state), action)
    outlook = f"{measure(game).capitalize()} for p{seat}: {percent(chances[seat])}"
    return {
        "move": move,
        "spots": choice.spots,
        "sentence": f"Hint from {by}: {choice.words}. {outlook}.",
    }


def review(table: Table, first: object, roster: Roster, by: str) -> Json:
    """Notes on as many moves from `first` as a moment allows."""
    start = whole_number("first", first, 0, len(table.moves))
    reviewer = Reviewer.called(roster.spec(by), table.game)
    notes, deadline = [], time.monotonic() + _REVIEW_SECONDS
    for verdict in verdicts(table.record().state, reviewer, start):
        notes.append(verdict_note(verdict))
        if time.monotonic() > deadline:
            break
    return {"notes": notes, "measure": f"{measure(table.game).capitalize()}, by {by}"}


def _scene(table: Table, number: object) -> StateScene:
    made = whole_number("number", number, 0, len(table.moves))
    return next(islice(scenes(table.record().state), made, None))
