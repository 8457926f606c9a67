"""From a name, a path or an object to a bot."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from pyramid_envs.bots.base import Bot, BuiltInBot, check_fit, is_bot
from pyramid_envs.bots.model import Normaliser, model_bot, network_of
from pyramid_envs.bots.policy import PolicyBot
from pyramid_envs.bots.policy_file import load_policy, pretrained_policy
from pyramid_envs.bots.scripted import HeuristicBot, RandomBot
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.support.checks import one_of, shown
from pyramid_envs.support.console import printable

BotSpec: TypeAlias = Any  # a name, a path, a bot, or a stable-baselines3 model

BOT_NAMES = ("random", "heuristic", "mcts", "optimal", "pretrained")


def make_bot(
    bot: BotSpec, game: Game | str, seed: int | None = None, *, deterministic: bool = True
) -> Bot:
    """A bot for `game`. Policies play their likeliest action unless `deterministic` is False."""
    game = as_game(game)
    if isinstance(bot, str) and is_built_in(bot):
        return _built_in(bot, game, seed, deterministic)
    if isinstance(bot, str | os.PathLike):
        if not Path(bot).exists():
            raise no_such_player(os.fspath(bot))
        policy = load_policy(bot)
        check_fit(f"the policy {bot}", policy.game, game)
        return PolicyBot(policy, game, seed, deterministic)
    if isinstance(bot, BuiltInBot):
        check_fit("this bot", bot.game, game)
    if is_bot(bot):
        return bot
    if (network := network_of(bot)) is not None:
        return model_bot(network, Normaliser.of(bot), game, seed, deterministic)
    raise ValueError(
        f"{shown(bot)} is not a bot: give a name, a path, a stable-baselines3 model, "
        "or an object with an act(state) or act_batch(positions) method"
    )


def name_of(bot: BotSpec) -> str:
    """What results and records call a player."""
    return os.fspath(bot) if isinstance(bot, str | os.PathLike) else type(bot).__name__


def is_built_in(name: str) -> bool:
    return name in BOT_NAMES or name.startswith("mcts:")


def _built_in(name: str, game: Game, seed: int | None, deterministic: bool) -> Bot:
    if name == "random":
        return RandomBot(game, seed)
    if name == "heuristic":
        return HeuristicBot(game, seed)
    if name == "pretrained":
        return PolicyBot(pretrained_policy(game), game, seed, deterministic)
    if name == "optimal":
        from pyramid_envs.bots.optimal import OptimalBot

        return OptimalBot(game, seed)
    from pyramid_envs.bots.mcts import MctsBot

    return MctsBot.named(name, game, seed)


def no_such_player(name: str, other_names: tuple[str, ...] = ()) -> ValueError:
    if Path(name).name == name and not name.endswith(".safetensors"):
        try:
            one_of("bot", name, (*other_names, *BOT_NAMES))
        except ValueError as error:
            return ValueError(f"{error}, or give the path of a run or a policy file")
    return no_such_policy(name)


def no_such_policy(path: str) -> ValueError:
    return ValueError(f"there is no run or policy file at {printable(path[:500])}")
