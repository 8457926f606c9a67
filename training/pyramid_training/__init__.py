"""Train agents with stable-baselines3. docs/training.md is the guide."""

from typing import TYPE_CHECKING, Any

from pyramid_envs.io.extras import require

if TYPE_CHECKING:
    from pyramid_training.board_cnn import BoardCnn as BoardCnn
    from pyramid_training.config.loading import load_config as load_config
    from pyramid_training.config.registries import register_algorithm as register_algorithm
    from pyramid_training.config.registries import register_callback as register_callback
    from pyramid_training.config.registries import register_network as register_network
    from pyramid_training.experiments.benchmark.launch import benchmark as benchmark
    from pyramid_training.fact_policy import FactPolicy as FactPolicy
    from pyramid_training.runs.launch import resume as resume
    from pyramid_training.runs.launch import train as train
    from pyramid_training.sb3.evaluation import EvaluateAgainst as EvaluateAgainst
    from pyramid_training.sb3.fast_ppo import FastMaskablePPO as FastMaskablePPO
    from pyramid_training.sb3.policy_files import save_policy as save_policy
    from pyramid_training.sb3.self_play import SelfPlay as SelfPlay
    from pyramid_training.sb3.shaping import VecShaping as VecShaping
    from pyramid_training.sb3.vec_env import make_vec_env as make_vec_env
    from pyramid_training.td.algorithm import TD as TD

_HOMES = {
    "TD": "td.algorithm",
    "BoardCnn": "board_cnn",
    "EvaluateAgainst": "sb3.evaluation",
    "FactPolicy": "fact_policy",
    "FastMaskablePPO": "sb3.fast_ppo",
    "SelfPlay": "sb3.self_play",
    "VecShaping": "sb3.shaping",
    "benchmark": "experiments.benchmark.launch",
    "load_config": "config.loading",
    "make_vec_env": "sb3.vec_env",
    "register_algorithm": "config.registries",
    "register_callback": "config.registries",
    "register_network": "config.registries",
    "resume": "runs.launch",
    "save_policy": "sb3.policy_files",
    "train": "runs.launch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, since torch takes seconds and may not be installed."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(require(f"{__name__}.{_HOMES[name]}", "train", "training"), name)
