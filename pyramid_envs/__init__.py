"""Five tabletop games as reinforcement-learning environments. docs/api.md is the reference."""

from pyramid_envs.arena.evaluation import evaluate, tournament
from pyramid_envs.arena.results import Evaluation
from pyramid_envs.arena.standings import Standings
from pyramid_envs.bots.base import Bot, BotError
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.core.errors import IllegalMoveError
from pyramid_envs.core.game import Game, list_games, load
from pyramid_envs.core.playouts import random_playouts
from pyramid_envs.core.position import CHANCE
from pyramid_envs.core.records import load_record
from pyramid_envs.core.state import State
from pyramid_envs.envs import registry as _registry
from pyramid_envs.envs.aec import env
from pyramid_envs.envs.batch import batch_env
from pyramid_envs.envs.single_seat import single_seat

__all__ = [
    "CHANCE",
    "Bot",
    "BotError",
    "Evaluation",
    "Game",
    "IllegalMoveError",
    "Standings",
    "State",
    "batch_env",
    "env",
    "evaluate",
    "list_games",
    "load",
    "load_record",
    "make_bot",
    "random_playouts",
    "single_seat",
    "tournament",
]

_registry.register_games()
