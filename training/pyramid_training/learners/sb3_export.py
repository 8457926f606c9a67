"""A trained model in stable-baselines3's own format."""

import copy
import io
from typing import Any

from sb3_contrib import MaskablePPO

from pyramid_envs.engine.inside import observation_high
from pyramid_training.config.keys import Network
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.learners.ppo import LeanPPO
from pyramid_training.networks.actor_critic import (
    fact_arguments,
    get_weights,
    set_weights,
    shape_arguments,
)
from pyramid_training.networks.own_draws import OwnDraws


def export_model(model: LeanPPO, network: Network) -> bytes:
    """A plain MLP loads without our classes: its scaling is folded into its first layers."""
    game, arguments = model.games.game, shape_arguments(network)
    weights = get_weights(model.policy)
    if network.action_facts:
        arguments |= fact_arguments(network, game)
    else:
        for (first_weight, _), *_ in weights:
            first_weight /= observation_high(game)
    settings: dict[str, Any] = {k: getattr(value, "start", value) for k, value in model.settings}
    with OwnDraws(0):
        export = MaskablePPO(
            FactPolicy if network.action_facts else "MlpPolicy",
            model.games,
            policy_kwargs=arguments,
            device="cpu",
            **settings,
        )
    set_weights(export.policy.float(), *weights)
    export.observation_space = copy.copy(export.observation_space)  # Gymnasium's own class
    export.num_timesteps = model.num_timesteps
    content = io.BytesIO()
    export.save(content)
    return content.getvalue()
