"""All that a game's definition may leave out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyramid_envs.io.checks import whole_number
from pyramid_envs.jit.decorators import rule
from pyramid_envs.jit.rule_errors import blaming, file_of, is_users
from pyramid_envs.kit.definition import ActionGroup, GameDefinition, Options
from pyramid_envs.kit.drawing.fields import FieldView
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.limits import (
    MAX_ACTIONS,
    MAX_MOVES,
    PYTHON_PARTS,
    check_features,
    check_names,
)
from pyramid_envs.kit.machine import copy_of
from pyramid_envs.kit.plain import plain
from pyramid_envs.kit.position import OVER, Array, Header, stored
from pyramid_envs.kit.seats import equal_share, result_of, sharers

CHANCE_COUNTER, CONCEALED_FOR = "chance_moves_in_a_row", "concealed_for"

_ROUNDING = 1e-12  # of a return


def completed(game: GameDefinition[Any], options: Options) -> GameDefinition[Any]:
    """With its features and actions listed for these options, and the defaults filled in.

    The default `rate_actions` is left to `engine.compiled_game`, which has the rules' checks.
    """
    features, actions = _for_options(game.features, options), _for_options(game.actions, options)
    check_features(features)
    check_names("actions", actions, MAX_ACTIONS)
    given = vars(game) | {part: _as_python(getattr(game, part)) for part in PYTHON_PARTS}
    set_up = given["set_up"] or (lambda s, options: None)
    name_of = given["action_name"] or (lambda s, seat, action: actions[action])
    groups_of = given["action_groups"] or (lambda options: _groups(actions))
    count = sum(group.size for group in groups_of(options))
    whole_number("the number of actions", count, 1, MAX_ACTIONS)
    if actions and len(actions) != count:
        raise ValueError(f"actions has {len(actions):,} names, but action_groups has {count:,}")
    boards = [replace(each, cell_of=_named_in_errors(each.cell_of)) for each in game.boards]
    view = FieldView(game.position, boards, count)

    def choice(s: Header, action: int) -> Choice:
        return Choice(
            name_of(s, int(s.player), action), () if given["draw"] else view.spots(action)
        )

    return replace(
        game,
        position=_with_guards_fields(game),
        set_up=set_up,
        most_moves=game.most_moves or min(count, MAX_MOVES),
        chance_outcomes=given["chance_outcomes"] or _all_outcomes(game),
        actions=actions,
        action_groups=groups_of,
        action_name=name_of,
        features=features,
        describe=given["describe"] or view.describe,
        draw=_named_in_errors(game.draw) or view.draw,
        choice=given["choice"] or choice,
        narrate=partial(_narrate_if_seen, _named_in_errors(game.narrate) or _narrate),
    )


def _for_options(part: Any, options: Options) -> Any:
    return _named_in_errors(part)(options) if callable(part) else part


def _named_in_errors(function: Any) -> Any:
    file = file_of(function)
    return blaming(file)(function) if file else function


def _as_python(function: Any) -> Any:
    """A user's function of a position gets Python's numbers, and is named in its errors."""
    if function is None or not is_users(function):
        return function

    def call(s: Header, *arguments: Any) -> Any:
        with blaming(file_of(function)):
            return function(plain(s), *arguments)

    return call


def _groups(actions: Sequence[str]) -> list[ActionGroup]:
    return [ActionGroup(1, name, "") for name in actions]


def _with_guards_fields(game: GameDefinition[Any]) -> type[Header]:
    """The position, with the fields that `engine.guards` keeps in a user's game."""
    added = {}
    if game.chance_names and is_users(game.apply_chance):  # to notice chance moving for ever
        added[CHANCE_COUNTER] = stored(np.int32, bears_on_play=False)
    if callable(game.conceal):  # the set of seats that `conceal` has been called for, in a copy
        added[CONCEALED_FOR] = stored(np.int16, bears_on_play=False)
    return type(game.position.__name__, (game.position,), added) if added else game.position


def _all_outcomes(game: GameDefinition[Any]) -> Any:
    weights = [1] * len(game.chance_names) if game.chance_weights is None else game.chance_weights
    possible = np.flatnonzero(weights).astype(np.int16)

    def chance_outcomes(s: Header, outcomes: Array) -> int:
        for i in range(len(possible)):
            outcomes[i] = possible[i]
        return len(possible)

    return chance_outcomes if game.chance_names else None


def _narrate_if_seen(narrate: Any, move: Move[Header], after: Header) -> str:
    if not move.is_hidden:
        return narrate(move, after)
    return f"{move.mover.replace('chance', 'Chance')} makes a hidden move."


def _narrate(move: Move[Header], after: Header) -> str:
    said = f"{move.mover.replace('chance', 'Chance')}: {move.name}."
    return f"{said} {result_of(after)}." if len(sharers(after)) > 1 else said


@rule
def no_outcomes(s: Header, outcomes: Array) -> int:
    return 0


@rule
def no_chance(s: Header, outcome: int) -> None:
    """The `apply_chance` of a game in which chance never moves."""


@rule
def even_standing(s: Header, seat: int) -> float:
    return 0.0


@rule
def all_alike(s: Header, legal: Array, count: int, ratings: Array) -> None:
    """The `rate_actions` of a game with secrets, where trying a move would give them away."""
    for i in range(count):
        ratings[i] = 0.0


def wins_in_one(apply_action: Any) -> Callable[[Header, Array, int, Array], None]:
    """The `rate_actions` that prefers a move which wins at once, and is otherwise indifferent.

    A share of the win counts if it is more than an equal one. The largest is rated 1.
    """

    def rate_actions(s: Header, legal: Array, count: int, ratings: Array) -> None:
        most = 0.0
        for i in range(count):
            after = copy_of(s)
            apply_action(after, legal[i])
            ratings[i] = 0.0
            if after.player == OVER:
                gain = after.returns[s.player] - equal_share(s)
                ratings[i] = gain if gain > _ROUNDING else 0.0
                most = max(most, ratings[i])
        for i in range(count if most else 0):
            ratings[i] /= most

    return rate_actions


def weigher(weights: Array) -> Callable[[Header, Array, int, Array], None]:
    """What looks up the weights of a list of chance outcomes."""

    def weigh_outcomes(s: Header, outcomes: Array, count: int, found: Array) -> None:
        for i in range(count):
            found[i] = weights[outcomes[i]]

    return weigh_outcomes
