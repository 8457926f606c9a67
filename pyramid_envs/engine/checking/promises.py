"""Testing every promise of a game, in random play."""

import json
import math
import pickle
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from pyramid_envs.engine import internals
from pyramid_envs.engine.checking.comparing import PlainTwin, encode
from pyramid_envs.engine.checking.secrets import check_no_undeclared_secret, check_own_moves
from pyramid_envs.engine.checking.showing import check_scene, check_text
from pyramid_envs.engine.checking.turns import Turns
from pyramid_envs.engine.game import Game, as_game, load
from pyramid_envs.engine.loops import scripted
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.records import parse_record, tidy_move
from pyramid_envs.engine.scenes import scene_of, scenes
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import new_streams, sequence
from pyramid_envs.games import OURS
from pyramid_envs.io.checks import whole_number
from pyramid_envs.jit.rule_errors import RuleError
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.position import CHANCE, Array
from pyramid_envs.parallel.pickling import pickled_as_it_is

_LONG_GAME = 10  # games, of which one must end
# Python is slow to describe and observe, so after so many positions it does one in so many.
_ALL_ASKED, _ONE_IN = 500, 17
_SCENES_DRAWN = 30
_MOVES_SHOWN = 200
_TIE_BREAKS = new_streams(0, 1)


class Checked(NamedTuple):
    decisions: int
    truncated: int


def check_game(game: Game | str, games: int = 100, seed: int = 0) -> None:
    """Look for mistakes in a game's definition, by playing random games.

    It tests, among other things, that games end, that only moves change the position, that
    observations stay within their bounds, that compiled rules do what plain Python does,
    and that the game has no secret which it does not declare.

    Args:
        game: A game's name, which is checked with each number of players that it allows. Or a
            `Game`, which is checked with its own options only.
        games: How many games to play with each number of players.
        seed: The same seed gives the same games.

    Raises:
        ValueError: At the first mistake. The message gives the moves that lead to it.
    """
    for seated in player_counts_of(game):
        check_random_games(seated, games, seed)


def player_counts_of(game: Game | str) -> list[Game]:
    if isinstance(game, Game):
        return [game]
    seat_counts = internals.definition_of(as_game(game)).seat_counts
    return [load(game, num_players=seats) for seats in seat_counts]


def check_random_games(game: Game, games: int, seed: int) -> Checked:
    rng = np.random.default_rng(sequence(seed))
    decisions = truncated = 0
    turns = Turns(game)
    thoroughness = (n < _ALL_ASKED or n % _ONE_IN == 0 for n in count())
    if game.name not in OURS:
        _check_sending(game)
    for played in range(1, whole_number("games", games, 1) + 1):
        state = game.new_state()
        moves: list[str] = []
        try:
            for move in _checked_moves(state, turns, thoroughness, rng):
                moves.append(move)
            _check_ending(state, thoroughly=played == 1)
            decisions += int(internals.header_of(state).decisions)
            truncated += state.is_truncated
            _promise(
                truncated < min(games, _LONG_GAME) or truncated < played,
                f"none of {played} random games ended within max_decisions: "
                "end the game with win, finish or another ending, or raise that limit",
            )
        except RuleError as error:
            raise RuleError(f"{error}\n{_story(game, moves)}") from None
    try:
        turns.check(rng)
    except RuleError as error:
        raise RuleError(f"{error}\nin {game!r}") from None
    check_no_undeclared_secret(game)
    return Checked(decisions, truncated)


def _promise(kept: object, otherwise: str) -> None:
    if not kept:
        raise RuleError(otherwise)


def _story(game: Game, moves: list[str]) -> str:
    if not moves:
        return f"in {game!r}, before the first move"
    left_out = "..., " * (len(moves) > _MOVES_SHOWN)
    return f"in {game!r}, by move {len(moves):,} of: {left_out}{', '.join(moves[-_MOVES_SHOWN:])}"


def _checked_moves(
    state: State, turns: Turns, thoroughness: Iterator[bool], rng: np.random.Generator
) -> Iterator[str]:
    """Play to the end. Each move's name is yielded before the move is made."""
    copy, twin = state.copy(), PlainTwin(state)
    while True:
        choices, views = _check_position(state)
        if is_thorough := next(thoroughness) or state.is_over:
            check_text("describe", state.game._compiled.definition.describe(state._position))
            _promise(_same(state, copy), "describe changed the position, which it may only read")
            twin.check_views(views)
        if state.is_over:
            return
        twin.check_listing(choices)
        if is_thorough:
            twin.check_advice(choices)
        if state.current_player != CHANCE:
            turns.note(state, views)
            check_own_moves(state)
        move = state._at_random(choices, rng)
        yield state._name(move)
        twin.make(move)
        copy._make(move)
        _promise(_same(state, copy), "two copies of a position differ after the same move")


def _same(state: State, other: State) -> bool:
    return state._bytes.tobytes() == other._bytes.tobytes()


def _check_position(state: State) -> tuple[list[int], list[Array]]:
    """Ask it all that can be asked. Gives the moves that are open, and each seat's view."""
    game, before = state.game, state._bytes.tobytes()
    compiled, high = internals.compiled_game(game), internals.observation_high(game).view(np.uint8)

    def only_read(part: str) -> None:
        if state._bytes.tobytes() != before:
            raise RuleError(f"{part} changed the position, which it may only read")

    choices = state._choices()
    only_read("chance_outcomes" if state.current_player == CHANCE else "legal_actions")
    _promise(choices or state.is_over, "no move is open, though the game is not over")
    _promise(choices == state._choices(), "the same position gave two different lists of moves")
    names = [state._name(move) for move in {*choices}]
    check_text("action_name", *names)
    _promise(len({*map(tidy_move, names)}) == len(names), "two open moves have the same name")
    views = [state.observation(seat) for seat in range(game.num_players)]
    only_read("observe")
    for seat, seen in enumerate(views):
        _promise((seen.view(np.uint8) <= high).all(), f"p{seat}'s view is outside its bounds")
    if not state.is_over:
        estimates = np.empty((1, game.num_players))
        scripted.estimate(compiled.heuristic, state._bytes, estimates)
        only_read("standing")
        if compiled.definition.encode:
            encode(compiled.encoder, state._bytes, np.zeros(game.num_players, INPUTS))
            only_read("encode")
    if choices and state.current_player != CHANCE:
        parts = compiled.rules, compiled.heuristic, state._bytes
        scripted.choose(scripted.HEURISTIC, *parts, _TIE_BREAKS.copy(), np.empty(1, np.int64))
        only_read("rate_actions")
    return choices, views


def _check_ending(state: State, thoroughly: bool) -> None:
    returns = state.returns()
    _promise(
        math.isclose(sum(returns), 0, abs_tol=1e-9) and max(map(abs, returns)) <= 1,
        f"the returns must lie from -1 to 1 and sum to 0, but are {returns}",
    )
    if thoroughly:
        _check_record(state)
        viewers = [None, *range(state.game.num_players)] * state.game.has_secrets
        for seen in (state, *map(state.seen_by, viewers)):
            told = list(scenes(seen))
            for scene in (*told[:: -(-len(told) // _SCENES_DRAWN)], told[-1]):
                check_scene(scene)
        Positions([state]).hashes()
    else:
        check_scene(scene_of(state))


def _check_record(state: State) -> None:
    game = state.game
    again = Game(game.name, game.version, game.options)
    _promise(again == game, "an option changes when its own value is given back to it")
    _promise(
        _same(again.new_state(), game.new_state()),
        "set_up gave two different positions: leave what is random to CHANCE",
    )
    replayed = parse_record(json.dumps(record_of(state)).encode()).state
    _promise(_same(replayed, state), "its record replays to another position")


def _check_sending(game: Game) -> None:
    """A worker gets a user's definition as a pickle, with all that its functions read."""
    for part, given in vars(game._registration.definition).items():
        try:
            pickle.loads(pickled_as_it_is(given))
        except Exception as error:
            raise RuleError(
                f"{part}, or a global that it reads, cannot be sent to a worker: {error}"
            ) from None
