import json
import runpy
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import pyramid_envs as pe
import pyramid_training
from pyramid_envs.evaluation.benchmark.tasks import STEPS, TASKS
from pyramid_training import load_config
from pyramid_training.experiments.benchmark import baselines, functions, scores
from pyramid_training.experiments.benchmark.configs import Template
from pyramid_training.experiments.benchmark.scores import read_curves
from pyramid_training.experiments.reports.writing import Report
from pyramid_training.experiments.sweeps.curves import Budget
from pyramid_training.experiments.sweeps.run_log import track_of
from pyramid_training.runs.metrics import read_progress
from tests.evaluation.support import run_here
from tests.training.benchmarking import quick_scores
from tests.training.support import TINY, logged
from tools import baselines as tool

SNOWMAN = "--games", "snowman", "--workers", 1, "--out", "out"
IDLE = """
import pyramid_envs as pe

def learn(game, seed):
    batch = pe.batch_env(game, 10, seed=seed)
    batch.reset()
    while True:
        batch.step(batch.random_actions())
        yield "random"
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick_scores(monkeypatch)
    monkeypatch.setattr(
        "pyramid_training.runs.trainer.draw_learning_curve", lambda f, *_: f.touch()
    )


@pytest.fixture
def command(monkeypatch, capsys):
    Path("tiny.yaml").write_text(json.dumps(TINY | {"options": {"max_decisions": 300}}))
    Path("idle.py").write_text(IDLE)
    yield partial(run_here, monkeypatch, capsys, "benchmark")
    sys.modules.pop("idle", None), sys.modules.pop("imported_idle", None)


def enter(learn, **settings):
    """The curves of one seed, at Freeze Tag unless another game is given."""
    settings = {"seeds": 1, "games": "freeze_tag", "quiet": True} | settings
    return read_curves(pyramid_training.benchmark(learn, "out", **settings) / "summary.json")


def playing(game, seed, envs=10, bot="random"):
    batch = pe.batch_env(game, envs, seed=seed)
    batch.reset()
    while True:
        batch.step(batch.random_actions())
        yield bot


def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


@pytest.mark.parametrize(
    ("keys", "track"),
    [
        ({}, "model-free"),
        ({"network.action_facts": True, "opponents.heuristic": 0}, "model-free"),
        ({"opponents.heuristic": 0.1}, "open"),
        ({"shaping": 1}, "open"),
        ({"cancel_luck": True}, "open"),
        ({"imitation.steps": 1}, "open"),
    ],
)
def test_the_track_of_ppo_follows_from_its_keys(keys, track):
    plain = {"game": "freeze_tag", "opponents": {"latest": 1, "past": 1, "random": 1}}
    assert track_of(load_config(plain, keys)) == track


@pytest.mark.parametrize(
    ("keys", "track"),
    [
        ({"inputs": "observation", "standing": False}, "with-model"),
        ({"inputs": "observation"}, "open"),
        ({"standing": False}, "open"),
    ],
)
def test_and_so_does_that_of_td(keys, track):
    config = load_config({"game": "freeze_tag", "algorithm": "td", "td": keys})
    assert track_of(config) == track
    assert track_of(config.model_copy(update={"initial_policy": "expert"})) == "open"


def test_a_config_is_carried_to_each_task():
    template = Template("freeze_tag", ["ppo.n_steps=8"])
    configs = [template.entrant(task.game).config for task in TASKS]
    assert [config.load_game() for config in configs] == [task.game for task in TASKS]
    assert {(config.ppo.n_steps, config.shaping) for config in configs} == {(8, 1)}
    assert {config.network.action_facts for config in configs} == {True, False}
    assert not any(config.evaluation.against for config in configs)


def test_a_function_is_scored_along_the_way_and_stopped_at_the_budget():
    told, closed = [], []

    def learn(game, seed):
        try:
            for bot in playing(game, seed, bot="heuristic"):
                told.append((yield bot))
        finally:
            closed.append((game.num_players, seed))

    two, four = enter(learn, steps=1600, name="Mine")
    assert two.steps == four.steps == [100, 200, 400, 800, 1600] and closed == [(2, 0), (4, 0)]
    assert told[:159] == pytest.approx([1 - n / 160 for n in range(1, 160)])
    assert two.values[-1] == pe.score("heuristic", "freeze_tag", 4).score
    assert (two.method, two.track, two.budget) == ("Mine", "open", Budget(steps=1600))
    assert len(enter(learn, steps=1600, seeds=2)) == 4 and closed[2:] == [(2, 1), (4, 1)]


def test_the_clock_stands_while_it_is_scored(monkeypatch):
    measured = scores.measured
    monkeypatch.setattr(scores, "measured", lambda *given: burn(0.05) or measured(*given))

    def learn(game, seed):
        while True:
            burn(0.001)
            own.append(0.001)
            yield "random"

    own = []
    for curve in enter(learn, cpu_seconds=0.2):
        assert curve.is_on_budget and len(curve.values) == 5 and curve.steps[-1] == 0
    assert 0.2 < sum(own) <= 2 * 0.21


def test_the_cpu_time_of_living_children_and_of_ended_ones_counts():
    code = "import time\nwhile time.process_time() < 0.15: pass\nprint(flush=True); input()"

    def learn(game, seed):
        subprocess.run([sys.executable, "-c", code], input=b"\n", stdout=subprocess.DEVNULL)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
            child.stdout.readline()
            try:
                yield from playing(game, seed)
            finally:
                child.communicate(b"\n")

    assert all(curve.cpu_seconds[-1] > 0.26 for curve in enter(learn, steps=10))


def branching(game, seed):
    for bot in playing(game, seed):
        pe.Positions([game.new_state()]).children()
        yield bot


def taught(game, seed):
    env = pyramid_training.make_vec_env(game, 1, opponents="heuristic", seat=1)
    while True:
        env.reset()
        yield "random"


class Peeking:
    def act(self, state):
        state.copy().apply(action := state.legal_actions()[0])
        return action


@pytest.mark.parametrize(
    ("learn", "track"),
    [
        (playing, "model-free"),
        (branching, "with-model"),
        (partial(playing, bot=Peeking()), "with-model"),
        (taught, "open"),
        (partial(playing, bot="expert:0"), "open"),
    ],
)
def test_a_function_is_on_the_track_of_what_it_used(learn, track, capsys):
    assert {curve.track for curve in enter(learn, steps=10, track="model-free")} == {track}
    assert (f"on the {track} track, and not" in capsys.readouterr().err) == (learn is not playing)


def test_a_run_past_its_budget_is_told_of_and_not_aggregated(capsys):
    curves = enter(partial(playing, envs=120), steps=100)
    assert "ended at 120% to 120%" in capsys.readouterr().err
    report = Report(curves)
    assert not report.comparison.entries and "is not aggregated" in " ".join(report.cautions())


def never_yielding(game, seed):
    for _ in playing(game, seed):
        pass
    yield


@pytest.mark.parametrize(
    ("learn", "cause"),
    [
        (lambda game, seed: "random", "must yield bots, but it gave 'random'"),
        (lambda game, seed: (bot for bot in ()), "ended before it yielded"),
        (lambda game, seed: ("random" for _ in iter(int, 1)), "50 times without a step"),
        (partial(playing, bot=None), "None is not a bot"),
        (never_yielding, "over twice its budget"),
        (7, "must be a function"),
    ],
)
def test_a_function_that_cannot_be_followed_is_refused(learn, cause, monkeypatch):
    monkeypatch.setattr(functions, "MOST_IDLE_YIELDS", 50)
    monkeypatch.setattr(functions, "PATIENCE", 0.1)
    with pytest.raises(ValueError, match=cause):
        enter(learn, steps=100)


SMALL = {"num_envs": 8, "device": "cpu"}
RATE = {"learning_rate": {"start": 1e-3, "end": 0}}
CONFIGS = {
    "ppo": {"opponents": "latest", "ppo": {"n_steps": 8} | RATE, "network": TINY["network"]},
    "sb3": {"opponents": "random", "sb3": {"class": "A2C", "n_steps": 8} | RATE},
    "td": {"td": {"n_steps": 8, "inputs": "observation", "net_arch": [8]} | RATE},
}


@pytest.mark.parametrize("algorithm", CONFIGS)
def test_a_config_ends_at_the_budget_with_its_schedules_spanning_it(algorithm):
    steps = 20_000 if algorithm == "td" else 6000  # its look-ahead makes a round cost more
    two, four = enter(SMALL | CONFIGS[algorithm] | {"algorithm": algorithm}, steps=steps)
    assert two.is_on_budget and four.is_on_budget
    run = Path("out/freeze_tag_4p/seed_0")
    assert four.values[-1] == pe.score(run, TASKS[7].game, 4).score
    log = read_progress(run / "progress.csv")
    assert load_config(run / "config.yaml").total_timesteps == log["time/total_timesteps"][-1]
    rates = [*logged(run, "train/learning_rate").values()]
    assert rates[-1] < 1e-4
    if algorithm != "sb3":  # which logs less often
        assert rates[0] > 9e-4
        played = sum(logged(run, "rollout/decisions").values())
        assert four.steps[-1] > 2 * played if algorithm == "td" else four.steps[-1] >= played


def test_a_rollout_or_an_update_that_would_pass_the_budget_is_cut_short():
    stock = {"algorithm": "sb3", "opponents": "random", "sb3": {"class": "PPO"}} | SMALL
    assert all(curve.is_on_budget for curve in enter(stock, steps=2000))
    stock["sb3"] |= {"n_steps": 8, "n_epochs": 1000, "batch_size": 8}
    out = pyramid_training.benchmark(stock, "cpu", cpu_seconds=0.6, seeds=1, games="freeze_tag")
    assert all(curve.spent < 1.5 for curve in read_curves(out / "summary.json"))


def test_the_command_takes_a_config_and_carries_on(command):
    given = "tiny.yaml", *SNOWMAN, "--steps", 8000
    assert command(*given, "--seeds", 1)[1] is None
    before = Path("out/snowman_4p/seed_0/scores.json").read_text()
    Path("out/snowman_2p/unfinished_seed_1").mkdir()
    shown, error = command(*given, "--seeds", 2)
    assert error is None and Path("out/snowman_4p/seed_0/scores.json").read_text() == before
    curves = read_curves(Path("out/summary.json"))
    assert [(c.options["num_players"], c.seed) for c in curves] == [(2, 0), (2, 1), (4, 0), (4, 1)]
    assert f"{(curves[2].values[-1] + curves[3].values[-1]) / 2:z.2f}" in shown
    assert not list(Path("out").glob("*/unfinished*"))
    assert "holds another benchmark" in command(*given, "--set", "shaping=2")[1]
    assert "steps was 8000" in command("tiny.yaml", *SNOWMAN)[1]
    Path("tiny.yaml").write_text(json.dumps(TINY | {"options": {}}))
    assert "has another config" in command(*given)[1]


def test_the_command_takes_a_function_and_refuses_it_once_edited(command):
    given = "idle.py:learn", *SNOWMAN, "--steps", 10, "--name", "Idle", "--track", "model-free"
    Path("idle.py").write_text(IDLE.replace("batch.reset()", "1 / 0"))
    error = command(*given, "--seeds", 1)[1]
    assert "snowman_2p/seed_0: ZeroDivisionError" in error and "idle.py, line 6)" in error
    for code, cause in ((IDLE, None), (IDLE.replace("10", "5"), "an edit of the function")):
        sys.modules.pop("idle", None), sys.modules.pop("imported_idle", None)
        Path("idle.py").write_text(code)
        shown, error = command(*given, "--seeds", 1)
        assert cause in error if cause else error is None and "Idle" in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tiny.yaml --set seed=1", "comes from --seeds"),
        ("tiny.yaml --set total_timesteps=9", "comes from --steps"),
        ("tiny.yaml --cpu-seconds nan", "must be above 0"),
        ("tiny.yaml --steps 0.5", "steps must be a whole number"),
        ("tiny.yaml --seeds 0", "seeds must be"),
        ("tiny.yaml --track model_free", "did you mean 'model-free'"),
        ("tiny.yaml --track model-free", "belongs on the open track"),
        ("tiny.yaml --games snowman freeze_tog", "did you mean 'freeze_tag'"),
        ("tiny.yaml snowman", "after --games"),
        ("tiny.yaml --set ppo.gama=1", "did you mean 'gamma'"),
        ("tiny.yaml --set opponents=pretrained", "at snowman_meltdown_4p"),
        ("tiny.yaml --games snowman --set options.play_on=true", "keeps the default options"),
        ("snowman_piggyback --games snowman", "keeps the default options"),
        ("{game}_missing", "no file snowman_meltdown_missing"),
        ("idle.py", "as in idle.py:learn"),
        ("idle.py:lean", "has no function lean"),
        ("absent.py:learn", "no such file"),
        ("idle.py:learn --set shaping=1", "this learner is a function"),
    ],
)
def test_a_mistake_is_refused_before_any_training(command, words, cause):
    assert cause in command(*words.split(), "--out", "out")[1]
    assert not Path("out").exists()


@pytest.mark.full
def test_workers_count_their_own_runs():
    curves = enter(playing, steps=1000, workers=2, games="snowman", seeds=2)
    assert [curve.steps[-1] for curve in curves] == [1000] * 4


@pytest.mark.full
def test_the_example_learner_learns(monkeypatch):
    monkeypatch.undo()
    learn = runpy.run_path(str(tool.CONFIGS / "pqn.py"))["learn"]
    bots, game = learn(pe.load("freeze_tag"), 0), pe.load("freeze_tag")
    bot = next(bots)
    for done in range(2000):
        bots.send(1 - done / 2000)
    assert pe.evaluate(bot, game, "random", 200).interval[0] > 0.8


def test_each_baseline_has_every_task_on_its_track_and_within_the_budget():
    curves = baselines.shipped_baselines()
    wanted = [
        (name, track, task.game, seed)
        for name, _, track in tool.METHODS.values()
        for task in TASKS
        for seed in {0, *(curve.seed for curve in curves if curve.method == name)}
    ]
    assert {(x.method, x.track, x.panel.game, x.seed) for x in curves} == {*wanted}
    assert all(x.budget == Budget(steps=STEPS) and x.is_on_budget for x in curves)


@pytest.mark.full
@pytest.mark.parametrize("algorithm", CONFIGS)
def test_a_config_ends_at_a_budget_of_cpu_time(algorithm):
    curves = enter(SMALL | CONFIGS[algorithm] | {"algorithm": algorithm}, cpu_seconds=1)
    print([curve.spent for curve in curves])
    assert all(curve.is_on_budget for curve in curves)


def test_the_baselines_are_written_from_the_runs_so_far(monkeypatch):
    Path("page.md").write_text("<!-- generated: baselines -->\n<!-- end -->")
    monkeypatch.setattr(baselines, "FILE", Path("baselines.json"))
    monkeypatch.setattr(tool, "PAGE", Path("page.md"))
    monkeypatch.setattr(tool, "FIGURE", Path("figure.png"))
    tool.collect(Path("runs"))
    assert not Path("baselines.json").exists()
    pyramid_training.benchmark(playing, "runs/pqn", name="P", steps=10, seeds=1, games="freeze_tag")
    tool.collect(Path("runs"))
    assert [curve.method for curve in baselines.shipped_baselines()] == ["P", "P"]
    assert "| P | open | one |" in Path("page.md").read_text() and Path("figure.png").exists()


def test_the_page_tells_of_the_baselines_that_ship_and_of_the_protocol():
    page = tool.PAGE.read_text(encoding="utf-8")
    assert tool.current_page() == page and f"{STEPS:,} steps" in page
    for task in TASKS:
        assert f"| {task.seats} | {task.games:,} | {task.zero:+.3f} | {task.one:+.3f} |" in page
