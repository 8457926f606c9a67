"""Write the pins of release 0.2, with it installed: `python tests/release/write_pins_0_2.py OUT`.

It overwrites nothing. A pin that fails means that the code has changed, not that the pin is stale.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import searches
from write_pins import REBUILT, write_json

import pyramid_envs as pe
from pyramid_envs.cli import app
from pyramid_training import TD, train

ROUND = 8 * 4
COMMON = {
    "algorithm": "td",
    "total_timesteps": 6 * ROUND,
    "num_envs": 8,
    "td": {"n_steps": 4, "batch_size": 16},
    "evaluation": {"against": ["random"], "games": 4},
    "device": "cpu",
}
RUNS = {
    "finished": {"game": "snowman_meltdown", "policy_dtype": "float16"},
    "unfinished": {"game": "martianopoly", "options": {"num_players": 3}, "seed": 1},
}
SWEEP = """\
config:
  game: snowball_fight
  options: {max_decisions: 40}
  algorithm: td
  total_timesteps: 32
  num_envs: 4
  td: {n_steps: 4, batch_size: 8}
  evaluation: {games: 2, against: [random]}
  device: cpu
seeds: [0]
"""


def command(line):
    app(line.split(), standalone_mode=False)


def write_files():
    values = {}

    def pin_values(path, game):
        values[path] = searches.found(game, TD.load(path) if ".zip" in path else path, 0)

    with tempfile.TemporaryDirectory() as scratch:
        for name, config in RUNS.items():
            last = 3 * ROUND if name == "unfinished" else 10**6

            def goes_on(local, _, last=last):
                return local["self"].num_timesteps < last

            run = train(COMMON | config, Path(scratch, name), quiet=True, callback=goes_on)
            shutil.copytree(run, Path("runs", name), ignore=REBUILT)
    pin_values("runs/finished", pe.load("snowman_meltdown"))
    (checkpoint,) = Path("runs/unfinished/checkpoints").glob("*.safetensors")
    pin_values(str(checkpoint), pe.load("martianopoly", num_players=3))

    game = pe.load("snowball_fight", num_players=3)
    model = TD("MlpPolicy", game, num_envs=8, seed=2, n_steps=4, batch_size=16, td_lambda=0.6)
    model.learn(4 * ROUND).save("td.zip")
    model.save_policy("value_network.safetensors")
    pin_values("td.zip", game)
    pin_values("value_network.safetensors", game)
    write_json(Path("pins/values.json"), values)

    Path("sweep.yaml").write_text(SWEEP)
    with tempfile.TemporaryDirectory() as scratch:
        command(f"sweep sweep.yaml --out {scratch}/sweep --workers 1")
        shutil.copytree(f"{scratch}/sweep", "sweep", ignore=REBUILT)

    state = pe.load("freeze_tag").new_state()
    for move in searches.expert_games(state.game)["expert:0"].split(", ")[:24]:
        state.play(move)
    state.save("record.json")
    command("review record.json --by expert:20 --json review.json")


def main(out):
    sys.argv = ["write_pins.py"]  # a run folder notes the command
    (out / "pins").mkdir(parents=True)
    os.chdir(out)
    write_files()
    for name, program in {"searches": searches.searches, "games": searches.expert_games}.items():
        pins = {label: program(searches.table(label)) for label in searches.TABLES}
        write_json(Path("pins", f"{name}.json"), pins)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
