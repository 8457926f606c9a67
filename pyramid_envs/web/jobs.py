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
from pyramid_envs.web.frames import PERSON, Json, about, frame, listed
from pyramid_envs.web.notes import LEGEND, verdict_note
from pyramid_envs.web.roster import Roster
from pyramid_envs.web.table import Table, last_decision

_FIRST_SECONDS, _LATER_SECONDS = 0.2, 1.5  # of review in one request; the page asks for the rest
_MOST_TOLD = 100  # moves; a person who is out may have made none for long
_NO_REVIEWERS = ("random", "mcts")  # one has no views, and the other has the heuristic's


def setup(upload: bytes, roster: Roster, seated: list[str]) -> Json:
    """The options of a record's game, who can play and review it, and why any `seated` cannot."""
    game = parse_record(upload).state.game
    options = [
        {"name": o.name, "meaning": o.meaning.replace("`", ""), "choices": o.choices}
        | {"value": game.options[o.name]}
        for o in definition_of(game).options
    ]
    bots, (reviewer, excuse) = roster.names_for(game), usual_reviewer(game)
    doubtful = set(seated) - {PERSON, *bots}
    return {
        "options": options,
        "seats": game.num_players,
        "bots": bots,
        "opponent": "heuristic",
        "reviewers": [name for name in bots if name not in _NO_REVIEWERS],
        "reviewer": reviewer,
        "excuse": excuse and f"{reviewer} judges here, as expert has no network for this game.",
        "objections": {name: why for name in doubtful if (why := roster.objection(name, game))},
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


def opened(name: str, upload: bytes) -> tuple[Table, Json]:
    state, players = parse_record(upload)
    table = Table(name, state.game, tuple(moves_of(state)), players)
    return table, summary(table)


def changed(change: Callable[[], Table]) -> tuple[Table, Json]:
    table = change()
    return table, summary(table)


def summary(table: Table) -> Json:
    record = table.record()
    story = list(scenes(record.state))
    return about(record) | {
        "revision": table.revision,
        "record": record_of(*record),
        "moves": [listed(scene.last) for scene in story],
        "turn": table.turn(record.state),
        "people": table.people,
        "undoTo": last_decision(story, table.people),
        "latest": _last_frame(table, story),
    }


def frame_after(table: Table, number: object) -> Json:
    return _last_frame(table, _story(table, number))


def hint(table: Table, number: object, roster: Roster, by: str) -> Json:
    state = _story(table, number)[-1].state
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
    notes, deadline = [], time.monotonic() + (_LATER_SECONDS if start else _FIRST_SECONDS)
    for verdict in verdicts(table.record().state, reviewer, start):
        notes.append(verdict_note(verdict))
        if time.monotonic() > deadline:
            break
    return {"notes": notes, "measure": f"{measure(table.game).capitalize()}, by {by}", **LEGEND}


def _story(table: Table, number: object) -> list[StateScene]:
    made = whole_number("number", number, 0, len(table.moves))
    return list(islice(scenes(table.record().state), made + 1))


def _last_frame(table: Table, story: list[StateScene]) -> Json:
    """It tells all from the last decision of the person to move, or else of any person."""
    mover = story[-1].position.player
    seats = [mover] if mover in table.people else table.people
    made = last_decision(story, seats)
    if made is None and seats:  # none yet: then from the first by anyone
        made = next((n for n, scene in enumerate(story) if scene.position.player >= 0), None)
    return frame(story[-1], news=() if made is None else story[made + 1 :][-_MOST_TOLD:])
