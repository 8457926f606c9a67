"""The work behind each request, which brings its own record. It is done in a worker process."""

import hashlib
import time
from collections.abc import Callable

import numpy as np

from pyramid_envs.bots.base import ask
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.engine.records import Record, parse_record
from pyramid_envs.engine.streams import sequence
from pyramid_envs.evaluation.review.reviewers import Reviewer, usual_reviewer
from pyramid_envs.evaluation.review.verdicts import chances_by_move, measure, verdicts
from pyramid_envs.io.checks import whole_number
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.web import replies
from pyramid_envs.web.frames import MAX_PAGE_MOVES, PERSON, Json
from pyramid_envs.web.notes import LEGEND
from pyramid_envs.web.roster import Roster

_FIRST_SECONDS, _LATER_SECONDS = 0.2, 1.5  # of review in one request; the page asks for the rest
_NO_REVIEWERS = ("random", "mcts")  # one has no views, and the other has the heuristic's


def on_upload(job: Callable[..., Json], upload: bytes, *arguments: object) -> Json:
    return job(within_limit(parse_record(upload)), *arguments)


def within_limit(record: Record) -> Record:
    if len(moves_of(record.state)) > MAX_PAGE_MOVES:
        raise ValueError(f"the page has a limit of {MAX_PAGE_MOVES:,} moves in a game")
    return record


def setup(record: Record, roster: Roster, seated: list[str]) -> Json:
    """The options of a record's game, who can play and review it, and why any `seated` cannot."""
    game = record.state.game
    bots, (reviewer, excuse) = roster.names_for(game), usual_reviewer(game)
    doubtful = set(seated) - {PERSON, *bots}
    return {
        "options": replies.options(game),
        "seats": game.num_players,
        "bots": bots,
        "objections": {name: why for name in doubtful if (why := roster.objection(name, game))},
        "reviewers": [name for name in bots if name not in _NO_REVIEWERS],
        "reviewer": reviewer,
        "excuse": excuse and f"{reviewer} judges here, as expert has no network for this game.",
        "legend": LEGEND | {"measure": measure(game).capitalize()},
    }


def prepare(record: Record, roster: Roster, name: str) -> Json:
    """Have a bot make a move, so that it is checked and compiled before the game begins."""
    state, rng = record.state, np.random.default_rng(0)
    bot = make_bot(roster.spec(name), state.game)
    while state.current_player == CHANCE:
        state.sample_chance(rng)
    if not state.is_over:
        bot.act(state)
    return {}


def advance(record: Record, roster: Roster, seed: str) -> Json:
    """After the dice or a bot. Each move has its own draw from `seed`, so Undo keeps the dice."""
    state, turn = record.state, replies.turn(record)
    if turn is None:
        raise ValueError("the game is over")
    if turn == PERSON:
        raise ValueError("it is for a person to move")
    entropy = int.from_bytes(hashlib.sha256(seed.encode()).digest())
    rng = np.random.default_rng(sequence(entropy, len(moves_of(state))))
    if state.current_player == CHANCE:
        state.sample_chance(rng)
    else:
        state.apply(ask(make_bot(roster.spec(turn), state.game, int(rng.integers(2**63))), state))
    return replies.line(within_limit(record))


def hint(record: Record, roster: Roster, by: str) -> Json:
    state = record.state
    if not state.legal_actions():
        raise ValueError("no seat is to move, so there is no hint to give")
    best, *_ = chances_by_move(state, Reviewer.called(roster.spec(by), state.game)).items()
    return replies.hint(state, by, *best)


def review(record: Record, roster: Roster, by: str, first: object) -> Json:
    """Notes on as many moves from `first` as a moment allows."""
    state = record.state
    start = whole_number("first", first, 0, len(moves_of(state)))
    edition, reviewer = roster.edition(by), Reviewer.called(roster.spec(by), state.game)
    found, deadline = [], time.monotonic() + (_LATER_SECONDS if start else _FIRST_SECONDS)
    for verdict in verdicts(state, reviewer, start):
        found.append(verdict)
        if time.monotonic() > deadline:
            break
    return replies.review(found, edition)
