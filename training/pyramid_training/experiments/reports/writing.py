"""A report's folder: its text, its tables, its data and its pictures."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from pyramid_envs.evaluation.benchmark.tasks import OPPONENTS, PROTOCOLS, VERSION
from pyramid_envs.io.console import progress_bar
from pyramid_envs.io.files import make_folder
from pyramid_envs.io.ledger import Ledger
from pyramid_envs.io.results_files import FORMAT_VERSION, as_csv
from pyramid_training.experiments.benchmark import baselines
from pyramid_training.experiments.reports import figures
from pyramid_training.experiments.reports.comparison import FEWEST_SEEDS, TOO_FEW, Comparison
from pyramid_training.experiments.reports.methods import separated
from pyramid_training.experiments.reports.sources import Sources
from pyramid_training.experiments.reports.tables import (
    Table,
    aggregate_tables,
    final_tables,
    markdown_text,
)
from pyramid_training.experiments.sweeps.curves import Axis, Curve, pooled
from pyramid_training.experiments.sweeps.panels import AXIS_NAMES, draw_curves, leading_looks

_MARK = "pyramid-envs report"
_AXES: tuple[Axis, ...] = get_args(Axis)
_CURVES = [f"{measure}_by_{axis}" for measure in ("scores", "win_rates") for axis in _AXES]
_PICTURES = [*_CURVES, "iqm", "profiles", "improvement"]
_TEXTS = "report.md", "tables.tex", "results.csv", "curves.csv"


class Report:
    """Of one protocol. `others` are set beside the user's own curves, at the tasks of those."""

    def __init__(self, own: Sequence[Curve], others: Sequence[Curve] = ()) -> None:
        self.protocol, panels = own[0].protocol, {curve.panel for curve in own}
        beside = [x for x in others if x.panel in panels and x.protocol == self.protocol]
        self.curves = separated([*own, *beside])
        bands, order = pooled(self.curves), [task.game for task in PROTOCOLS[self.protocol]]
        self.win_rates = [band for band in bands if band.panel.against]
        self.scores = [band for band in bands if not band.panel.against]
        self.scores.sort(key=lambda band: order.index(band.panel.game))
        self.looks = leading_looks(bands)
        methods = {curve.method for curve in self.curves[: len(own)]}
        self.comparison = Comparison(bands, methods, self.looks, self.protocol)

    def tables(self) -> Iterator[Table]:
        yield from aggregate_tables(self.comparison)
        for bands in filter(None, (self.scores, self.win_rates)):
            yield from final_tables(bands)

    def cautions(self) -> Iterator[str]:
        yield from self.comparison.cautions()
        bands = self.scores + self.win_rates
        if any(len(band.curves) < FEWEST_SEEDS for band in bands):
            yield f"Where n is below {FEWEST_SEEDS}, there are {TOO_FEW} methods apart."
        if old := dict.fromkeys(band.method for band in bands if not band.has("decisions")):
            yield (
                f"These logged no decisions, so their curves are by steps: {'; '.join(old)}. "
                "A step of PPO and a step of TD are different things."
            )
        if any(not band.curves[0].budget for band in self.win_rates):
            yield "Win rates are from each run's own evaluations, which count in its CPU time."

    def pictures(self) -> dict[str, tuple[str, Callable[[Sequence[Path]], None]]]:
        """By file name: a title, and what draws it."""
        found: dict[str, Any] = {}
        for name, bands in (("scores", self.scores), ("win_rates", self.win_rates)):
            for axis in _AXES:
                drawn = [band for band in bands if band.has(axis)]
                if drawn and (axis != "steps" or not all(b.has("decisions") for b in bands)):
                    title = f"{name.replace('_', ' ').capitalize()} by {AXIS_NAMES[axis]}"
                    draw = partial(draw_curves, bands=drawn, axis=axis, looks=self.looks)
                    found[f"{name}_by_{axis}"] = title, draw
        given: dict[str, Any] = {"comparison": self.comparison, "looks": self.looks}
        if any(entry.method in self.looks for entry in self.comparison.entries):
            found["iqm"] = "Interquartile means and means", partial(figures.draw_iqm, **given)
            found["profiles"] = "Performance profiles", partial(figures.draw_profiles, **given)
        if self.comparison.improvements:
            found["improvement"] = "Improvements", partial(figures.draw_improvements, **given)
        return found

    def write(self, out: Path, notes: Sequence[str]) -> None:
        tables, pictures = list(self.tables()), self.pictures()
        ledger = Ledger.of(out)
        ledger.check(file for name in pictures for file in _files_of(out, name))
        mark = f"{_MARK}, format_version {FORMAT_VERSION}, protocol {self.protocol}"
        parts = [f"<!-- {mark} -->\n# Report\n", "".join(f"- {markdown_text(n)}\n" for n in notes)]
        parts += [table.markdown() for table in tables]
        parts += [
            f"## {title}\n\n![{title}]({name}.png)\n" for name, (title, _) in pictures.items()
        ]
        ledger.write(out / "report.md", "\n".join(parts))
        preamble = f"% {mark}\n% The preamble needs \\usepackage{{booktabs,tabularx}}.\n"
        ledger.write(out / "tables.tex", "\n".join([preamble, *map(Table.latex, tables)]))
        ledger.write(out / "results.csv", as_csv(list(map(_result, self.curves))))
        ledger.write(out / "curves.csv", as_csv([row for c in self.curves for row in _points(c)]))
        with progress_bar("Drawing", len(_PICTURES)) as show:
            for done, name in enumerate(_PICTURES, 1):
                png, pdf = _files_of(out, name)
                if name in pictures:
                    with ledger.replacing(png) as png_draft, ledger.replacing(pdf) as pdf_draft:
                        pictures[name][1]([png_draft, pdf_draft])
                else:  # of an earlier report
                    ledger.remove(png)
                    ledger.remove(pdf)
                show(done)


def write_report(
    paths: Sequence[Path], out: Path, scoring: bool, workers: int | None
) -> tuple[list[Table], list[str]]:
    """Gives its tables, and what its reader must know. Older protocols get folders of their own."""
    sources = Sources(paths)
    own = sources.curves()
    for curves in _by_protocol(own):
        pooled(separated(curves))  # what cannot be pooled is refused before any game is played
    make_folder(out)
    Ledger.of(out).check(map(out.joinpath, _TEXTS))
    own += sources.scores(out / ".scores", workers) if scoring else []
    notes = [f"{path} is unfinished, and left out." for path in sources.unfinished]
    if not own:
        raise ValueError(" ".join(["no finished run has a score or an evaluation.", *notes]))
    shipped = baselines.shipped_baselines()
    named = [c.model_copy(update={"method": f"{c.method} (baseline)"}) for c in shipped]
    report, *older = (Report(curves, named) for curves in _by_protocol(own))
    for each in older:
        make_folder(folder := out / f"protocol_{each.protocol}")
        each.write(folder, [*each.cautions(), *_on_baselines(each)])
        notes += [f"Results of protocol {each.protocol} are apart, in {folder.name}/report.md."]
    notes += [*report.cautions(), *_on_baselines(report)]
    report.write(out, notes)
    return list(report.tables()), notes


def _by_protocol(curves: Sequence[Curve]) -> list[list[Curve]]:
    """The newest first."""
    protocols = sorted({curve.protocol for curve in curves}, reverse=True)
    return [[curve for curve in curves if curve.protocol == each] for each in protocols]


def _files_of(out: Path, picture: str) -> tuple[Path, Path]:
    return out / f"{picture}.png", out / f"{picture}.pdf"


def _on_baselines(report: Report) -> Iterator[str]:
    if not report.scores:
        yield "Nothing here has a score, so no baselines are shown."
    elif report.protocol != VERSION:
        yield f"These scores are of protocol {report.protocol}. The baselines are of {VERSION}."
    elif not any(band.method.endswith("(baseline)") for band in report.scores):
        yield "This install has no baselines' results, so none are shown."
    else:
        yield "The baselines' CPU times are from our machine, which may not be as fast as yours."


def _points(curve: Curve) -> Iterator[dict[str, Any]]:
    run = curve.model_dump(include={"method", "track", "seed", "game", "version", "options"})
    run |= {"protocol": curve.protocol, "budget": curve.budget and str(curve.budget)}
    run["measure"] = f"win rate against {curve.against}" if curve.against else "score"
    for point, value in enumerate(curve.values):
        progress = {axis: (getattr(curve, axis) or {point: None})[point] for axis in _AXES}
        yield run | progress | {"value": value}


def _result(curve: Curve) -> dict[str, Any]:
    *_, last = _points(curve)
    last["low"], last["high"] = curve.interval
    return last | {f"against_{name}": curve.win_rates.get(name) for name in OPPONENTS}
