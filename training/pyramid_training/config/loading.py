"""From a file, a shipped config's name or a mapping, with overrides, to a checked config."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from os.path import expanduser
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from pyramid_envs.bots.factory import is_bot_name, make_bot, no_such_player, saved_network
from pyramid_envs.bots.optimal import is_solvable
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.io.checks import one_of, short_repr
from pyramid_envs.io.extras import require
from pyramid_envs.io.file_kinds import CONFIG, check_kind
from pyramid_envs.io.files import user_path
from pyramid_envs.io.settings import parse_setting
from pyramid_envs.io.yaml_file import MAX_DEPTH, Document, Key, read_yaml
from pyramid_envs.nn.policy import Policy, action_facts
from pyramid_envs.nn.policy_file import no_such_policy
from pyramid_envs.nn.registered import NETWORKS, Sb3Policy
from pyramid_envs.nn.transfer import PREFIX, SavedPolicy
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_training.config.game_defaults import defaults_for, shape_of
from pyramid_training.config.keys import LATEST, PAST, Config
from pyramid_training.config.registries import ALGORITHMS, CALLBACKS, is_users_class
from pyramid_training.config.schema import validate
from pyramid_training.config.td_settings import check_td_may_play, completed, starting_from

if TYPE_CHECKING:
    from pyramid_training.config.sb3_settings import Sb3Settings

ConfigSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Config | Document
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]
_SECTIONS = "options", "network", "ppo", "self_play", "td", "evaluation"


def load_config(config: ConfigSource, overrides: Overrides = ()) -> Config:
    """Read and check a training config, without training.

    This imports torch only if the config has keys under `sb3` or `callbacks` to check.

    Args:
        config: The path of a YAML file, the name of a shipped config, or a mapping with the same
            keys as the file.
        overrides: Changes to the config: a mapping from dotted keys to values, or a list of
            `KEY=VALUE` strings.

    Returns:
        The config with every default filled in. Its attributes are the file's keys, and `train`
        accepts it.

    Raises:
        ValueError: If a key is unknown or repeated, or a value is wrong. It names the line.

    Examples:
        >>> load_config("freeze_tag", {"ppo.n_steps": 64}).ppo.n_steps
        64
    """
    return resolved(overridden(config, overrides))


def overridden(config: ConfigSource, overrides: Overrides) -> Document:
    document = config_document(config)
    for key, value in parsed_overrides(overrides):
        document = document.replaced(dotted_key(key), value)
    return document


def resolved(document: Document, earlier: Mapping[str, Any] = {}) -> Config:
    """With its game's defaults, or else with those in `earlier`, a stored run's settings."""
    written = validate(Config, document)
    if (earlier.get("game"), earlier.get("algorithm", "ppo")) == (written.game, written.algorithm):
        document = document.over(earlier, _SECTIONS)
    else:
        game = _game(written, document)
        with document.blaming("initial_policy"):
            first = _initial_network(written, game)
        document = document.over(defaults_for(document.data, written, game, first), _SECTIONS)
    return _completed(validate(Config, document), document)


def config_document(config: ConfigSource) -> Document:
    """A config as it was written, not yet checked."""
    if isinstance(config, Document):
        return config
    if isinstance(config, Config):
        config = config.model_dump()
    if isinstance(config, Mapping):
        return Document(_as_in_yaml(config), {(): "config"})
    check_kind(path := _found(config), CONFIG)
    document = read_yaml(path)
    if not isinstance(document.data, dict | None):
        cause = f"must be a mapping of `key: value` lines, not {short_repr(document.data)}"
        raise document.error((), cause)
    return document


def dotted_key(key: str) -> Key:
    """`ppo.n_steps` as a key. An opponent's name may be a path, so its dots stay."""
    return tuple(key.split(".", 1 if key.startswith("opponents.") else MAX_DEPTH))


def sb3_of(config: Config, document: Document | None = None) -> "Sb3Settings":
    """The class and the arguments that the keys under `sb3` stand for."""
    document = document or Document({"sb3": config.sb3}, {(): "config"})
    as_written = {key: document.data["sb3"][key] for key in config.sb3}
    section = Document({"sb3": as_written}, document.places)
    return _sb3_settings().sb3_settings(section, config.load_game())


def callbacks_of(config: Config, document: Document | None = None) -> list[Callable[[], Any]]:
    """A function that makes each."""
    document, makers = document or Document(None, {(): "config"}), []
    for index, entry in enumerate(config.callbacks):
        ((name, given),) = entry.items() if isinstance(entry, dict) else [(str(entry), None)]
        place = document, ("callbacks", index)
        arguments = _sb3_settings().callback_arguments(name, given, *place, config.load_game())
        makers.append(partial(CALLBACKS[name], **arguments))
    return list(makers)


def _sb3_settings() -> ModuleType:
    """It imports torch, which other configs are checked without."""
    return require("pyramid_training.config.sb3_settings", "train", "training")


def shipped_configs() -> dict[str, Path]:
    here = Path(__file__).parents[1]
    folder = here / "configs" if (here / "configs").is_dir() else here.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _found(config: str | os.PathLike[str]) -> Path:
    path, shipped = user_path(config), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    name = os.fspath(config)
    if path.is_dir() and name not in shipped:
        raise ValueError(f"{path} is a folder, not a config file; to carry on a run, use --resume")
    try:
        return shipped[one_of("shipped config", name, shipped)]
    except ValueError as error:
        raise ValueError(f"there is no file {path}, and {error}") from None


def _as_in_yaml(value: Any, depth: int = 5) -> Any:
    """Python's paths as text, and its classes by their names."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, type):
        names = (x for kind in (NETWORKS, ALGORITHMS, CALLBACKS) for x in kind if kind[x] is value)
        return next(names, f"{value.__module__}." * is_users_class(value) + value.__name__)
    if depth and isinstance(value, Mapping):
        return {_as_in_yaml(k, 0): _as_in_yaml(v, depth - 1) for k, v in value.items()}
    if depth and isinstance(value, list | tuple):
        return [_as_in_yaml(item, depth - 1) for item in value]
    return value


def parsed_overrides(overrides: Overrides) -> list[tuple[str, Document]]:
    if isinstance(overrides, Mapping):
        return [(str(k), Document(_as_in_yaml(v), {(): "override"})) for k, v in overrides.items()]
    several = isinstance(overrides, Iterable) and not isinstance(overrides, str)
    texts: Any = overrides if several else [overrides]
    return [parse_setting("--set", str(text), "ppo.n_steps=64") for text in texts]


def _completed(config: Config, document: Document) -> Config:
    """Fill in the game's options, and check each player against the game."""
    game = _game(config, document)

    def player(name: str, *key: str | int) -> str:
        with document.blaming(*key):
            return _checked_player(name, game, (LATEST, PAST) if key[0] == "opponents" else ())

    data: dict[str, Any] = config.model_dump() | {"version": game.version, "options": game.options}
    if "opponents" in data:
        data["opponents"], at = {}, {"start": config.weights_at(1), "end": config.weights_at(0)}
        for name in config.opponents:  # two spellings of one path add up
            line = data["opponents"].setdefault(player(name, "opponents", name), {})
            line |= {end: line.get(end, 0) + weights[name] for end, weights in at.items()}
    against = enumerate(config.evaluation.against)
    rivals = [player(name, "evaluation", "against", index) for index, name in against]
    data["evaluation"]["against"] = list(dict.fromkeys(rivals))
    if config.imitation:
        data["imitation"]["bot"] = player(config.imitation.bot, "imitation", "bot")
    with document.blaming("network", "action_facts"):
        if config.network.action_facts and not action_facts(game).size:
            raise ValueError(f"{definition_of(game).title} has no action facts")
    td = config.td
    with document.blaming("initial_policy"):
        if first := _initial_network(config, game):
            data["initial_policy"] = _initial_name(str(config.initial_policy))
        if isinstance(first, ValueNetwork):
            td = starting_from(first, td)
        is_ours = isinstance(first, Policy) and config.algorithm == "ppo"
        for key, value in shape_of(first).items() if is_ours else ():  # type: ignore[arg-type]
            if value != (wanted := getattr(config.network, key)):
                raise ValueError(f"its network.{key} is {value}, and this config's is {wanted}")
    callbacks_of(config, document)
    if config.algorithm == "sb3":
        settings = sb3_of(config, document)
        with document.blaming("sb3"):
            _sb3_settings().try_model(settings, game, config.num_envs)
    if config.algorithm == "td":
        with document.blaming("algorithm"):
            check_td_may_play(game)
        data["td"] = completed(td, game, partial(document.blaming, "td")).model_dump()
        return validate(Config, Document(data, document.places))  # n_steps may be another now
    return Config.model_validate(data)


def _game(config: Config, document: Document) -> Game:
    version = config.version
    if version is None:
        with suppress(ValueError, OSError):  # a player's own key is blamed for that, later
            version = game_for(config.game, map(expanduser, config.players)).version
    with document.blaming("version"):
        spec = definition_of(load(config.game, version=version))
    options = spec.resolve(config.options, partial(document.blaming, "options"))
    return load(config.game, version=version, **options)


def _checked_player(name: str, game: Game, also: tuple[str, ...]) -> str:
    """A bot's name, or a policy's absolute path, so that a run resumes from any folder."""
    if name in also or (name == "optimal" and is_solvable(game)):  # solving can wait
        return name
    prefix, bare = PREFIX * name.startswith(PREFIX), name.removeprefix(PREFIX)
    if not is_bot_name(bare):
        path = user_path(bare)
        if not path.exists():
            raise no_such_player(bare, also)
        name = prefix + str(path.resolve())
    make_bot(name, game)
    return name


def _initial_name(given: str) -> str:
    name = given.removeprefix(PREFIX)
    if not (is_bot_name(name) or user_path(name).exists()):
        raise no_such_policy(name)
    return name if is_bot_name(name) else str(user_path(name).resolve())


def _initial_network(config: Config, game: Game) -> SavedPolicy | None:
    if not config.initial_policy:
        return None
    name = _initial_name(config.initial_policy)
    if is_bot_name(name) and name not in ("pretrained", "expert"):
        instead = "TD can start from `expert` or a run"
        if config.algorithm != "td":
            instead = "to copy a bot, use `imitation`"
        raise ValueError(f"{name} is not a saved policy; {instead}")
    policy = saved_network(name, game)
    algorithm = {Policy: "ppo", Sb3Policy: "sb3"}.get(type(policy), "td")
    if (algorithm == "td") != (config.algorithm == "td"):
        raise ValueError(f"it was trained by `algorithm: {algorithm}`, not {config.algorithm}")
    return policy
