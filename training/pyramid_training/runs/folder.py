"""What a run folder holds, and who may write to it."""

import itertools
import json
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pyramid_envs.evaluation.workspace import read_settings
from pyramid_envs.io.checks import check_format_version, whole_number
from pyramid_envs.io.checksummed import DamagedFile, read_checksummed, write_checksummed
from pyramid_envs.io.console import our_command
from pyramid_envs.io.files import read_file, write_file
from pyramid_envs.io.ledger import LEDGER, Ledger
from pyramid_envs.io.results_files import as_json
from pyramid_envs.io.yaml_file import read_yaml
from pyramid_envs.nn.policy_file import FINAL_POLICY
from pyramid_envs.user_code.fingerprints import Fingerprints, are_comparable, changed

FORMAT_VERSION = 1
STATES_KEPT = 2

_MAX_VERSIONS_BYTES = 2**24
_LOCK = ".lock"
_DRAFTS = f".{'[0-9a-f]' * 12}.draft*"
_START_ANEW = "start a run in another folder, with a policy from this one as initial_policy"
_PACKAGES = ("pyramid-envs", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


class FolderInUse(ValueError):
    """Another process holds the folder's lock."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.versions = path / "versions.json"
        self.fingerprints = path / "fingerprints.json"
        self.progress = path / "progress.csv"
        self.tensorboard = path / "tensorboard"
        self.curve = path / "learning_curve.png"
        self.checkpoints = path / "checkpoints"
        self.best_policy = path / "best.safetensors"
        self.final_policy = path / FINAL_POLICY
        self.model = path / "model.zip"

    @classmethod
    def numbered(cls, stem: str) -> "RunFolder":
        """Make the first of runs/STEM_1, runs/STEM_2... that does not exist."""
        Path("runs").mkdir(exist_ok=True)
        numbers = itertools.count(1)
        while True:
            with suppress(FileExistsError):
                (path := Path("runs", f"{stem}_{next(numbers)}")).mkdir()
                return cls(path)

    @property
    def resume_command(self) -> str:
        return our_command("train", "--resume", str(self.path))

    def ledger(self, warn: Callable[[str], None]) -> Ledger:
        """A run must go on, so a file of its own that was edited is kept, and not refused."""
        return Ledger.of(self.path, warn)

    def earlier_defaults(self) -> dict[str, Any]:
        """The settings of a run that another release began, whose defaults may have been others."""
        unreadable = OSError, ValueError, LookupError, TypeError, RecursionError
        with suppress(*unreadable):
            first = json.loads(read_file(self.versions, _MAX_VERSIONS_BYTES))["starts"][0]
            if first["packages"]["pyramid-envs"] == metadata.version("pyramid-envs"):
                return {}
        with suppress(*unreadable):
            settings = {**read_yaml(self.config).data}
            if "td" in settings:  # this key came with release 0.4
                settings["td"] = {"patterns": False} | settings["td"]
            return settings
        return {}

    def stored_fingerprints(self) -> dict[str, Any]:
        """None were kept before release 0.4."""
        if not self.fingerprints.exists():
            return {}
        return dict(read_settings(self.fingerprints).get("fingerprints") or {})

    def check_unedited(self, now: Fingerprints) -> None:
        if edited := changed(self.stored_fingerprints(), now):
            raise ValueError(
                f"the run in {self.path} began before a change of the {' and the '.join(edited)}, "
                f"so its results no longer hold; {_START_ANEW}, or play it as transfer:{self.path}"
            )

    def note_fingerprints(self, now: Fingerprints, warn: Callable[[str], None]) -> None:
        """Those that the run began with stay, so that a later start can still compare them."""
        stored = self.stored_fingerprints()
        if unknown := [x for x in stored if x in now and not are_comparable(stored[x], now[x])]:
            warn(f"we cannot tell whether the {' and the '.join(unknown)} changed since it began")
        if now.keys() - stored.keys():
            content = {"fingerprints": now | stored}
            write_file(self.fingerprints, as_json("run fingerprints", content))

    def check_unused(self) -> None:
        if self.config.exists():
            raise ValueError(
                f"{self.path} already holds a run: choose another folder, "
                f"or carry on with: {self.resume_command}"
            )
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file: a run needs a new or empty folder")
        if any(
            file.name not in (_LOCK, LEDGER) and not file.match(_DRAFTS)
            for file in self.path.glob("*")
        ):
            raise ValueError(f"{self.path} is not empty: a run needs a new or empty folder")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system holds the lock, so it goes when its process does."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise FolderInUse(f"another process is training in {self.path}") from None
        with held:
            for folder in (self.path, self.checkpoints, self.tensorboard):
                for draft in folder.glob(_DRAFTS):
                    draft.unlink()
            yield

    def earlier_starts(self, warn: Callable[[str], None]) -> list[object]:
        """From versions.json, which also refuses a folder that a newer release laid out."""
        try:
            content = json.loads(read_file(self.versions, _MAX_VERSIONS_BYTES))
            version = whole_number("format_version", content["format_version"], 1)
            starts = list(content["starts"]) if version <= FORMAT_VERSION else []
        except FileNotFoundError:
            return []
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            warn(f"{self.versions} is damaged; its list of starts begins anew")
            return []
        try:
            check_format_version(version, FORMAT_VERSION)
        except ValueError as error:
            raise ValueError(f"{self.versions}: {error}") from None
        return starts

    def note_versions(self, earlier: list[object], step: int, total: int | None) -> None:
        """Add this start's command and package versions to those of earlier starts."""
        packages = {name: metadata.version(name) for name in _PACKAGES}
        system = {"python": platform.python_version(), "platform": platform.platform()}
        start = {"step": step, "total_timesteps": total, "command": sys.argv}
        starts = [*earlier, start | system | {"packages": packages}]
        content = {"format_version": FORMAT_VERSION, "starts": starts}
        write_file(self.versions, json.dumps(content, indent=2) + "\n")

    def policy_at(self, step: int) -> Path:
        return self.checkpoints / f"step_{step:012}.safetensors"

    def save_state(self, step: int, state: dict[str, Any]) -> None:
        """Older states go only once the new one is on the disk."""
        path = self.policy_at(step).with_suffix(".state")
        write_checksummed(path, state)
        for old in [file for file in self._states() if file <= path][STATES_KEPT:]:
            old.unlink()

    def newest_state(self, warn: Callable[[str], None]) -> dict[str, Any] | None:
        """The newest checkpoint that is whole; None if none was ever written."""
        states = self._states()
        if not states and self._was_trained():
            raise ValueError(
                f"the run in {self.path} has lost the .state files in {self.checkpoints.name}/, "
                f"so it cannot carry on; {_START_ANEW}"
            )
        for path in states:
            try:
                return _migrated(read_checksummed(path))
            except DamagedFile as damage:
                if path == states[-1]:
                    cause = f"{damage}, and there is no earlier checkpoint; {_START_ANEW}"
                    raise ValueError(cause) from None
                warn(f"{damage}; going back to the checkpoint before it")
        return None

    def _was_trained(self) -> bool:
        """Whether it holds more than a run that was killed before its first state can."""
        return (
            self.final_policy.exists()
            or len(list(self.checkpoints.glob("step_*.safetensors"))) > 1
            or (self.best_policy.exists() and not self.checkpoints.exists())
        )

    def _states(self) -> list[Path]:
        return sorted(self.checkpoints.glob("step_*.state"), reverse=True)


def _migrated(state: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint of any release, arranged as today's are."""
    if layout := state["definition"].pop("position layout", None):  # release 0.1
        state["games"]["layout"] = layout
    return state
