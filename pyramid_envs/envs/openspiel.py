"""Every game as an OpenSpiel game. Importing this registers them, as unpickling one does."""

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.observation import IIGObserverForPublicInfoGame

from pyramid_envs.engine.game import Game, list_games, load
from pyramid_envs.engine.internals import definition_of, header_of, information_state
from pyramid_envs.engine.state import State
from pyramid_envs.engine.stepper import LiveState
from pyramid_envs.envs.registry import listeners
from pyramid_envs.io.checks import short_repr, whole_number
from pyramid_envs.kit.definition import Options
from pyramid_envs.kit.position import CHANCE

_PRIVATE = pyspiel.PrivateInfoType
_classes: dict[str, type] = {}


def _register_games() -> None:
    for name in list_games():
        _register(name)
    listeners.append(_register)


def _register(name: str) -> None:
    # OpenSpiel keeps what it is given past the interpreter's end, which only a class survives.
    game_class = type(name, (SpielGame,), {"name": name, "__module__": __name__})
    game_class = _classes.setdefault(name, game_class)
    pyspiel.register_game(_game_type(load(name)), game_class)


def __getattr__(name: str) -> type:
    """Where pickle looks for a game's class."""
    if name not in _classes:
        raise AttributeError(name)
    return _classes[name]


def _game_type(game: Game) -> Any:
    kinds, modes, known = (
        pyspiel.GameType,
        pyspiel.GameType.ChanceMode,
        pyspiel.GameType.Information,
    )
    has_chance = bool(definition_of(game).chance_names)
    return kinds(
        short_name=f"pyramid_{game.name}",
        long_name=definition_of(game).title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=modes.EXPLICIT_STOCHASTIC if has_chance else modes.DETERMINISTIC,
        information=known.IMPERFECT_INFORMATION if game.has_secrets else known.PERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,  # what its MCTSBot demands
        min_num_players=definition_of(game).min_players,
        max_num_players=definition_of(game).max_players,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(game),
    )


def _parameters(game: Game) -> dict[str, Any]:
    return {
        "players" if name == "num_players" else name: "" if isinstance(value, list) else value
        for name, value in {"version": game.version, **game.options}.items()
        if isinstance(value, int | float | str | list)  # OpenSpiel has no others
    }


def _given(parameters: Options, defaults: Options) -> dict[str, Any]:
    """Without the defaults that OpenSpiel fills in, since one of ours may depend on another option.

    It lists the parameters that were given in alphabetical order, and then starts on the others.
    """
    names = list(parameters)
    filled_from = next((i for i in range(1, len(names)) if names[i] < names[i - 1]), len(names))
    filled = {name for name in names[filled_from:] if parameters[name] == defaults.get(name)}
    return {name: value for name, value in parameters.items() if name not in filled}


def _options(defaults: Options, parameters: Options) -> dict[str, Any]:
    """OpenSpiel's parameters cannot be lists, so a list is text: `3;9`, `[]`, or empty if unset."""
    options = {"num_players" if key == "players" else key: v for key, v in parameters.items()}
    for name, default in defaults.items():
        if isinstance(default, list) and name in options:
            text = options[name]
            if not isinstance(text, str):
                raise ValueError(f"{name} must be text such as '[a;b]', not {short_repr(text)}")
            items = [item.strip() for item in text.strip("[]").split(";") if item.strip()]
            options[name] = [int(i) if i.isdecimal() else i for i in items] if text else None
    return options


def as_spiel_game(game: Game) -> "SpielGame":
    return _classes[game.name](game=game)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    name: str

    def __init__(self, parameters: Options | None = None, game: Game | None = None) -> None:
        usual = load(self.name)
        given = _given(parameters or {}, _parameters(usual))
        self.game = game = game or load(self.name, **_options(usual.options, given))
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=len(definition_of(game).chance_names),
            num_players=game.num_players,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=game.options["max_decisions"],
        )
        super().__init__(_game_type(usual), info, _parameters(game) | given)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Dice may pass any number of turns, so there is no true bound."""
        return 2**30

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Any:
        if isinstance(kind, dict):  # how OpenSpiel's C++ calls this when it has no kind
            kind, parameters = None, kind
        if parameters:
            raise ValueError(f"observations take no parameters, but got {short_repr(parameters)}")
        if kind is not None and not kind.public_info:
            if self.game.has_secrets:
                raise ValueError("what a seat sees cannot be told apart from what is public")
            return IIGObserverForPublicInfoGame(kind, parameters)
        return Observer(self.game, kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._state = game.game.new_state()

    @property
    def game_state(self) -> State:
        return LiveState(self._state)

    def current_player(self) -> Any:
        player = self._state.current_player
        if player is None:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.CHANCE if player == CHANCE else player

    def is_terminal(self) -> bool:
        return self._state.is_over

    def returns(self) -> list[float]:
        returns = self._state.returns()
        return returns if self.is_terminal() else [0.0] * len(returns)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        names = definition_of(self._state.game).chance_names
        return [(names.index(name), p) for name, p in self._state.chance_outcomes().items()]

    def _legal_actions(self, player: int) -> list[int]:
        return self._state.legal_actions()

    def _apply_action(self, action: int) -> None:
        names = definition_of(self._state.game).chance_names
        if self._state.current_player == CHANCE and action in range(len(names)):
            self._state.play(names[action])
        else:
            self._state.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        game = self._state.game
        if player == pyspiel.PlayerId.CHANCE:
            return game.chance_name(action)
        whole_number("player", player, 0, game.num_players - 1)
        whole_number("action", action, 0, game.num_actions - 1)
        return definition_of(game).action_name(header_of(self._state), player, action)

    def __str__(self) -> str:
        return str(self._state)


class Observer:
    """In a game with secrets, its `kind` says whose of those are shown: a seat's, all or none."""

    def __init__(self, game: Game, kind: Any) -> None:
        self._recalls = kind is not None and kind.perfect_recall
        self._private = kind.private_info if kind else _PRIVATE.SINGLE_PLAYER
        has_tensor = self._private == _PRIVATE.SINGLE_PLAYER or not game.has_secrets
        self.tensor = np.zeros(game.observation_size * has_tensor, np.float32)
        self.dict = {"observation": self.tensor} if has_tensor else {}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.dict:
            self.tensor[:] = state.game_state.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        whole = state.game_state
        if self._private == _PRIVATE.ALL_PLAYERS or not whole.game.has_secrets:
            return state.history_str() if self._recalls else str(whole)
        viewer = player if self._private == _PRIVATE.SINGLE_PLAYER else None
        return information_state(whole, viewer) if self._recalls else str(whole.seen_by(viewer))


_register_games()
