"""Five tabletop games as reinforcement-learning environments."""

from pyramid_envs.core.errors import IllegalMoveError
from pyramid_envs.core.game import Game, list_games, load
from pyramid_envs.core.playouts import random_playouts
from pyramid_envs.core.position import CHANCE
from pyramid_envs.core.records import load_record
from pyramid_envs.core.state import State
