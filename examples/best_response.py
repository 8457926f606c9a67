"""How far can a fixed player be exploited? Train against it alone, and see what that wins.

The result is a lower bound: a longer run may find more. Against a player with no weakness, no
policy wins more than an equal share.
"""

import tempfile

import pyramid_envs as pe
from pyramid_training import train


def main(player: str = "heuristic", steps: int = 600_000) -> None:
    """`player` is a bot's name, or the path of a run."""
    config = {
        "game": "freeze_tag",
        "opponents": [player],
        "total_timesteps": steps,
        "shaping": 1,
        "network": {"actor": [64], "critic": [64], "action_facts": True},
        "imitation": {
            "bot": player,
            "steps": steps // 6,
        },  # start level with it, then look for holes
        "evaluation": {"against": []},
    }
    with tempfile.TemporaryDirectory() as folder:
        response = train(config, folder, quiet=True)
        # A policy samples its moves as a training opponent, so it is measured doing the same.
        target = pe.make_bot(player, "freeze_tag", deterministic=False)
        print(pe.evaluate(response, "freeze_tag", against=target, games=2000))


if __name__ == "__main__":
    main()
