"""The mean and spread of each setting's win rate over its seeds: as data, and as a picture."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyramid_envs.io.ledger import Ledger
from pyramid_envs.io.results_files import as_csv, as_json
from pyramid_training.experiments.sweeps.curves import Band, pooled
from pyramid_training.experiments.sweeps.panels import draw_curves, leading_looks
from pyramid_training.experiments.sweeps.run_log import RunLog
from pyramid_training.experiments.sweeps.sweep_file import UNCHANGED, Setting, method_label

OUTPUTS = "summary.json", "summary.csv", "sweep.png"


class Spread(NamedTuple):
    """One setting against one opponent."""

    setting: Setting
    band: Band
    runs: Sequence[RunLog]

    def row(self) -> dict[str, Any]:
        rival = str(self.band.panel.against)
        final, returns = (
            [run.last(rival, x) for run in self.runs] for x in ("win_rate", "mean_return")
        )
        return {
            "setting": self.setting.name,
            **self.setting.values,
            "against": self.band.panel.against,
            "steps": self.band.curves[0].steps[-1],
            "seeds": [curve.seed for curve in self.band.curves],
            "win_rates": final,
            "mean": statistics.fmean(final),
            "std": statistics.stdev(final) if len(final) > 1 else None,
            "min": min(final),
            "max": max(final),
            "returns": returns,
            "mean_return": statistics.fmean(returns),
        }


def spreads_of(setting: Setting, runs: Sequence[RunLog]) -> list[Spread]:
    method = method_label(setting.values) or UNCHANGED
    bands = pooled(curve for run in runs for curve in run.win_rates(method))
    return [Spread(setting, band, runs) for band in bands]


def publish(
    spreads: Sequence[Spread], failures: Mapping[str, str], out: Path, ledger: Ledger
) -> None:
    rows, bands = [spread.row() for spread in spreads], [spread.band for spread in spreads]
    content = {"results": rows, "failed": dict(sorted(failures.items()))}
    ledger.write(out / "summary.json", as_json("sweep", content))
    ledger.write(out / "summary.csv", as_csv(rows))
    counted = all(band.has("decisions") for band in bands)
    with ledger.replacing(out / "sweep.png") as draft:
        draw_curves([draft], bands, "decisions" if counted else "steps", leading_looks(bands))
