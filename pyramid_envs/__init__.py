"""Five tabletop games as reinforcement-learning environments. docs/api.md is the reference."""

import pyramid_envs.old_pickles as _old_pickles  # noqa: F401
from pyramid_envs.bots.base import Bot, BotError
from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.names import register_bot
from pyramid_envs.bots.search import Search
from pyramid_envs.bots.text import TextBot
from pyramid_envs.engine.checking.promises import check_game
from pyramid_envs.engine.game import Game, list_games, load
from pyramid_envs.engine.playouts import random_playouts
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.records import load_record
from pyramid_envs.engine.state import IllegalMoveError, State
from pyramid_envs.envs import registry as _registry
from pyramid_envs.envs.aec import GameEnv as env
from pyramid_envs.envs.batch import BatchEnv as batch_env
from pyramid_envs.envs.exploitability import exploitability
from pyramid_envs.envs.parallel import ParallelGameEnv as parallel_env
from pyramid_envs.envs.registry import register
from pyramid_envs.envs.single_seat import SingleSeatEnv as single_seat
from pyramid_envs.evaluation.analysis.measuring import Analysis, analyse
from pyramid_envs.evaluation.benchmark.scoring import Score, score
from pyramid_envs.evaluation.matches.evaluate import evaluate
from pyramid_envs.evaluation.matches.results import Evaluation
from pyramid_envs.evaluation.tournaments.round_robin import tournament
from pyramid_envs.evaluation.tournaments.standings import Standings
from pyramid_envs.kit.position import CHANCE, OVER

__all__ = [
    "CHANCE",
    "OVER",
    "Analysis",
    "Bot",
    "BotError",
    "Evaluation",
    "Game",
    "IllegalMoveError",
    "Positions",
    "Score",
    "Search",
    "Standings",
    "State",
    "TextBot",
    "analyse",
    "batch_env",
    "check_game",
    "env",
    "evaluate",
    "exploitability",
    "list_games",
    "load",
    "load_record",
    "make_bot",
    "parallel_env",
    "random_playouts",
    "register",
    "register_bot",
    "score",
    "single_seat",
    "tournament",
]

_registry.register_installed_games()
