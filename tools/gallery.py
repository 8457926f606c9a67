"""The pictures in the docs: `python -m tools.gallery FOLDER`."""

import sys
from pathlib import Path

import numpy as np

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.engine.game import list_games, load
from pyramid_envs.engine.scenes import StateScene, drawing, scene_svg, scenes
from pyramid_envs.io.files import make_folder, write_file
from pyramid_envs.kit.drawing.layout import HEIGHT, WIDTH, document
from pyramid_envs.kit.drawing.shapes import moved
from pyramid_envs.kit.position import CHANCE
from pyramid_envs.render.raster import png

SEATS = 4
SEED = 0
COLUMNS = 3
GAP = 16
MONTAGE_WIDTH = 1800


def sample_scene(name: str) -> StateScene:
    """A decision from a seeded game between heuristic bots, before anyone goes out."""
    game = load(name, num_players=SEATS)
    state, bot, dice = (
        game.new_state(),
        make_bot("heuristic", game, SEED),
        np.random.default_rng(SEED),
    )
    while not state.is_over:
        if state.current_player == CHANCE:
            state.sample_chance(dice)
        else:
            state.apply(bot.act(state))
    decisions = [scene for scene in scenes(state) if _is_lively(scene)]
    return decisions[2 * len(decisions) // 3]


def _is_lively(scene: StateScene) -> bool:
    return bool(scene.state.legal_actions()) and scene.position.seats_in == SEATS


def montage(shown: list[StateScene]) -> str:
    """The scenes in centred rows."""
    rows = [shown[first : first + COLUMNS] for first in range(0, len(shown), COLUMNS)]
    across, down = WIDTH + GAP, HEIGHT + GAP
    tiles = [
        moved(drawing(scene), (GAP + across * (x + (COLUMNS - len(row)) / 2), GAP + down * y))
        for y, row in enumerate(rows)
        for x, scene in enumerate(row)
    ]
    return document(tiles, across * COLUMNS + GAP, down * len(rows) + GAP)


def write_gallery(folder: Path) -> None:
    shown = {name: sample_scene(name) for name in list_games()}
    make_folder(folder)
    for name, scene in shown.items():
        write_file(folder / f"{name}.png", png(scene_svg(scene)))
    write_file(folder / "games.png", png(montage(list(shown.values())), MONTAGE_WIDTH))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_gallery(Path(sys.argv[1]))
