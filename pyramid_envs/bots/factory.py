"""From a name, a path or an object to a bot."""

import os
import re
from pathlib import Path
from typing import Any, TypeAlias, overload

from pyramid_envs.bots.base import Bot, BuiltInBot, is_bot, plays_likeliest, prepare
from pyramid_envs.bots.model_inputs import check_inputs
from pyramid_envs.bots.models import model_bot, network_of
from pyramid_envs.bots.names import BOT_NAMES as BOT_NAMES
from pyramid_envs.bots.names import USERS_BOTS
from pyramid_envs.bots.names import is_bot_name as is_bot_name
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.bots.scripted import HeuristicBot, RandomBot
from pyramid_envs.bots.search import Search
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import check_fit
from pyramid_envs.io.checks import one_of, short_repr
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_envs.nn.policy_file import (
    existing_policy,
    no_such_policy,
)
from pyramid_envs.nn.registered import Sb3Policy
from pyramid_envs.nn.shipped import expert_network, expert_simulations, pretrained_policy
from pyramid_envs.nn.transfer import PREFIX, SavedPolicy
from pyramid_envs.nn.value_network import ValueNetwork

BotSpec: TypeAlias = Any  # a name, a path, a bot, or a stable-baselines3 model


@overload
def make_bot(
    bot: str, game: Game | str, seed: int | None = None, *, deterministic: bool | None = None
) -> BuiltInBot: ...
@overload
def make_bot(
    bot: BotSpec, game: Game | str, seed: int | None = None, *, deterministic: bool | None = None
) -> Bot: ...
def make_bot(
    bot: BotSpec, game: Game | str, seed: int | None = None, *, deterministic: bool | None = None
) -> Bot:
    """Make a bot from its name, a saved policy or a model.

    The environments and `evaluate` call this for you, so they take the same things as `bot`.

    Args:
        bot: One of these:

            - a built-in name: `"random"`, `"heuristic"`, `"mcts"`, `"mcts:N"`, `"optimal"`,
              `"pretrained"`, `"expert"` or `"expert:N"`, where N is a number of simulations;
            - a name that you gave to `register_bot`;
            - the path of a run folder or a policy file;
            - `"search:N:PATH"`, a search of N simulations that is guided by that policy;
            - `"transfer:BOT"`, a saved network under other options than it was trained with;
            - a stable-baselines3 model or a `TD` model;
            - an object with `act` or `act_batch`, which is returned as it is.
        game: A `Game`, or a game's name. With a saved policy, a name means the version of the
            game that the policy was trained on.
        seed: Fixes the bot's random choices. None draws a fresh seed.
        deterministic: Whether a policy plays its likeliest action. If False, it samples one.
            By default it samples only in a game with secrets.

    Returns:
        The bot, with the methods that `Bot` describes.

    Raises:
        ValueError: If `bot` is none of these, or cannot play this game with these options.

    Examples:
        >>> state = pe.load("freeze_tag").new_state()
        >>> state.play("roll s")
        >>> state.apply(pe.make_bot("heuristic", state.game, seed=0).act(state))
    """
    game = game_for(game, [bot])
    deterministic = plays_likeliest(deterministic, game)
    if isinstance(bot, str) and bot in USERS_BOTS:
        return _registered(bot, game, seed, deterministic)
    if isinstance(bot, str) and is_bot_name(bot):
        return _built_in(bot, game, seed, deterministic)
    if isinstance(bot, str | os.PathLike):
        if not Path(bot).exists():
            raise no_such_player(os.fspath(bot))
        return policy_bot(existing_policy(bot, game), game, seed, deterministic)
    if isinstance(bot, BuiltInBot):
        check_fit("this bot", bot.game, game)
    if is_bot(bot):
        return bot
    if hasattr(bot, "value_network"):  # a TD model
        return Search(game, bot, 0, seed)
    if (network := network_of(bot)) is not None:
        normaliser = Normaliser.of(bot)
        player = model_bot(network, normaliser, game, seed, deterministic)
        check_inputs(bot, game, is_normalised=normaliser.moments is not None)
        return player
    raise ValueError(
        f"{short_repr(bot)} is not a bot: give a name, a path, a stable-baselines3 model, "
        "or an object with an act(state) or act_batch(positions) method"
    )


def policy_bot(
    policy: SavedPolicy, game: Game, seed: int | None, deterministic: bool = True
) -> Bot:
    """A value network has no probabilities to sample: it plays the move that it values most."""
    if isinstance(policy, ValueNetwork):
        return Search(game, policy, 0, seed)
    if isinstance(policy, Sb3Policy):
        return model_bot(policy.network, policy.normaliser, game, seed, deterministic)
    return PolicyBot(policy, game, seed, deterministic)


def search_of(name: str, game: Game, seed: int | None = None) -> Search:
    """The search behind a built-in name, a run or a policy; for a script, over the heuristic."""
    prefix = PREFIX * name.startswith(PREFIX)
    name = name.removeprefix(PREFIX)
    kind, colon, rest = name.partition(":")
    if kind == "search" and colon:
        budget, colon, evaluator = rest.partition(":")
        if not evaluator:
            raise ValueError(
                f"{short_repr(name)} must be search:SIMULATIONS:RUN, as in search:400:runs/first"
            )
        return Search(game, prefix + evaluator, _budget(budget), seed)
    if kind == "expert":
        simulations = _budget(rest) if colon else expert_simulations(game)
        return Search(game, prefix + kind, simulations, seed)
    if not is_bot_name(name) and not Path(name).exists():
        raise no_such_player(name)
    scripted = is_bot_name(name) and name != "pretrained"
    return Search(game, "heuristic" if scripted else prefix + name, seed=seed)


def saved_network(name: str | os.PathLike[str], game: Game) -> SavedPolicy:
    """A run's, a policy file's, `expert`'s or `pretrained`'s, wherever its weights fit `game`."""
    bare = name.removeprefix(PREFIX) if isinstance(name, str) else name
    if isinstance(bare, str) and is_bot_name(bare) and bare not in ("pretrained", "expert"):
        raise ValueError(f"{bare} is not a saved policy, and has no weights to take")
    if bare in ("pretrained", "expert"):
        return (expert_network if bare == "expert" else pretrained_policy)(game, True)
    if not bare:
        raise no_such_policy("")
    return existing_policy(bare, game, transfer=True)


def _budget(text: str) -> Any:
    """A number, or the text itself for the bot to refuse."""
    return int(text) if text.isdecimal() and len(text) < 20 else text


def name_of(bot: BotSpec) -> str:
    """What results and records call a player."""
    if isinstance(bot, str | os.PathLike):
        return os.fspath(bot)
    return bot.name if isinstance(bot, Search) else type(bot).__name__


def _registered(name: str, game: Game, seed: int | None, deterministic: bool) -> Bot:
    try:
        made = USERS_BOTS[name](game)
    except Exception as error:
        raise ValueError(f"cannot make the bot {name}: {type(error).__name__}: {error}") from error
    if isinstance(made, str) and made in USERS_BOTS:
        raise ValueError(f"the bot {name} must be made of more than another registered name")
    bot = make_bot(made, game, seed, deterministic=deterministic)
    if seed is not None:
        prepare(bot, game, seed)
    return bot


def _built_in(name: str, game: Game, seed: int | None, deterministic: bool) -> Bot:
    if name == "random":
        return RandomBot(game, seed)
    if name == "heuristic":
        return HeuristicBot(game, seed)
    if name == "pretrained":
        return PolicyBot(pretrained_policy(game), game, seed, deterministic)
    if re.match(f"({PREFIX})?(expert$|expert:|search:)", name):
        return search_of(name, game, seed)
    if name.startswith(PREFIX):
        return policy_bot(saved_network(name, game), game, seed, deterministic)
    if name == "optimal":
        from pyramid_envs.bots.optimal import OptimalBot

        return OptimalBot(game, seed)
    if name.partition(":")[0] == "mcts":
        from pyramid_envs.bots.mcts import MctsBot

        return MctsBot(game, seed, None if name == "mcts" else _budget(name.removeprefix("mcts:")))
    raise NotImplementedError(f"{name} is in names.BOT_NAMES, but nothing here builds it")


def no_such_player(name: str, other_names: tuple[str, ...] = ()) -> ValueError:
    if Path(name).name == name and not name.endswith(".safetensors"):
        try:
            one_of("bot", name, (*other_names, *BOT_NAMES, *USERS_BOTS))
        except ValueError as error:
            advice = f"or give the path of a run or a policy file{USERS_BOTS.advice}"
            return ValueError(f"{error}, {advice}")
    return no_such_policy(name)
