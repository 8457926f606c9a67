"""Export a run's network to ONNX: `python export_onnx.py RUN FILE`. Needs onnxscript.

Each graph takes float32 observations as the envs give them, unscaled, with any number of rows.
"""

import sys
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from torch import Tensor, nn

from pyramid_training import TD, load_config


class Actor(nn.Module):
    """A PPO policy's logits [row, action], with or without action facts. Mask them yourself."""

    def __init__(self, model: MaskablePPO) -> None:
        super().__init__()
        self.policy = model.policy

    def forward(self, observation: Tensor) -> Tensor:
        features = self.policy.pi_features_extractor(observation)
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(features))


def export(run: Path, file: Path) -> None:
    """A value network on the observation gives logits of winning [row, seat], viewer first."""
    config = load_config(run / "config.yaml")
    network: nn.Module
    if config.algorithm == "ppo":
        network = Actor(MaskablePPO.load(run / "model.zip", device="cpu"))
    else:
        model = TD.from_policy(run, device="cpu")
        if model.settings.inputs != "observation" or model.settings.standing:
            raise ValueError("a value network needs `inputs: observation` and `standing: false`")
        network = model.policy
    torch.onnx.export(
        network.eval(),
        (torch.zeros(2, config.load_game().observation_size),),
        file,
        input_names=["observation"],
        output_names=["logits"],
        dynamic_shapes=[{0: "row"}],
        external_data=False,
    )


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:3]))
