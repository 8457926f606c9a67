"""The ids under which PettingZoo and Gymnasium find the games."""

import gymnasium
import pettingzoo

from pyramid_envs.games import GAMES


def register_games() -> None:
    for name, versions in GAMES.items():
        for version in versions:
            env_id, game = f"pyramid/{name}-v{version}", {"game": name, "version": version}
            pettingzoo.register("aec", env_id, "pyramid_envs.envs.aec:GameEnv", kwargs=game)
            gymnasium.register(
                env_id,
                entry_point="pyramid_envs.envs.single_seat:make",
                vector_entry_point="pyramid_envs.envs.vector:GameVectorEnv",
                kwargs=game,
                # The env checks call order itself, and wrappers would hide `action_masks`.
                order_enforce=False,
                disable_env_checker=True,
            )
