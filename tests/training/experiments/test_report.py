import csv
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import pyramid_envs as pe
from pyramid_envs.evaluation.benchmark.tasks import TASKS
from pyramid_training import train
from pyramid_training.experiments.benchmark import baselines
from pyramid_training.experiments.benchmark.scores import write_curves
from pyramid_training.experiments.reports import aggregates
from pyramid_training.experiments.reports.comparison import verdict
from pyramid_training.experiments.reports.tables import Table, latex_text
from pyramid_training.experiments.reports.writing import Report
from pyramid_training.experiments.sweeps.curves import Curve
from tests.evaluation.support import run_here
from tests.training.benchmarking import quick_scores
from tests.training.support import ROLLOUT, TINY

STORED = Path(__file__).parents[1] / "stored"
AWKWARD = r"=_a_ <b>*c*</b> | $\frac$ & 5% #1 [d](e) `f` https://g.example ~~h~~"


def invented(method, level, tables=TASKS, seeds=3, **changes):
    """Curves that end near `level`."""
    rng = np.random.default_rng(round(1000 * level))
    shared = {"method": method, "track": "open", "recipe": "r", "version": 0, "against": None}
    shared |= {"steps": [1, 2], "decisions": [5, 10], "cpu_seconds": [1, 2], "interval": (0, 1)}
    return [
        Curve(
            **shared | changes,
            game=table.name,
            options=table.game.options,
            seed=seed,
            values=[0, rng.normal(level, 0.05) if table.aggregated else 9],
        )
        for table in tables
        for seed in range(seeds)
    ]


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(baselines, "FILE", Path("shipped.json"))
    quick_scores(monkeypatch)
    return partial(run_here, monkeypatch, capsys, "report", "--workers", 1, "--out", "paper")


@pytest.fixture
def undrawn(monkeypatch):
    """Pictures take most of a report's time."""
    pictures = Report.pictures

    def blank(report):
        touch = lambda files: [file.touch() for file in files]  # noqa: E731
        return {name: (title, touch) for name, (title, _) in pictures(report).items()}

    monkeypatch.setattr(Report, "pictures", blank)


def results():
    return list(csv.DictReader(Path("paper/results.csv").read_text().splitlines()))


def test_the_statistics_on_cases_worked_by_hand():
    scores = np.array([[0.0, 1], [2, 3], [4, 5], [6, 99]])
    assert aggregates.interquartile_mean(scores) == 3.5
    assert aggregates.performance_profile(scores, np.array([0, 4.5])).tolist() == [7 / 8, 3 / 8]
    assert aggregates.chance_of_improvement(scores, np.array([[2, 0]])) == (2.5 + 4) / 8
    alike_within_tables = np.array([[0.0, 1, 2]] * 3)
    assert aggregates.bootstrap_interval(np.mean, alike_within_tables).tolist() == [1, 1]


@pytest.mark.full
@pytest.mark.parametrize(("seeds", "tables"), [(3, 8), (5, 3)])
def test_the_statistics_are_those_of_rliable(seeds, tables):
    from rliable import library, metrics

    rng, taus, reps = np.random.default_rng(0), np.linspace(0, 1.5, 7), 1000
    x, y = (np.round(rng.random(tables) + rng.random((n, tables)) / 2, 1) for n in (seeds, 4))
    np.random.seed(0)  # rliable draws from here

    def check(ours, given, theirs, tolerance):
        value, interval = (found["m"] for found in theirs)
        assert ours(*given) == pytest.approx(value.squeeze())
        ends = aggregates.bootstrap_interval(ours, *given)
        assert ends == pytest.approx(interval.squeeze(), abs=tolerance)

    def estimates(metric, scores):
        in_an_array = lambda *given: np.array([metric(*given)])  # noqa: E731
        return library.get_interval_estimates({"m": scores}, in_an_array, reps=reps)

    check(aggregates.interquartile_mean, [x], estimates(metrics.aggregate_iqm, x), 0.015)
    improvement = estimates(metrics.probability_of_improvement, (x, y))
    check(aggregates.chance_of_improvement, [x, y], improvement, 0.03)
    profile = library.create_performance_profile({"m": x}, taus, reps=reps)
    ours = partial(aggregates.performance_profile, thresholds=taus)
    check(ours, [x], profile, 1.01 / x.size)


def test_aggregates_leave_snowman_out_and_say_what_can_be_told():
    found = Report(invented("a", 0.8) + invented("b", 0.5) + invented("c", 0.499)).comparison
    best = found.entries[0]
    assert best.scores.shape == (3, 8) and best.iqm.interval[0] < 0.8 < best.iqm.interval[1] < 0.85
    assert [verdict(x) for x in found.improvements.values()] == ["better", "better", "cannot tell"]


@pytest.mark.parametrize(
    ("other", "caution", "entries"),
    [
        ({"seeds": 2}, "too few seeds to tell how good these are: b.", 2),
        ({"tables": TASKS[:1]}, "too few seeds to tell how good these are: a; b.", 2),
        ({"tables": TASKS[:2]}, "cover 2 of the protocol's 8 tables", 2),
        ({"tables": TASKS[4:6]}, "Nothing is aggregated", 0),
        ({"track": "scratch"}, "different tracks", 2),
        ({"cpu_seconds": [1, 9]}, "unequal CPU time", 2),
    ],
)
def test_it_says_what_limits_a_comparison(other, caution, entries, monkeypatch):
    monkeypatch.setattr(aggregates, "RESAMPLES", 20)
    found = Report(invented("a", 0.8) + invented("b", 0.5, **other))
    assert caution in " ".join(found.cautions()) and len(found.comparison.entries) == entries
    assert caution not in " ".join(Report(invented("a", 0.8) + invented("b", 0.5)).cautions())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"recipe": "other", "seed": 9}, "configs differ"),
        ({"steps": [1, 3], "seed": 9}, "different numbers of steps"),
        ({}, "the same seed"),
    ],
)
def test_it_refuses_to_pool_what_is_not_comparable(report, change, cause):
    curves = invented("a", 0.5)
    write_curves(Path("a.json"), [*curves, curves[0].model_copy(update=change)])
    assert cause in report("a.json")[1] and not Path("paper").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"protocol": 1', '"protocol": 2', "protocol 2 cannot be compared with 1"),
        ('"format_version": 1', '"format_version": 2', "a newer pyramid-envs"),
        ("2.0", "NaN", "runs.0.cpu_seconds.1: Input should be a finite number"),
        ("2.0", "2.0, 3", "differ in length"),
        ('"max_decisions": 2000', '"max_decisions": 3', "not at one of the protocol's tables"),
        ("benchmark", "sweep", "not the results of a benchmark"),
        ("{", "[" * 10**5, "cannot use a.json"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused(report, old, new, cause):
    write_curves(file := Path("a.json"), invented("a", 0.5, TASKS[:1]))
    file.write_text(file.read_text().replace(old, new, 1))
    assert cause in report(file)[1]


def test_a_name_stays_text_in_every_format(report):
    write_curves(Path("a.json"), invented(AWKWARD, 0.5, TASKS[:1], 5))
    write_curves(baselines.FILE, invented("TD open", 0.9, TASKS[:2], 5))
    assert report("a.json")[1] is None
    parser = MarkdownIt().enable(["table", "strikethrough"])
    cells = [token.children for token in parser.parse(Path("paper/report.md").read_text())]
    naming = [parts for parts in cells if parts and "frac" in "".join(p.content for p in parts)]
    assert [[(p.type, p.content) for p in parts] for parts in naming] == [[("text", AWKWARD)]] * 3
    assert {row["method"] for row in results()} == {f"'{AWKWARD}", "TD open (baseline)"}
    assert latex_text(AWKWARD) in Path("paper/tables.tex").read_text()
    for name in ("scores_by_decisions", "scores_by_cpu_seconds", "iqm", "profiles", "improvement"):
        assert Path(f"paper/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert b"/Type3" not in Path(f"paper/{name}.pdf").read_bytes()


def test_latex_obeys_nothing_in_a_cell():
    row = Table("t", "c", [["h", "i"], [r"[1] \input{x}", "^~&%$#_"]]).latex().splitlines()[7]
    start = r"{[}1] \textbackslash{}input\{x\} & "
    assert row == start + r"\textasciicircum{}\textasciitilde{}\&\%\$\#\_ \\"


def test_it_says_whether_the_baselines_are_there(report, undrawn, monkeypatch):
    monkeypatch.setattr(aggregates, "RESAMPLES", 20)
    write_curves(Path("a.json"), invented("a", 0.5, TASKS[:2]))
    assert "has no baselines' results" in report("a.json")[0]
    write_curves(baselines.FILE, invented("TD open", 0.9, TASKS[1:]))
    shown, _ = report("a.json")
    assert "incomplete, with 27 of 90 runs" in shown and "(baseline) lacks some" in shown
    assert len(results()) == 6 + 3
    write_curves(baselines.FILE, [c for name in baselines.CONFIGS for c in invented(name, 0.9)])
    assert "incomplete" not in report("a.json")[0] and Path("paper/improvement.pdf").exists()
    baselines.FILE.unlink()
    assert report("a.json")[1] is None and not Path("paper/improvement.pdf").exists()


def test_runs_are_scored_once_pooled_by_config_and_left_as_they_were(report, undrawn, monkeypatch):
    brief = {"total_timesteps": ROLLOUT}
    for name, keys in {"a": {}, "b": {"seed": 1}, "c": {"options.num_players": 3}}.items():
        train(TINY, f"runs/{name}", brief | keys, quiet=True)
    shutil.copytree("runs/a", "runs/d", ignore=shutil.ignore_patterns("policy.safetensors"))
    before = sorted(Path("runs").rglob("*"))
    shown, error = report("runs")
    assert error is None and sorted(Path("runs").rglob("*")) == before
    assert f"{Path('runs/d')} is unfinished" in shown and "too few seeds" in shown
    scores = [row for row in results() if row["measure"] == "score"]
    assert [(row["method"], row["seed"]) for row in scores] == [("a and 2 more", s) for s in "01"]
    assert float(scores[1]["value"]) == pe.score("runs/b", "freeze_tag", 4).score
    assert "Freeze Tag, 3 seats, max_decisions=30" in shown
    monkeypatch.setattr("pyramid_training.experiments.benchmark.scores.score", None)
    assert report("runs")[0] == shown
    assert "given twice" in report("runs", "runs/a")[1]
    assert "is unfinished" in report("runs/d")[1]


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_sweeps_of_earlier_releases_are_reported_by_steps(report, undrawn, release):
    shown, error = report(STORED / release / "sweep", "--no-score")
    assert error is None and "logged no decisions" in shown
    (row,) = results()
    assert (row["steps"], row["decisions"], row["measure"][:8]) == ("32", "", "win rate")
    assert Path("paper/win_rates_by_steps.png").exists()


def test_it_replaces_no_file_but_a_reports(report):
    write_curves(Path("a.json"), invented("a", 0.5, TASKS[:1]))
    Path("paper").mkdir()
    Path("paper/tables.tex").write_text("mine")
    assert "no note of writing it" in report("a.json")[1]
    assert [file.read_text() for file in Path("paper").iterdir()] == ["mine"]
    assert "is not a run, a sweep or a benchmark" in report("paper")[1]
    assert "does not exist" in report("nowhere")[1]


def test_the_citation_is_of_this_release():
    root = Path(__file__).parents[3]
    version = re.search(r'^version = "(.*)"', (root / "pyproject.toml").read_text(), re.M)[1]
    assert f"\nversion: {version}\n" in (root / "CITATION.cff").read_text()
