"""One search for any number of seats, over any evaluator."""

import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pyramid_envs.bots.base import WITHOUT_SEARCH, BuiltInBot
from pyramid_envs.bots.models import network_of
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, check_fit, refuse_secrets
from pyramid_envs.engine.partners import best_returns
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.io.checks import fraction, one_of, short_repr, whole_number
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.crafted import CraftedNetwork
from pyramid_envs.nn.evaluator import CompiledEvaluator, expected_returns, new_evaluator
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import existing_policy
from pyramid_envs.nn.registered import RegisteredNetwork, Sb3Policy
from pyramid_envs.nn.shipped import expert_network, pretrained_policy
from pyramid_envs.nn.transfer import PREFIX, fitted
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_envs.parallel.hardware import check_memory
from pyramid_envs.search import afterstates, puct
from pyramid_envs.search.answers import checked_answer, within_range
from pyramid_envs.search.transpositions import ENTRIES, ENTRY, NO_ENTRIES
from pyramid_envs.search.tree import Found

Function: TypeAlias = Callable[[Positions], tuple[ArrayLike | None, ArrayLike]]

MAX_SIMULATIONS = 10**6
AFTERSTATES, PUCT = "afterstates", "puct"


@dataclass(frozen=True)
class SearchResult:
    """The result of `Search.run`.

    Attributes:
        action: The action chosen in each row, or -1 where no seat is to move.
        visits: How often each action was visited, with shape `[row, action]`.
        action_values: The expected return of the seat to move after each action, with shape
            `[row, action]`. It is NaN for an action that was not tried.
        values: Each seat's expected return, with shape `[row, seat]`.
    """

    action: Array
    visits: Array
    action_values: Array
    values: Array


class Search(BuiltInBot):
    """A tree search of many positions at once, for any number of players. It is also a bot.

    Args:
        game: A `Game`, or a game's name.
        evaluator: What values the leaves: `"heuristic"`, `"expert"`, `"pretrained"`, the path of
            a run or a policy file, a `TD` model, or a function of your own. A function takes
            `Positions` and returns `(priors, values)`. The priors have shape `[row, action]`, or
            are None. The values are expected returns from -1 to 1, with shape `[row, seat]`.
        simulations: The number of simulations for each position, up to 1,000,000.
        seed: Fixes the search's random draws. None draws a fresh seed.
        method: `"puct"` adds one decision to the tree in each simulation, and samples chance.
            It is the default for a function or a PPO policy. `"afterstates"` values all the
            children of a leaf, and takes the exact mean over chance. It is the default for the
            other evaluators, and with 0 simulations it looks one move ahead.
        noise: The share of flat Dirichlet noise in the root's priors, from 0 to 1, for self-play.

    Examples:
        >>> positions = pe.Positions([pe.load("freeze_tag").new_state()] * 8)
        >>> positions.sample_chance(np.random.default_rng(0))
        >>> result = pe.Search("freeze_tag", "heuristic", simulations=50).run(positions)
        >>> positions.apply(result.action)
    """

    _entries = NO_ENTRIES  # of a shared transposition table

    def __init__(
        self,
        game: Game | str,
        evaluator: Function | str | os.PathLike[str] | ValueNetwork | Policy,
        simulations: int = 200,
        seed: int | None = 0,
        *,
        method: str | None = None,
        noise: float = 0.0,
    ) -> None:
        super().__init__(game_for(game, [evaluator]), seed)
        refuse_secrets(self.game, "A search", WITHOUT_SEARCH)
        self._simulations = whole_number("simulations", simulations, 0, MAX_SIMULATIONS)
        self._seed, self._evaluator = seed, evaluator_of(evaluator, self.game)
        is_function, is_policy = callable(self._evaluator), isinstance(self._evaluator, Policy)
        usual = PUCT if is_function or is_policy else AFTERSTATES
        self._method = usual if method is None else one_of("method", method, (AFTERSTATES, PUCT))
        self._noise = fraction("noise", noise)
        if self._method == AFTERSTATES and is_policy:
            raise ValueError(
                f"a PPO policy cannot value a chance move, so it needs method={PUCT!r}"
            )
        if self._method == AFTERSTATES and noise and not simulations:
            raise ValueError("noise steers the simulations, so it needs at least one")
        self.asks_users_code = is_function or isinstance(self._evaluator, RegisteredNetwork)
        self.is_slow = self._method == AFTERSTATES and simulations > 0 and not self.asks_users_code
        over = _name_of(evaluator)
        self._is_expert = over == "expert"
        self.name = f"expert:{simulations}" if self._is_expert else f"search:{simulations}:{over}"
        unusual = [self._method] * (self._method != usual) + [f"noise {noise:g}"] * (noise > 0)
        self._variety = f" ({', '.join(unusual)})" if unusual else ""
        self.name += self._variety
        self._idle: list[afterstates.CompiledSearch] = []  # each thread takes one, and puts it back

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}

    @property
    def settings(self) -> tuple[int, Any, str]:
        """All that tells this search from another: its simulations, its evaluator and the rest."""
        return self._simulations, self._evaluator, self._variety

    def run(self, positions: Positions) -> SearchResult:
        """Search every row.

        A row's result depends only on the seed, its position and its row number.

        Args:
            positions: The positions to search from. They are not changed.

        Returns:
            For each row, the chosen action, the visit counts and the values.
        """
        return SearchResult(*self._search(positions, self._streams_for(positions), by_action=True))

    def expected_returns(self, positions: Positions) -> Array:
        """The `values` of `run`, in memory that does not grow with the game's actions."""
        return self._search(positions, self._streams_for(positions))[-1]

    def _streams_for(self, positions: Positions) -> Array:
        if not isinstance(positions, Positions):
            raise ValueError(f"run takes Positions, not {short_repr(positions)}")
        check_fit("this search", self.game, positions.game)
        streams = new_streams(self._seed, len(positions), 1)
        if self._noise:  # or a row would get the same noise at every move of its game
            streams["state"] ^= positions.hashes()
        return streams

    def remembering(self) -> "Search":
        """A copy that finds the same, but whose threads share one large transposition table."""
        twin = copy(self)
        if isinstance(self._evaluator, CraftedNetwork):
            twin._entries = np.zeros(ENTRIES, ENTRY)  # noqa: SLF001
        return twin

    def choose(self, positions: Positions, streams: Array) -> Array:
        masks = positions.action_mask()
        actions, unforced = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        theirs = streams[unforced]
        actions[unforced] = self._search(positions[unforced], theirs, is_paced=self._is_expert)[0]
        streams[unforced] = theirs
        return actions

    def _search(
        self, positions: Positions, streams: Array, by_action: bool = False, is_paced: bool = False
    ) -> Found:
        rows, actions = len(positions), self.game.num_actions * by_action
        check_memory(f"searching {rows:,} positions", rows * actions * 16)
        found = (
            np.full(rows, -1, np.int64),
            np.zeros((rows, actions), np.int64),
            np.full((rows, actions), np.nan),
            positions.returns(),
        )
        work = positions, self._simulations, self._noise, streams, found
        if rows and self._method == PUCT:
            puct.search(self._for_puct(), *work)
        elif rows and self.asks_users_code:
            afterstates.search(self._for_afterstates(), *work)
        elif rows:
            search = self._compiled_search(positions.game)
            search.run(bytes_of(positions), streams, found, is_paced)
            self._idle.append(search)
        return found

    def _compiled_search(self, game: Game) -> afterstates.CompiledSearch:
        with suppress(IndexError):
            if (search := self._idle.pop()).game is game:
                return search
        assert self._evaluator is None or isinstance(self._evaluator, ValueNetwork)
        evaluator = new_evaluator(self.game, self._evaluator)
        assert isinstance(evaluator, CompiledEvaluator)
        settings = self._simulations, self._noise, self._entries
        return afterstates.CompiledSearch(game, evaluator, *settings)

    def _for_afterstates(self) -> Callable[[Positions], Array]:
        if isinstance(self._evaluator, RegisteredNetwork):
            evaluator = new_evaluator(self.game, self._evaluator)
            assert callable(evaluator)
            return evaluator
        ask = self._for_puct()
        return lambda leaves: afterstates.DISCOUNT * ask(leaves)[1]

    def _for_puct(self) -> Callable[[Positions], tuple[Array, Array]]:
        source = self._evaluator
        if source is None or isinstance(source, ValueNetwork):
            values_of = partial(expected_returns, new_evaluator(self.game, source))
            return partial(self._ask, lambda leaves: (None, values_of(leaves)))
        return partial(
            self._ask, source.priors_and_values if isinstance(source, Policy) else source
        )

    def _ask(self, function: Function, leaves: Positions) -> tuple[Array, Array]:
        count = len(leaves)
        priors, values = checked_answer(function(leaves), self.game, count)
        return priors, within_range(
            values, best_returns(self.game), warn=function is self._evaluator
        )


def evaluator_of(
    evaluator: Any, game: Game, transfer: bool = False
) -> Function | ValueNetwork | Policy | None:
    """None stands for the heuristic."""
    if isinstance(evaluator, str) and evaluator.startswith(PREFIX):
        evaluator, transfer = evaluator.removeprefix(PREFIX), True
    if isinstance(evaluator, str | os.PathLike):
        named: dict[str, Callable[[Game, bool], ValueNetwork | Policy | None]] = {
            "heuristic": lambda *_: None,
            "expert": expert_network,
            "pretrained": pretrained_policy,
        }
        if isinstance(evaluator, str) and evaluator in named:
            return named[evaluator](game, transfer)
        if str(evaluator).replace(":", "").isalnum() and not Path(evaluator).exists():
            one_of("evaluator", evaluator, named)
        if isinstance(saved := existing_policy(evaluator, game, transfer), Sb3Policy):
            raise ValueError(
                f"{evaluator} plays, but cannot guide a search: that takes a TD run, "
                "or an actor and a critic that are plain MLPs"
            )
        return saved
    if hasattr(evaluator, "value_network"):  # a TD model
        evaluator = evaluator.value_network()
    if isinstance(evaluator, ValueNetwork | Policy):
        return fitted("this network", evaluator, game, transfer)
    if callable(evaluator) and network_of(evaluator) is None:  # SB3's take observations
        return evaluator
    raise ValueError(
        f"{short_repr(evaluator)} is not an evaluator: give a function, 'heuristic', 'expert', "
        "or the path of a run or a policy file"
    )


def _name_of(evaluator: object) -> str:
    if isinstance(evaluator, str | os.PathLike):
        return os.fspath(evaluator)
    kind = ValueNetwork if isinstance(evaluator, ValueNetwork) else type(evaluator)
    return getattr(evaluator, "__name__", kind.__name__)
