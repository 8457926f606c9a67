"""Whether every seat gets to move, and can tell from its view when it is to."""

from itertools import pairwise
from typing import Any

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.state import State
from pyramid_envs.jit.rule_errors import Place, RuleError
from pyramid_envs.kit.position import Array

_FURTHER_GAMES = 200  # before a seat is said never to move
_SAMPLES = 200  # decisions
_SHOW_IT = "write it from the side of `seat`, with an entry such as `s.player == seat`"


class Turns:
    """What many decisions show together."""

    def __init__(self, game: Game) -> None:
        self._game, self._idle = game, set(range(game.num_players))
        self._hashes: dict[bool, set[int]] = {True: set(), False: set()}  # by whether it is to move
        self._samples: list[tuple[State, list[Array]]] = []
        self._views_differ = False

    def note(self, state: State, views: list[Array]) -> None:
        """A position in which a seat is to move."""
        self._idle.discard(mover := int(state._position.player))
        hashes = [hash(view.tobytes()) for view in views]
        self._views_differ |= len({*hashes}) > 1
        for seat, each in enumerate(hashes):
            self._hashes[seat == mover].add(each)
        if len(self._samples) < _SAMPLES:
            self._samples.append((state._without_history(), views))

    def check(self, rng: np.random.Generator) -> None:
        self._play_until_all_have_moved(rng)
        if self._idle:
            raise RuleError(
                f"p{min(self._idle)} never moved in over {_FURTHER_GAMES} random games: "
                "set s.player to whoever moves next, since s.turn alone passes nothing on"
            )
        observe = Place.of(self._game._compiled.definition.observe)
        if self._samples and not self._views_differ:
            raise RuleError(f"{observe} ignores its seat, and gives all the same view: {_SHOW_IT}")
        if self._hashes[True] & self._hashes[False]:
            raise RuleError(
                f"{observe} hides whose move it is, and gave the same view to a seat that was to "
                f"move and to one that was not: {_SHOW_IT}"
            )
        if not (self._one_entry_tells() or self._views_follow_the_mover()):
            raise RuleError(f"{observe} hides whose move it is: {_SHOW_IT}")

    def _play_until_all_have_moved(self, rng: np.random.Generator) -> None:
        for _ in range(_FURTHER_GAMES):
            state = self._game.new_state()
            while self._idle and (choices := state._choices()):
                self._idle.discard(int(state._position.player))
                state._make(state._at_random(choices, rng))

    def _one_entry_tells(self) -> bool:
        seen = np.zeros((2, 256, self._game.observation_size), bool)  # [to move, value, entry]
        for state, views in self._samples:
            for seat, view in enumerate(views):
                seen[int(seat == state.current_player), view, np.arange(len(view))] = True
        return not (seen[0] & seen[1]).any(axis=0).all()

    def _views_follow_the_mover(self) -> bool:
        """Whether a view changes when a position is given the next mover, and nothing else."""
        positions: list[Any] = [state._position for state, _ in self._samples]
        about_the_mover = ["player", "turn", "decisions"]
        for name in positions[0].dtype.names:  # a game may keep the mover in a field of its own
            values = [s[name].tobytes() for s in positions]
            with_movers = {(value, s.player) for value, s in zip(values, positions, strict=True)}
            if len(with_movers) == len({*values}) <= 4 * self._game.num_players:
                about_the_mover.append(name)
        changes = [pair for pair in pairwise(self._samples) if _movers_differ(*pair)]
        for (state, views), (later, _) in changes:
            changed = state.copy()
            for name in about_the_mover:
                changed._position[name] = later._position[name]  # type: ignore[index]
            try:
                if any((changed.observation(n) != view).any() for n, view in enumerate(views)):
                    return True
            except RuleError:  # it read the mover, in a position that play cannot reach
                return True
        return not changes


def _movers_differ(first: tuple[State, Any], second: tuple[State, Any]) -> bool:
    return first[0].current_player != second[0].current_player
