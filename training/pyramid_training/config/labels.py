"""What metrics and pictures call a player: short, and with none of the user's folders."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from pyramid_training.config.keys import Config

_LONGEST = 21  # with more, stable-baselines3's standard output would cut `LABEL/mean_return`
_IN_EVERY_RUN = r"policy|best|step_\d+"


def labels_of(players: Iterable[str]) -> dict[str, str]:
    """Where two would be the same, the later one is numbered."""
    labels: dict[str, str] = {}
    for player in dict.fromkeys(players):
        name, number = _label(player), 1
        labels[player] = name[:_LONGEST]
        while list(labels.values()).count(labels[player]) > 1:
            number += 1
            labels[player] = f"{name[: _LONGEST - 1 - len(str(number))]}-{number}"
    return labels


def labels_in(config: Config) -> dict[str, str]:
    return labels_of(config.players)


def _label(player: str) -> str:
    prefix, path = re.fullmatch(r"((?:transfer:|search:\d+:)*)(.*)", player, re.DOTALL).groups()  # type: ignore[union-attr]
    *folders, name = [part for part in PurePath(path).parts if part != "checkpoints"] or [""]
    name = name.removesuffix(".safetensors")
    if folders and re.fullmatch(_IN_EVERY_RUN, name):
        name = f"{folders[-1]}-{re.sub('^step_0*(?=.)', '', name)}"
    return re.sub(r"[^\w.:-]+|\.\.+", "_", prefix + name).strip("._") or "player"
