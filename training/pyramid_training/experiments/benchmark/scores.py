"""Scoring a run along its length, and the files that hold such curves."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.evaluation.benchmark.scoring import score_at
from pyramid_envs.evaluation.benchmark.tasks import VERSION, Task
from pyramid_envs.evaluation.workspace import read_settings
from pyramid_envs.io.checks import check_format_version, short_repr
from pyramid_envs.io.files import read_file, write_file
from pyramid_envs.io.results_files import FORMAT_VERSION, as_json
from pyramid_envs.user_code.fingerprints import changed
from pyramid_training.experiments.sweeps.curves import Curve, Panel
from pyramid_training.experiments.sweeps.run_log import RunLog, recipe_of

MANIFEST, SUMMARY = "benchmark.json", "summary.json"  # in a benchmark's folder
SCORES = "scores.json"  # in the folder of one of its runs,
UNFINISHED = "unfinished_"  # whose name begins so until then

ON_THE_WAY = (1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of a run
SHARE_OF_GAMES = 1 / 5  # for each of those; the end gets them all

_KIND = "benchmark"
_MAX_BYTES = 2**26
_CURVES = TypeAdapter(list[Curve])


def measured(player: BotSpec, task: Task, share_of_games: float) -> dict[str, Any]:
    """Its score as `value`, and the fields of a curve that ends with it."""
    found = score_at(task, player, math.ceil(share_of_games * task.games))
    win_rates = {result.against: result.win_rate for result in found.results}
    return {"value": found.score, "interval": found.interval, "win_rates": win_rates}


def score_run(run: RunLog, task: Task, file: Path) -> None:
    """Write the curve of a run that had no budget, from its checkpoints, unless the file has it."""
    if stored_score(run, task, file):
        return
    end, policy_at = run.steps[-1], run.folder.policy_at
    saved = [step for step in run.steps if 0 < step < end and policy_at(step).exists()]
    nearest = {min(saved, key=lambda s: abs(math.log(s / end / x))) for x in ON_THE_WAY if saved}
    values = {s: measured(policy_at(s), task, SHARE_OF_GAMES)["value"] for s in sorted(nearest)}
    last = measured(run.folder.final_policy, task, 1)
    values[end] = last.pop("value")
    curve = run.curve("", Panel(task.game, None), values, protocol=task.protocol, **last)
    write_curves(file, [curve], task.protocol)


def stored_score(run: RunLog, task: Task, file: Path) -> Curve | None:
    """None if there is none, or the run has been extended or its policy replaced since."""
    for curve in read_curves(file) if file.exists() else []:
        is_alike = (curve.protocol, curve.steps[-1]) == (task.protocol, run.steps[-1])
        if is_alike and not changed(curve.fingerprints, run.fingerprints):
            return curve.model_copy(update={"recipe": recipe_of(run.config)})
    return None


def finished_curves(folder: Path, name: str) -> list[Curve]:
    """Of the runs so far in a benchmark's folder. `name` serves if it was given none."""
    settings = read_settings(folder / MANIFEST)
    method = {
        "method": str(settings.get("name") or name),
        "method_id": str(settings.get("method_id")),
    }
    curves = (c for file in folder.glob(f"*/seed_*/{SCORES}") for c in read_curves(file))
    in_order = sorted(curves, key=lambda c: (c.game, c.panel.game.num_players, c.seed))
    return [curve.model_copy(update=method) for curve in in_order]


def write_curves(file: Path, curves: Sequence[Curve], protocol: int = VERSION) -> None:
    runs = [curve.model_dump(exclude={"protocol"}) for curve in curves]
    write_file(file, as_json(_KIND, {"protocol": protocol, "runs": runs}))


def read_curves(file: Path) -> list[Curve]:
    try:
        content = json.loads(read_file(file, _MAX_BYTES))
        if not isinstance(content, dict) or content.get("format") != f"pyramid-envs {_KIND}":
            raise ValueError("it is not the results of a benchmark")
        check_format_version(content.get("format_version"), FORMAT_VERSION)
        if (protocol := content.get("protocol")) not in range(1, VERSION + 1):
            raise ValueError(f"this release knows no protocol {short_repr(protocol)}")
        runs, written_by = content.get("runs"), {"package_version": content.get("package_version")}
        if isinstance(runs, list) and all(isinstance(run, dict) for run in runs):
            runs = [written_by | run | {"protocol": protocol} for run in runs]
        return _CURVES.validate_python(runs)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, ('runs', *problem['loc'])))}: {problem['msg']}"
        raise ValueError(f"cannot use {file}: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"cannot use {file}: {error}") from None
