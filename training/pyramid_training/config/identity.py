"""The settings that define a run, and so may not change when it resumes."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pyramid_envs.engine.game import Game
from pyramid_training.config.keys import Config, Td
from pyramid_training.config.td_settings import completed

ADJUSTABLE = (
    "total_timesteps",
    "checkpoint_every",
    "evaluation.every",
    "evaluation.games",
    "policy_dtype",
    "threads",
    "device",
)


def identity(config: Config) -> dict[str, Any]:
    """By dotted key, as a checkpoint keeps them."""
    settings = config.model_dump()
    if "opponents" in settings:
        settings["opponents"] = [*map(list, settings["opponents"].items())]  # order matters
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        is_section = isinstance(value, dict)
        flat |= {f"{name}.{key}": value[key] for key in value} if is_section else {name: value}
    return {key: value for key, value in flat.items() if key not in ADJUSTABLE}


def check_same_run(before: Mapping[str, Any], config: Config, run: Path) -> None:
    """A key that did not exist when the run began counts as its default for any game."""
    bare = {"game": before["game"], "algorithm": before.get("algorithm", "ppo")}
    if "imitation.bot" in before:
        bare["imitation"] = {"bot": "heuristic"}
    defaults = identity(Config.model_validate(bare | _as_begun(before)))
    before, now = {**defaults, **before}, identity(config)
    for key in {**before, **now}:
        if before.get(key) != now.get(key):
            raise ValueError(
                f"the run in {run} has {key}={before.get(key)!r}, not {now.get(key)!r}. "
                f"A resumed run may change only {', '.join(ADJUSTABLE)}; "
                "for anything else, start a new run with initial_policy"
            )


def _as_begun(before: Mapping[str, Any]) -> dict[str, Any]:
    """The options and TD's settings, with what follows from those that the run had."""
    game = Game(before["game"], before["version"], _section(before, "options"))
    if before.get("algorithm") != "td":
        return {"options": game.options}
    written = {"patterns": False} | _section(before, "td")
    td = completed(Td.model_validate(written), game, lambda _: nullcontext(), False)
    return {"options": game.options, "td": td}


def _section(flat: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {k.partition(".")[2]: x for k, x in flat.items() if k.startswith(f"{name}.")}
