"""The learner that a config asks for."""

from pyramid_training.config.keys import Config
from pyramid_training.learners.ppo_learner import PpoLearner
from pyramid_training.learners.protocol import Learner
from pyramid_training.learners.td_learner import TdLearner


def make_learner(config: Config) -> Learner:
    return TdLearner(config) if config.algorithm == "td" else PpoLearner(config)
