"""Write the pins of the installed release: `python tests/release/write_pins.py FOLDER`.

It overwrites nothing. A pin that fails means that the code has changed, not that the pin is stale.
"""

import json
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import programs

import pyramid_envs as pe
from pyramid_training import resume, train

ROLLOUT = 6 * 16
STOP_AT = 3 * ROLLOUT
COMMON = {
    "total_timesteps": 6 * ROLLOUT,
    "checkpoint_every": STOP_AT,
    "num_envs": 6,
    "network": {"actor": [3], "critic": [2], "activation": "tanh"},
    "ppo": {"n_steps": 16, "batch_size": 48, "n_epochs": 2},
    "self_play": {"pool_size": 2, "snapshot_every": ROLLOUT},
    "evaluation": {"against": []},
    "device": "cpu",
}
FACTS = {"network": COMMON["network"] | {"action_facts": True}}
RUNS = {
    "freeze_tag": {
        "game": "freeze_tag",
        "options": {"num_players": 3, "max_decisions": 110},
        "shaping": 0.5,
        **FACTS,
    },
    "martianopoly": {
        "game": "martianopoly",
        "options": {"num_players": 4},
        "cancel_luck": True,
        "imitation": {"steps": ROLLOUT, "batch_size": 48},
        **FACTS,
    },
    "snowball_fight": {
        "game": "snowball_fight",
        "options": {"num_players": 3, "max_decisions": 100},
        "opponents": {"heuristic": 2, "random": 1, "latest": 1},
        "shaping": 1,
        "cancel_luck": True,
    },
    "snowman": {
        "game": "snowman",
        "options": {"num_players": 4, "circuit_length": 12, "play_on": True},
        "network": {"actor": [6, 4], "critic": [4]},
        "opponents": {"past": 2, "mcts:4": 1},
        "evaluation": {"against": ["random"], "games": 8, "every": 2 * ROLLOUT},
    },
    "snowman_piggyback": {
        "game": "snowman",
        "options": {"variant": "piggyback"},
        "shaping": 1,
        "cancel_luck": True,
        "imitation": {"steps": 4 * ROLLOUT, "batch_size": 48},  # stopped while it imitates
    },
    "snowman_meltdown": {
        "game": "snowman_meltdown",
        "options": {"num_players": 3},
        "opponents": {"past": 1, "heuristic": 2},
        "shaping": 0.3,
        **FACTS,
    },
}
EXPORTED = {
    "game": "freeze_tag",
    "total_timesteps": 2 * ROLLOUT,
    "ppo": COMMON["ppo"] | {"learning_rate": 0.03},
    "policy_dtype": "float16",
    **FACTS,
}
REBUILT = shutil.ignore_patterns(".lock", "tensorboard", "learning_curve.png")


def interrupt_at_the_checkpoint(event, arguments):
    """Ctrl-C, at a moment that repeats."""
    if event == "os.rename" and str(arguments[1]).endswith(f"step_{STOP_AT:012}.state"):
        signal.raise_signal(signal.SIGINT)


def write_json(path, entries):
    """A line for each entry."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    with path.open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(lines) + "\n}\n")


def write_runs(out, scratch):
    """Each stopped run is kept, and so is the policy that it gives when it is resumed."""
    resumed, policies = {}, {}

    def keep_policy(name, config):
        path = out / "policies" / f"{name}.safetensors"
        shutil.copyfile(scratch / name / "policy.safetensors", path)
        game = {"name": config["game"], "options": config.get("options", {})}
        policies[name] = {"game": game, "play": programs.play_policy(path, **game)}

    for seed, (name, config) in enumerate(RUNS.items()):
        with suppress(KeyboardInterrupt):
            train(COMMON | config | {"seed": seed}, scratch / name, quiet=True)
        shutil.copytree(scratch / name, out / "runs" / name, ignore=REBUILT)
        resumed[name] = programs.game_facts(resume(scratch / name, quiet=True))
        keep_policy(name, config)
    run = train(COMMON | EXPORTED, scratch / "freeze_tag_float16", quiet=True)
    keep_policy(run.name, EXPORTED)
    shutil.copyfile(run / "model.zip", out / "model.zip")
    write_json(out / "pins/resumed.json", resumed)
    write_json(out / "pins/policies.json", policies)
    write_json(out / "pins/model.json", programs.model_predictions(out / "model.zip"))


def write_records(out):
    records = {}
    for name in programs.MOST_SEATS:
        game = pe.load(name, **programs.OTHER_OPTIONS.get(name, {}), max_decisions=600)
        ended, _ = programs.whole_game(game)
        halfway = game.new_state()
        for move in ended.history[: len(ended.history) // 2]:
            halfway.play(move)
        for stem, state in {name: ended, f"{name}_halfway": halfway}.items():
            state.save(path := out / "records" / f"{stem}.json")
            records[stem] = programs.read_record(path)
    write_json(out / "pins/records.json", records)


def main(out):
    sys.argv = ["write_pins.py"]  # a run folder notes the command
    sys.addaudithook(interrupt_at_the_checkpoint)
    for folder in ("pins", "policies", "records", "runs"):
        (out / folder).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_runs(out, Path(scratch))
    write_records(out)
    programs.write_results(out / "results.json")
    for name, labels in programs.PROGRAMS.items():
        pins = {label: programs.run_program(name, label) for label in labels}
        write_json(out / "pins" / f"{name}.json", pins)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
