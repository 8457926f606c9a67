"""sb3-contrib's policy, with an optional last layer that weighs the facts about each action.

A run's model.zip may name these classes, so they keep their names and their module.
"""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor
from torch import Tensor, nn

from pyramid_envs.engine.game import Game
from pyramid_envs.nn.policy import action_facts


class ScaledObservations(BaseFeaturesExtractor):
    """Divides each entry by its upper bound."""

    high: Tensor

    def __init__(self, observation_space: spaces.Box) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        self.register_buffer("high", torch.tensor(observation_space.high).float(), False)

    def forward(self, observations: Tensor) -> Tensor:
        return observations / self.high


class KeepingInputs(MlpExtractor):
    """Hands the observation on to the actor's last layer, beside the hidden units."""

    def forward_actor(self, features: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        return self.policy_net(features), features


class FactLayer(nn.Linear):
    """Gives a logit for each action and a weight for each fact, and adds the weighted facts in.

    Many actions share a *term*, which is one kind of fact at one entry of the observation. So each
    term is worked out once, and a matrix of ones adds up those of each action.
    """

    facts: Tensor
    kinds: Tensor
    entries: Tensor
    terms_of: Tensor

    def __init__(self, hidden: int, facts: Tensor) -> None:
        super().__init__(hidden, sum(facts.shape))
        actions, kinds = (facts >= 0).nonzero().T
        terms, places = torch.stack([kinds, facts[actions, kinds]]).unique(True, True, dim=1)  # type: ignore[no-untyped-call]
        terms_of = torch.zeros(len(facts), terms.shape[1])
        terms_of[actions, places] = 1
        tables = {"facts": facts, "kinds": terms[0], "entries": terms[1], "terms_of": terms_of}
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    def forward(self, latent: tuple[Tensor, Tensor]) -> Tensor:  # type: ignore[override]
        hidden, inputs = latent
        logits, weights = super().forward(hidden).tensor_split([len(self.facts)], dim=1)
        rows = len(inputs), -1
        terms = weights.gather(1, self.kinds.expand(rows)) * inputs.gather(
            1, self.entries.expand(rows)
        )
        return torch.addmm(logits, terms, self.terms_of.T)


class FactPolicy(MaskableActorCriticPolicy):
    """The policy of `algorithm: ppo`, for `MaskablePPO` or `FastMaskablePPO`.

    It is an MLP that divides each entry of the observation by its upper bound. It can also use a
    game's action facts, which are the entries of the observation that describe each action. The
    actor then outputs a weight for each kind of fact, and an action's weighted facts are added to
    its logit.

    Args:
        *args: The arguments of sb3-contrib's `MlpPolicy`. The algorithm passes them in.
        game: The game whose action facts are used. A config passes it in; in Python, put it in
            `policy_kwargs`.
        facts: Instead of `game`, a table that gives an entry of the observation, or -1, for each
            action and kind of fact. With neither, the policy is a plain MLP.
        **kwargs: The keywords of `MlpPolicy`, except for a features extractor.
    """

    action_net: nn.Linear

    def __init__(
        self,
        *args: Any,
        game: Game | None = None,
        facts: list[list[int]] | None = None,
        **kwargs: Any,
    ) -> None:
        if facts is None:
            facts = action_facts(game).tolist() if game and action_facts(game).size else []
        self.facts = facts
        if (
            kwargs.setdefault("features_extractor_class", ScaledObservations)
            is not ScaledObservations
        ):
            raise ValueError(
                "FactPolicy reads the observation itself, and takes no other extractor"
            )
        super().__init__(*args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        kind = KeepingInputs if self.facts else MlpExtractor
        self.mlp_extractor = kind(self.features_dim, self.net_arch, self.activation_fn, self.device)

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        if self.facts:
            self.action_net = FactLayer(self.action_net.in_features, torch.tensor(self.facts))
            self.init_weights(self.action_net, gain=0.01)
            settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
            self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"facts": self.facts}
