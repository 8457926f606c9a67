import csv
import re
import shutil
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import pyramid_envs as pe
from pyramid_envs.evaluation.benchmark.tasks import TASKS
from pyramid_training import load_config, resume, train
from pyramid_training.experiments.benchmark import baselines
from pyramid_training.experiments.benchmark.scores import write_curves
from pyramid_training.experiments.reports import aggregates
from pyramid_training.experiments.reports.comparison import verdict
from pyramid_training.experiments.reports.tables import Table, latex_text
from pyramid_training.experiments.reports.writing import Report
from pyramid_training.experiments.sweeps import run_log
from pyramid_training.experiments.sweeps.curves import Budget, Curve
from pyramid_training.runs.folder import RunFolder
from tests.evaluation.support import run_here
from tests.training.benchmarking import quick_scores
from tests.training.support import ROLLOUT, TINY

STORED = Path(__file__).parents[2] / "stored"
AWKWARD = r"=_a_ <b>*c*</b> | $\frac$ & 5% #1 [d](e) `f` https://g.example ~~h~~"


def invented(method, level, tasks=TASKS, seeds=3, spread=0.05, **changes):
    """Curves that end near `level`."""
    rng = np.random.default_rng(round(1000 * level))
    shared = {"method": method, "track": "open", "recipe": "r", "against": None}
    shared |= {"steps": [1, 2], "decisions": [5, 10], "cpu_seconds": [1, 2]}
    return [
        Curve(
            **shared | changes,
            game=task.name,
            version=task.version,
            options=task.game.options,
            seed=seed,
            values=[0, last := rng.normal(level, spread) if task.aggregated else 9],
            interval=(last - 0.02, last + 0.02),
        )
        for task in tasks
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
    assert aggregates.mean(scores) == 15


@pytest.mark.full
@pytest.mark.parametrize(("seeds", "tasks"), [(3, 8), (5, 3)])
def test_the_statistics_are_those_of_rliable(seeds, tasks):
    from rliable import library, metrics

    rng, taus = np.random.default_rng(0), np.linspace(0, 1.5, 7)
    x, y = (np.round(rng.random(tasks) + rng.random((n, tasks)) / 2, 1) for n in (seeds, 4))
    assert aggregates.interquartile_mean(x) == pytest.approx(metrics.aggregate_iqm(x))
    assert aggregates.mean(x) == pytest.approx(metrics.aggregate_mean(x))
    theirs = metrics.probability_of_improvement(x, y)
    assert aggregates.chance_of_improvement(x, y) == pytest.approx(theirs)
    theirs = library.create_performance_profile({"m": x}, taus, reps=2)[0]["m"]
    assert aggregates.performance_profile(x, taus) == pytest.approx(theirs)


LEVELS, LUCK = np.linspace(0.3, 0.9, 8), np.full(8, 0.01)
SEEDS = {  # how the true scores of a method's seeds are spread at each of eight tasks
    "normal": lambda rng, shape: rng.normal(LEVELS, 0.05, shape),
    "alike": lambda rng, shape: rng.normal(0.5, 0.1, shape),
    "uneven": lambda rng, shape: rng.normal(LEVELS, [0.01, 0.2, 0.05, 0.02] * 2, shape),
    "skewed": lambda rng, shape: LEVELS - rng.exponential(0.1, shape),
    "failing": lambda rng, shape: rng.normal(np.where(rng.random(shape) < 0.2, 0.1, LEVELS), 0.03),
    "steady": lambda rng, shape: rng.normal(LEVELS, 0.001, shape),
}


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.full] * (kind != "normal")) for kind in SEEDS]
)
def test_with_three_seeds_the_intervals_cover_what_they_claim(kind, monkeypatch):
    trials = 300 if kind == "normal" else 1500
    monkeypatch.setattr(aggregates, "RESAMPLES", 200)
    rng, draw = np.random.default_rng(0), SEEDS[kind]
    many, others = draw(rng, (2, 50_000, 8)) - np.array([0, 0.02])[:, None, None]
    statistics = aggregates.interquartile_mean, aggregates.mean
    truths, held = [*(each(many) for each in statistics), (many > others).mean()], np.zeros(3)
    for _ in range(trials):
        x, y = (draw(rng, (3, 8)) + rng.normal(shift, LUCK) for shift in (0, -0.02))
        found = [aggregates.score_interval(each, x, LUCK) for each in statistics]
        found.append(aggregates.improvement_interval(x, LUCK, y, LUCK))
        held += [low <= truth <= high for truth, (low, high) in zip(truths, found, strict=True)]
    print(kind, held / trials)
    assert held.min() >= 0.93 * trials and np.ptp(found[0]) < 0.6


def test_seeds_that_agree_still_show_the_luck_of_the_scoring_games():
    (aggregate, each) = Report(invented("a", 0.62, spread=0)).tables()
    assert aggregate.rows[1][-2:] == ["0.62 (0.61 to 0.63)"] * 2
    assert each.rows[1][1] == "0.62 (0.60 to 0.64), n=3"


def test_aggregates_leave_snowman_out_and_say_what_can_be_told():
    found = Report(invented("a", 0.8) + invented("b", 0.5) + invented("c", 0.499)).comparison
    best = found.entries[0]
    assert best.scores.shape == (3, 8) and best.iqm.interval[0] < 0.8 < best.iqm.interval[1] < 0.85
    assert [verdict(x) for x in found.improvements.values()] == ["better", "better", "cannot tell"]


@pytest.mark.parametrize(
    ("other", "caution", "entries"),
    [
        ({"seeds": 2}, "too few seeds to tell how good these are: b.", 2),
        ({"tasks": TASKS[:4]}, "too few seeds to tell how good these are: a; b.", 2),
        ({"tasks": TASKS[:2]}, "cover 2 of the protocol's 8 tasks", 2),
        ({"tasks": TASKS[4:6]}, "Nothing is aggregated", 0),
        ({"track": "model-free"}, "different tracks", 2),
        ({"budget": Budget(steps=2)}, "different budgets", 2),
        ({"cpu_seconds": [1, 9]}, "unequal CPU time", 2),
    ],
)
def test_it_says_what_limits_a_comparison(other, caution, entries, monkeypatch):
    monkeypatch.setattr(aggregates, "RESAMPLES", 20)
    found = Report(invented("a", 0.8) + invented("b", 0.5, **other))
    assert caution in " ".join(found.cautions()) and len(found.comparison.entries) == entries
    assert caution not in " ".join(Report(invented("a", 0.8) + invented("b", 0.5)).cautions())


def test_only_methods_of_one_track_and_budget_are_set_against_each_other():
    like = {"budget": Budget(steps=2), "track": "model-free"}
    curves = invented("a", 0.8, **like) + invented("b", 0.5, **like)
    curves += invented("c", 0.6, **like | {"track": "with-model"})
    curves += invented("d", 0.6, **like | {"budget": Budget(cpu_seconds=2)})
    assert list(Report(curves).comparison.improvements) == [("a", "b")]


def test_it_says_whether_a_method_has_a_config_for_each_game():
    curves = [x for task in TASKS for x in invented("b", 0.5, [task], recipe=task.name)]
    entries = Report(invented("a", 0.8) + curves).comparison.entries
    assert [entry.configs for entry in entries] == ["one", "per game"]


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"package_version": "0.5.0"}, ["a (release 0.4.0)", "a (release 0.5.0)"]),
        ({"extended": True}, ["a", "a (extended)"]),
        ({"deterministic": False}, ["a (likeliest move)", "a (sampling)"]),
        ({"budget": Budget(steps=2)}, ["a (no budget)", "a (2 steps)"]),
        ({"method_id": "other"}, ["a (entry 1)", "a (entry 2)"]),
    ],
)
def test_unlike_runs_of_one_name_are_neither_pooled_nor_joined(change, names):
    usual = {"package_version": "0.4.0", "deterministic": True}
    curves = invented("a", 0.5, TASKS[:1], **usual) + invented(
        "a", 0.5, TASKS[:2], **usual | change
    )
    assert [band.method for band in Report(curves).scores] == [*names, names[1]]


def test_a_key_that_a_release_adds_leaves_the_recipe_as_it_was(monkeypatch):
    config, identity = load_config(TINY), run_log.identity
    before = run_log.recipe_of(config)
    monkeypatch.setattr(run_log, "identity", lambda given: identity(given) | {"ppo.new": 1})
    assert (
        run_log.recipe_of(config) == before != run_log.recipe_of(load_config(TINY, ["shaping=2"]))
    )


def test_a_run_knows_its_release_and_whether_it_was_extended(tmp_path):
    run = train(TINY, tmp_path, {"total_timesteps": ROLLOUT}, quiet=True)
    (before,) = run_log.RunLog(RunFolder(run)).win_rates("a")
    resume(run, {"total_timesteps": 2 * ROLLOUT}, quiet=True)
    (after,) = run_log.RunLog(RunFolder(run)).win_rates("a")
    assert (before.extended, after.extended, after.deterministic) == (False, True, True)
    assert after.package_version == metadata.version("pyramid-envs")


def test_protocol_1_is_reported_apart(report, undrawn):
    write_curves(Path("a.json"), invented("a", 0.5, TASKS[4:6]))
    shown, error = report("a.json", STORED / "0.3" / "benchmark" / "summary.json")
    assert error is None and "protocol 1 are apart" in shown
    new, old = (Path(folder, "report.md").read_text() for folder in ("paper", "paper/protocol_1"))
    assert "Snowman v1" in new and "Snowman v0" not in new
    assert "Snowman v0" in old and "Snowman v1" not in old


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
        ('"protocol": 2', '"protocol": 3', "knows no protocol 3"),
        ('"format_version": 1', '"format_version": 2', "a newer pyramid-envs"),
        ("2.0", "NaN", "runs.0.cpu_seconds.1: Input should be a finite number"),
        ("2.0", "2.0, 3", "differ in length"),
        ('"max_decisions": 2000', '"max_decisions": 3', "not at one of the protocol's tasks"),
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
    write_curves(Path("a.json"), invented(AWKWARD, 0.5, TASKS[:1], 24))
    write_curves(baselines.FILE, invented("TD open", 0.9, TASKS[:2], 24))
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
    assert "(baseline) lacks some" in shown
    assert len(results()) == 6 + 3
    write_curves(baselines.FILE, invented("TD open", 0.9))
    assert "lacks" not in report("a.json")[0] and Path("paper/improvement.pdf").exists()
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
    monkeypatch.setattr("pyramid_training.experiments.benchmark.scores.score_at", None)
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
