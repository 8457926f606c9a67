"""Training every run of a sweep, in local processes or on Ray."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyramid_envs.evaluation.workspace import workspace
from pyramid_envs.parallel.jobs import run_jobs
from pyramid_training.experiments.sweeps.gpus import own_gpu
from pyramid_training.experiments.sweeps.results import OUTPUTS, Spread, publish, spreads_of
from pyramid_training.experiments.sweeps.run_log import RunLog, check_unedited
from pyramid_training.experiments.sweeps.sweep_file import Setting, Sweep
from pyramid_training.runs.folder import FolderInUse, RunFolder
from pyramid_training.runs.launch import train

_SECONDS_FOR_A_LOCK = 60


@dataclass(frozen=True)
class Run:
    setting: Setting
    seed: int
    sweep_folder: Path  # absolute, since a worker may be anywhere

    @property
    def name(self) -> str:
        return f"{self.setting.name}/seed_{self.seed}"

    @property
    def folder(self) -> Path:
        return self.sweep_folder / self.name

    def __call__(self) -> str | None:
        """Train to the end from wherever the run has got to, or say why that failed."""
        if not self.sweep_folder.is_dir():
            raise ValueError(
                f"a worker cannot see {self.sweep_folder}: on Ray, --out must be on a disk that "
                "every node has at the same path"
            )
        try:
            with own_gpu(self.setting.config.device, self.sweep_folder):
                run = RunFolder(self._train())
            if not (log := RunLog.finished(run)):  # a run ends even if its log has fallen behind
                raise OSError(f"it is trained, but {run.progress} could not be written")
            self.finish(log)
        except Exception as error:  # one setting's failure is no reason to lose the others
            return f"{type(error).__name__}: {error}"
        return None

    def finish(self, log: RunLog) -> None:
        """Whatever else its worker is to do with the trained run."""

    def _train(self) -> Path:
        """A worker that was given up for dead may take a moment more to let go of the folder."""
        config, folder = self.setting.config, self.folder
        deadline = time.monotonic() + _SECONDS_FOR_A_LOCK
        while True:
            try:
                return train(config, folder, {"seed": self.seed}, resume=True, quiet=True)
            except FolderInUse:
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)


def train_runs(
    runs: Sequence[Run],
    workers: int | None,
    ray: str | None,
    tell: Callable[[str], None],
    title: str,
) -> dict[str, str]:
    """Train what is not yet trained. Gives the cause of each run's failure."""
    failures: dict[str, str] = {}

    def note(index: int, failure: str | None) -> None:
        tell(f"{runs[index].name} {'failed' if failure else 'is trained'}")
        if failure:
            failures[runs[index].name] = failure

    threads = max((run.setting.config.threads for run in runs), default=1)
    run_jobs(runs, note, workers=workers, ray=ray, cores_each=threads, title=title)
    return failures


def run_sweep(
    sweep: Sweep, out: Path, workers: int | None, ray: str | None, tell: Callable[[str], None]
) -> tuple[list[Spread], dict[str, str]]:
    """Gives the spreads, and the failures."""
    runs = [Run(each, seed, out.resolve()) for seed in sweep.seeds for each in sweep.settings]
    settings = {"settings": {each.name: each.values for each in sweep.settings}}
    with workspace(out, "sweep", settings, OUTPUTS) as ledger:
        for setting in sweep.settings:
            check_unedited(out / setting.name, setting.config)
        failures = train_runs(runs, workers, ray, tell, "Sweep")
        trained = [run for run in runs if run.name not in failures]
        spreads = [
            spread
            for setting in sweep.settings
            for spread in spreads_of(
                setting,
                [RunLog(RunFolder(run.folder)) for run in trained if run.setting is setting],
            )
        ]
        if spreads:
            publish(spreads, failures, out, ledger)
    return spreads, failures
