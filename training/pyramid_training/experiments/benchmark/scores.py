"""Scoring a finished run along its length, and the files that hold such curves."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from pyramid_envs.evaluation.benchmark.scoring import score
from pyramid_envs.evaluation.benchmark.tasks import VERSION, Task
from pyramid_envs.io.checks import check_format_version, short_repr
from pyramid_envs.io.files import read_file, write_file
from pyramid_envs.io.results_files import FORMAT_VERSION, as_json
from pyramid_envs.user_code.fingerprints import changed
from pyramid_training.experiments.sweeps.curves import Curve, Panel
from pyramid_training.experiments.sweeps.run_log import RunLog

SCORES = "scores.json"  # in the folder of a benchmark's run
CHECKPOINTS = 16  # of such a run

_ON_THE_WAY = (1 / 16, 1 / 8, 1 / 4, 1 / 2)  # of its steps
_SHARE_OF_GAMES = 1 / 5  # for each of those; the end gets them all
_KIND = "benchmark"
_MAX_BYTES = 2**26


def score_run(run: RunLog, task: Task, file: Path) -> None:
    """Write its curve of scores, unless the file has it."""
    if stored_score(run, file):
        return
    end, fewer = run.steps[-1], math.ceil(_SHARE_OF_GAMES * task.games)
    saved = [step for step in run.steps if 0 < step < end and run.folder.policy_at(step).exists()]
    nearest = (min(saved, key=lambda s: abs(math.log(s / end / x))) for x in _ON_THE_WAY if saved)
    values = {s: score(run.folder.policy_at(s), task.game, fewer).score for s in sorted({*nearest})}
    last = score(run.folder.final_policy, task.game)
    curve = run.curve("", Panel(task.game, None), values | {end: last.score}, last.interval)
    win_rates = {result.against: result.win_rate for result in last.results}
    write_curves(file, [curve.model_copy(update={"win_rates": win_rates})])


def stored_score(run: RunLog, file: Path) -> Curve | None:
    """None if there is none, or the run has been extended or its policy replaced since."""
    curves = read_curves(file) if file.exists() else []
    of_this_policy = (x for x in curves if not changed(x.fingerprints, run.fingerprints))
    return next((curve for curve in of_this_policy if curve.steps[-1] == run.steps[-1]), None)


def write_curves(file: Path, curves: Sequence[Curve]) -> None:
    runs = [curve.model_dump() for curve in curves]
    write_file(file, as_json(_KIND, {"protocol": VERSION, "runs": runs}))


def read_curves(file: Path) -> list[Curve]:
    try:
        content = json.loads(read_file(file, _MAX_BYTES))
        if not isinstance(content, dict) or content.get("format") != f"pyramid-envs {_KIND}":
            raise ValueError("it is not the results of a benchmark")
        check_format_version(content.get("format_version"), FORMAT_VERSION)
        if (protocol := content.get("protocol")) != VERSION:
            raise ValueError(f"protocol {short_repr(protocol)} cannot be compared with {VERSION}")
        return TypeAdapter(list[Curve]).validate_python(content.get("runs"))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, ('runs', *problem['loc'])))}: {problem['msg']}"
        raise ValueError(f"cannot use {file}: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"cannot use {file}: {error}") from None
