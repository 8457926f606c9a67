"""The names of the built-in bots."""

from pyramid_envs.bots.networks.transfer import PREFIX

BOT_NAMES = ("random", "heuristic", "mcts", "optimal", "pretrained", "expert")


def is_built_in(name: str) -> bool:
    return name in BOT_NAMES or name.startswith(("mcts:", "expert:", "search:", PREFIX))
