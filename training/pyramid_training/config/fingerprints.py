"""All that a config names, and that could change while its text stays the same."""

from pyramid_envs.bots.factory import BOT_NAMES, make_bot
from pyramid_envs.bots.fingerprints import bot_fingerprint
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.nn.registered import NETWORKS
from pyramid_envs.user_code.fingerprints import Fingerprints
from pyramid_training.config.keys import LATEST, PAST, Config
from pyramid_training.config.labels import labels_in
from pyramid_training.config.loading import sb3_of


def run_fingerprints(config: Config) -> Fingerprints:
    """Of the user's rules, networks, algorithm and players. Our own bots have none."""
    game = config.load_game()
    found = fingerprints_of(game)
    if config.td.network:
        found[f"network {config.td.network}"] = NETWORKS.fingerprint_of(NETWORKS[config.td.network])
    if config.algorithm == "sb3":
        found |= sb3_of(config).fingerprints
    for player, label in labels_in(config).items():
        if player.partition(":")[0] not in (LATEST, PAST, *BOT_NAMES):
            found[f"player {label}"] = bot_fingerprint(make_bot(player, game))
    return found
