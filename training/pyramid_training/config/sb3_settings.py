"""From the keys under `sb3:` and `callbacks:` to constructors' arguments."""

import inspect
import math
import warnings
from collections.abc import Mapping
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import gymnasium
import numpy as np
import torch
from pydantic import Field, TypeAdapter, ValidationError
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import LinearSchedule
from torch.optim import Optimizer

from pyramid_envs.engine.game import Game
from pyramid_envs.envs.common import observation_box
from pyramid_envs.io.checks import one_of, short_repr
from pyramid_envs.io.settings import plain
from pyramid_envs.io.yaml_file import Document, Key
from pyramid_envs.nn.dense import MAX_UNITS
from pyramid_envs.nn.registered import NETWORKS
from pyramid_envs.user_code.fingerprints import Fingerprints
from pyramid_training.config import classes
from pyramid_training.config.keys import MAX_ROLLOUT, Epochs, Line, Share, Widths
from pyramid_training.config.neighbours import advice_on_key
from pyramid_training.config.registries import ALGORITHMS, CALLBACKS, is_users_class
from pyramid_training.config.schema import Real, Whole, explained

SET_EACH_ROUND = "ent_coef", "vf_coef"  # they take no function, so a callback follows a schedule
_THE_RUNS = {"env": "game", "seed": "seed", "device": "device"}
_Count = Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)]
_Width = Annotated[Whole, Field(ge=1, le=MAX_UNITS)]
_BY_NAME: dict[str, Any] = {
    **dict.fromkeys(("gamma", "gae_lambda", "tau"), Share),
    **dict.fromkeys(("exploration_initial_eps", "exploration_final_eps"), Share),
    **dict.fromkeys(("n_steps", "batch_size", "target_update_interval", "n_delta"), _Count),
    **dict.fromkeys(("lstm_hidden_size", "n_quantiles", "channels"), _Width),
    **dict.fromkeys(("n_lstm_layers", "layers"), Annotated[Whole, Field(ge=1, le=16)]),
    "exploration_fraction": Annotated[Real, Field(gt=0, le=1)],
    "buffer_size": Annotated[Whole, Field(ge=1, le=10**9)],
    "n_epochs": Epochs,
}
_BY_TYPE: dict[Any, Any] = {
    int: Whole,
    float: Annotated[Real, Field(ge=0, lt=math.inf)],
    bool: bool,
}


class Sb3Settings(NamedTuple):
    algorithm: type[BaseAlgorithm]
    policy: type[BasePolicy]
    arguments: dict[str, Any]
    scheduled: dict[str, LinearSchedule]  # those of SET_EACH_ROUND that change

    @property
    def takes_masks(self) -> bool:
        return "action_masks" in inspect.signature(self.algorithm.predict).parameters

    @property
    def fingerprints(self) -> Fingerprints:
        found = network_fingerprints(self.policy, self.arguments.get("policy_kwargs") or {})
        if (name := ALGORITHMS.name_of(self.algorithm)) in ALGORITHMS:
            found[f"algorithm {name}"] = ALGORITHMS.fingerprint_of(self.algorithm)
        return found


def sb3_settings(section: Document, game: Game) -> Sb3Settings:
    """`section` is a document with the key `sb3`."""
    given = dict(section.data["sb3"])
    with section.blaming("sb3", "class"):
        if "class" not in given:
            raise ValueError("this key is required, as in `class: DQN`")
        algorithm = classes.algorithm_named(given.pop("class"))
    with section.blaming("sb3", "policy"):
        usual = next(iter(algorithm.policy_aliases), "MlpPolicy")  # or MlpLstmPolicy
        policy = classes.policy_named(given.pop("policy", usual), algorithm)
    for key in given.keys() & _THE_RUNS.keys():
        raise section.error(("sb3", key), f"a run has its own: give `{_THE_RUNS[key]}` at the top")
    for key in given.keys() & {"tensorboard_log", "verbose"}:
        raise section.error(("sb3", key), advice_on_key(key))
    of_policy = given.pop("policy_kwargs", None)
    arguments = _arguments(algorithm, given, section, ("sb3",), game)
    if of_policy := policy_arguments(policy, of_policy, section, ("sb3", "policy_kwargs"), game):
        arguments["policy_kwargs"] = of_policy
    scheduled = {k: x for k in SET_EACH_ROUND if callable(x := arguments.get(k))}
    return Sb3Settings(
        algorithm, policy, arguments | {k: x(1) for k, x in scheduled.items()}, scheduled
    )


def policy_arguments(
    policy: type, given: Any, document: Document, key: Key, game: Game
) -> dict[str, Any]:
    """With classes in place of their names, and the game for each that takes it."""
    arguments = _arguments(policy, given, document, key, game)
    for part in ("features_extractor", "optimizer"):
        if kind := arguments.get(f"{part}_class"):
            name = f"{part}_kwargs"
            if inner := _arguments(kind, arguments.pop(name, None), document, (*key, name), game):
                arguments[name] = inner
    return arguments


def callback_arguments(
    name: str, given: Any, document: Document, key: Key, game: Game
) -> dict[str, Any]:
    with document.blaming(*key):
        kind = CALLBACKS[name]
    arguments = _arguments(kind, given, document, (*key, name), game)
    _, *own = inspect.signature(kind.__init__).parameters.values()
    for x in own:
        if x.default is x.empty and x.name in classes.parameters_of(kind).keys() - arguments:
            raise document.error(key, f"{name} needs `{x.name}`, as in {{{name}: {{{x.name}: …}}}}")
    return arguments


def network_fingerprints(policy: type, arguments: Mapping[str, Any]) -> Fingerprints:
    """Of the user's classes among these."""
    kinds = [policy, *(x for k, x in arguments.items() if classes.names_a_class(k) and x)]
    theirs = filter(is_users_class, kinds)
    return {f"network {NETWORKS.name_of(x)}": NETWORKS.fingerprint_of(x) for x in theirs}


def try_model(settings: Sb3Settings, game: Game, num_envs: int) -> None:
    """Build a model, act and step its optimiser, to find what only the libraries know is wrong."""
    env = gymnasium.Env[Any, Any]()
    env.observation_space = observation_box(game)
    env.action_space = gymnasium.spaces.Discrete(game.num_actions)
    small = (
        {"buffer_size": 64} if "buffer_size" in classes.parameters_of(settings.algorithm) else {}
    )
    arguments: Any = settings.arguments | small
    try:
        # Its warnings are of sizes, which are not yet the run's.
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]):
            model = settings.algorithm(settings.policy, env, device="cpu", **arguments)
            model.predict(np.zeros((2, game.observation_size), np.float32), deterministic=True)
            if optimizer := getattr(model.policy, "optimizer", None):
                for parameter in model.policy.parameters():
                    parameter.grad = torch.zeros_like(parameter)
                optimizer.step()
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"{settings.algorithm.__name__} cannot be made so ({cause})") from error
    if num_envs > 1 and hasattr(model, "train_freq") and model.train_freq.unit.value == "episode":
        raise ValueError(f"a train_freq in episodes needs `num_envs: 1`, and here it is {num_envs}")


def _arguments(kind: type, given: Any, document: Document, key: Key, game: Game) -> dict[str, Any]:
    if not isinstance(given, dict | None):
        cause = "must be a mapping, as in {net_arch: [64, 64]}; a config is never evaluated"
        raise document.error(key, f"{cause}, so it cannot be {short_repr(given)}")
    known = {k: x for k, x in classes.parameters_of(kind).items() if k[0] != "_" and k != "game"}
    arguments = {}
    for name, value in (given or {}).items():
        with document.blaming(*key, name):
            if name not in known and key == ("sb3",) and (advice := advice_on_key(name)):
                raise ValueError(f"{kind.__name__} has no such parameter ({advice})")
            parameter = known[one_of(f"{kind.__name__} parameter", name, known)]
            try:
                arguments[name] = _argument(kind, parameter, value)
            except ValidationError as error:
                inner, problem = explained(Line, error.errors()[0])
                raise ValueError(": ".join(map(str, (*inner, problem)))) from None
    return classes.with_game(kind, arguments, game)


def _argument(kind: type, parameter: inspect.Parameter, value: Any) -> Any:
    """Checked as far as its name and its annotation tell. YAML's 1e5 becomes an int, say."""
    name, hint = parameter.name, parameter.annotation
    hint = type(parameter.default) if hint is parameter.empty else hint
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if value is None and (parameter.default is None or type(None) in options):
        return None
    if classes.names_a_class(name):
        return classes.class_named(name, value)
    wanted = next((_BY_TYPE[each] for each in options if each in _BY_TYPE), Any)
    if isinstance(value, dict) and ("Callable" in str(hint) or name in SET_EACH_ROUND):
        line = Line.model_validate(value)
        return LinearSchedule(line.start, line.end, 1.0)
    bases = (x for x in kind.__mro__ if not (is_users_class(x) or issubclass(x, Optimizer)))
    if not any(name in classes.parameters_of(base) for base in bases):
        return plain(value) if wanted is Whole else value
    if name == "net_arch":
        widths = TypeAdapter(Widths).validate_python
        if isinstance(value, dict):
            return {one_of("part", k, ("pi", "vf")): widths(x) for k, x in value.items()}
        return widths(value)
    if name == "train_freq":
        count, *unit = value if isinstance(value, list) and value else [value]
        count = TypeAdapter(_Count).validate_python(count)
        return (count, *unit) if unit else count
    return TypeAdapter(_BY_NAME.get(name, wanted)).validate_python(value)
