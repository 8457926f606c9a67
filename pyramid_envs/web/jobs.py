"""The work behind each request, which brings its own record. It is done in a worker process."""

import hashlib
import time
from collections.abc import Callable

import numpy as np

from pyramid_envs.bots.base import ask
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.engine.streams import sequence
from pyramid_envs.evaluation.review.reviewers import Reviewer, usual_reviewer
from pyramid_envs.evaluation.review.verdicts import chances_by_move, measure, verdicts
from pyramid_envs.io.checks import whole_number
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.web import replies
from pyramid_envs.web.frames import PERSON, Json
from pyramid_envs.web.notes import LEGEND
from pyramid_envs.web.roster import Roster
from pyramid_envs.web.uploads import Upload, keeps_secrets, signed

_FIRST_SECONDS, _LATER_SECONDS = 0.2, 1.5  # of review in one request; the page asks for the rest
_NO_REVIEWERS = ("random", "mcts")  # one has no views, and the other has the heuristic's


def on_upload(job: Callable[..., Json], content: bytes, *arguments: object) -> Json:
    return job(Upload.read(content), *arguments)


def setup(upload: Upload, roster: Roster, seated: list[str]) -> Json:
    """The options of a record's game, who can play and review it, and why any `seated` cannot."""
    game = upload.state.game
    bots, (reviewer, excuse) = roster.names_for(game), _usual_adviser(game)
    doubtful = set(seated) - {PERSON, *bots}
    return {
        "options": replies.options(game),
        "seats": game.num_players,
        "bots": bots,
        "objections": {name: why for name in doubtful if (why := roster.objection(name, game))},
        "reviewers": [name for name in bots if name not in _NO_REVIEWERS],
        "reviewer": reviewer,
        "excuse": excuse,
        "hasSecrets": game.has_secrets,
        "legend": LEGEND | {"measure": measure(game).capitalize()},
    }


def _usual_adviser(game: Game) -> tuple[str, str | None]:
    if game.has_secrets:
        return "heuristic", "A review would look at this game's secrets, so there are only hints."
    name, excuse = usual_reviewer(game)
    return name, excuse and f"{name} judges here, as expert has no network for this game."


def prepare(upload: Upload, roster: Roster, name: str) -> Json:
    """Have a bot make a move, so that it is checked and compiled before the game begins."""
    state, rng = upload.state, np.random.default_rng(0)
    bot = make_bot(roster.spec(name), state.game)
    while state.current_player == CHANCE:
        state.sample_chance(rng)
    if not state.is_over:
        ask(bot, state)
    return {}


def advance(upload: Upload, roster: Roster, seed: str) -> Json:
    """After the dice or a bot. Each move has its own draw from `seed`, so Undo keeps the dice."""
    state, turn = upload.state, replies.turn(upload.record)
    if turn is None:
        raise ValueError("the game is over")
    if turn == PERSON:
        raise ValueError("it is for a person to move")
    # The browser knows the seed, and must not be able to work out a secret deal from it.
    entropy = int.from_bytes(
        signed(seed) if keeps_secrets(upload.record) else hashlib.sha256(seed.encode()).digest()
    )
    rng = np.random.default_rng(sequence(entropy, len(moves_of(state))))
    if state.current_player == CHANCE:
        state.sample_chance(rng)
    else:
        state.apply(ask(make_bot(roster.spec(turn), state.game, int(rng.integers(2**63))), state))
    return replies.line(upload.with_last_move())


def hint(upload: Upload, roster: Roster, by: str) -> Json:
    state = upload.state
    if not state.legal_actions():
        raise ValueError("no seat is to move, so there is no hint to give")
    if keeps_secrets(upload.record) and replies.turn(upload.record) != PERSON:
        raise ValueError("a hint for a bot would give its secrets away")
    if state.game.has_secrets:
        action = ask(make_bot(roster.spec(by), state.game), state)
        return replies.hint(state, by, state.action_name(action))
    best, *_ = chances_by_move(state, Reviewer.called(roster.spec(by), state.game)).items()
    return replies.hint(state, by, *best)


def review(upload: Upload, roster: Roster, by: str, first: object) -> Json:
    """Notes on as many moves from `first` as a moment allows."""
    state = upload.state
    start = whole_number("first", first, 0, len(moves_of(state)))
    edition, reviewer = roster.edition(by), Reviewer.called(roster.spec(by), state.game)
    found, deadline = [], time.monotonic() + (_LATER_SECONDS if start else _FIRST_SECONDS)
    for verdict in verdicts(state, reviewer, start):
        found.append(verdict)
        if time.monotonic() > deadline:
            break
    return replies.review(found, edition)
