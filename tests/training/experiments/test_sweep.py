import json
import os
import signal
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import train
from pyramid_training.experiments.sweeps import panels
from pyramid_training.experiments.sweeps.gpus import own_gpu
from pyramid_training.experiments.sweeps.sweep_file import load_sweep
from pyramid_training.runs.metrics import read_progress
from tests.evaluation.support import finish, run_here, start, wait_for
from tests.parallel.ray_cluster import two_nodes
from tests.training.support import ROLLOUT, TINY, hold_open, outcome

GRID = "grid: {ppo.learning_rate: [1e-3, 1e-2]}"


@pytest.fixture
def sweep(tmp_path, monkeypatch, capsys):
    """Writes s.yaml, and runs it in this process."""
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(json.dumps(TINY))

    def run(*lines, out="out", config="config: tiny.yaml"):
        Path("s.yaml").write_text("\n".join([config, *lines]))
        return run_here(monkeypatch, capsys, "sweep", "s.yaml", "--workers", 1, "--out", out)

    return run


def test_the_example_is_a_valid_sweep():
    example = load_sweep(Path(__file__).parents[3] / "examples" / "sweep.yaml")
    points = [(s.config.ppo.learning_rate.start, s.config.shaping) for s in example.settings]
    assert points == [(3e-4, 0), (3e-4, 1), (2e-3, 0), (2e-3, 1)]


def test_a_config_is_looked_for_beside_the_sweep_file(tmp_path):
    (tmp_path / "base.yaml").write_text("game: Snowman")
    text = "config: base.yaml\r\nset:\r\ngrid:\r\n  network.actor: [[8], [8, 8]]\r\n"
    (tmp_path / "s.yaml").write_bytes(text.encode("utf-16"))
    assert [s.config.network.actor for s in load_sweep(tmp_path / "s.yaml").settings] == [
        [8],
        [8, 8],
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("seed: [1]", "did you mean 'seeds'"),
        ("seeds: 3", "must be a list"),
        ("seeds: [1, 1]", "twice"),
        ("grid: {seed: [1, 2]}", "under `seeds`"),
        ("grid: {shaping: []}", "must be a list"),
        ("grid: {shaping: [1, '1.0']}", "are the same"),
        ("grid: {ppo: {n_steps: [1]}}", "with dots"),
        ("grid: {ppo.n_step: [1]}", "did you mean 'n_steps'"),
        ("grid: {ppo.gamma: [0.9, 7]}", "less than or equal to 1, not 7"),
        ("grid: {opponents: [['os:getcwd']]}", "unknown bot"),
        (f"grid: {{shaping: {[*range(30)]}, num_envs: {[*range(30)]}}}", "limit is 1,000"),
        ("set: {evaluation.against: []}", "needs an opponent"),
    ],
)
def test_a_mistake_is_blamed_on_its_line_before_any_training(sweep, line, cause):
    _, error = sweep(line)
    assert "s.yaml" in error and "2" in error.split(": ")[1] and cause in error
    assert not Path("out").exists()


def test_a_sweep_trains_what_train_would_and_summarises_each_setting(sweep):
    shown, error = sweep(GRID, "seeds: [3, 4]", "set: {options.max_decisions: 400}")
    changes = {"seed": 4, "ppo.learning_rate": 1e-2, "options.max_decisions": 400}
    assert error is None
    assert outcome(Path("out/setting_2/seed_4")) == outcome(train(TINY, "one", changes, quiet=True))
    rows = json.loads(Path("out/summary.json").read_text())["results"]
    assert [row["ppo.learning_rate"] for row in rows] == [1e-3, 1e-2]
    for row in rows:
        logs = sorted(Path("out", row["setting"]).glob("*/progress.csv"))
        rates = [read_progress(log)["eval/random/win_rate"][-1] for log in logs]
        assert row["win_rates"] == rates
        assert (row["mean"], row["std"]) == pytest.approx((np.mean(rates), np.std(rates, ddof=1)))
        assert f"{row['mean']:.1%}" in shown
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert "holds another sweep" in sweep("grid: {shaping: [0, 1]}")[1]


def test_a_sweep_of_value_learning_trains_what_train_would(sweep):
    config = {"game": "freeze_tag", "algorithm": "td", "total_timesteps": 512, "num_envs": 16}
    config["evaluation"] = {"games": 4, "against": "random"}
    Path("tiny.yaml").write_text(json.dumps(config))
    assert sweep("grid: {td.td_lambda: [0.1, 0.9]}", "seeds: [3]")[1] is None
    alone = train(config, "one", {"seed": 3, "td.td_lambda": 0.9}, quiet=True)
    first, second, wanted = (
        load_policy(run).tensors["logit"].tolist()
        for run in ("out/setting_1/seed_3", "out/setting_2/seed_3", alone)
    )
    assert first != second == wanted


@pytest.mark.parametrize(
    ("configs", "labels"),
    [
        ("[snowman, {game: snowman, algorithm: td}]", ["snowman", "config 2"]),
        ("{ppo: snowman, 2024: snowman_td_2p}", ["ppo", "2024"]),
    ],
)
def test_several_configs_each_meet_the_whole_grid(tmp_path, configs, labels):
    text = f"configs: {configs}\nset: {{threads: 2}}\ngrid: {{num_envs: [8, 16]}}"
    (tmp_path / "s.yaml").write_text(text)
    settings = load_sweep(tmp_path / "s.yaml").settings
    assert [s.label for s in settings] == [f"{x}, num_envs={n}" for x in labels for n in (8, 16)]
    found = [(s.config.algorithm, s.config.num_envs, s.config.threads) for s in settings]
    assert found == [("ppo", 8, 2), ("ppo", 16, 2), ("td", 8, 2), ("td", 16, 2)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("seeds: [0]", "one of `config` and `configs`"),
        ("config: snowman\nconfigs: [snowman]", "not both"),
        ("configs: []", "must be a list of configs"),
        ("configs: snowman", "must be a list of configs"),
        ("configs: [snowman, 3]", "configs.1: must be a config file"),
        ("configs: {a: snowman, b: snowmen}", "configs.b: there is no file"),
        ("configs: {a: snowman, b: snowman}", "a and b are the same"),
        ("configs: [snowman, snowman_td_2p]\nset: {shaping: 1}", "for `algorithm: ppo`"),
    ],
)
def test_a_mistake_in_configs_is_named(sweep, lines, cause):
    assert cause in sweep(config=lines)[1]
    assert not Path("out").exists()


def test_the_picture_has_a_panel_for_each_game_and_a_line_for_each_config(sweep, monkeypatch):
    drawn, draw = [], panels._draw_band

    def note(axes, band, axis, look):
        drawn.append((axes, band.panel.game.name, band.method, look["color"], axis))
        draw(axes, band, axis, look)

    monkeypatch.setattr(panels, "_draw_band", note)
    td = {key: TINY[key] for key in ("game", "options", "num_envs", "evaluation")}
    configs = json.dumps({"ppo": "tiny.yaml", "td": td | {"algorithm": "td"}})
    lines = "grid: {game: [freeze_tag, snowman]}", "seeds: [0]", "set: {total_timesteps: 64}"
    assert sweep(*lines, config=f"configs: {configs}")[1] is None
    assert len(drawn) == 4 and len({(axes, game) for axes, game, *_ in drawn}) == 2
    assert len({line[2:] for line in drawn}) == 2 and drawn[0][-1] == "decisions"
    rows = json.loads(Path("out/summary.json").read_text())["results"]
    assert [row["config"] for row in rows] == ["ppo", "ppo", "td", "td"]


def test_a_failed_run_is_named_and_the_others_are_kept(sweep):
    sweep("seeds: [0]")
    Path("out/setting_1/seed_1").write_text("in the way")
    _, error = sweep("seeds: [1, 0]")
    summary = json.loads(Path("out/summary.json").read_text())
    assert "setting_1/seed_1" in error and "is a file" in error
    assert list(summary["failed"]) == ["setting_1/seed_1"]
    assert (summary["results"][0]["seeds"], summary["results"][0]["std"]) == ([0], None)


def worker_of(run):
    """The id of the process that holds this run's lock, once it has saved a checkpoint."""
    if any(run.glob("checkpoints/step_*[1-9]*.state")):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if any(fd.readlink() == run / ".lock" for fd in (process / "fd").iterdir()):
                    return int(process.name)
    return None


def check_that_a_lost_worker_changes_nothing(sweep, how, *where):
    sweep(GRID, "seeds: [0]", f"set: {{total_timesteps: {60 * ROLLOUT}}}", out="here")
    run = Path("there/setting_1/seed_0").resolve()
    process = start(Path.cwd(), "sweep", "s.yaml", "--out", "there", *where)
    os.kill(wait_for(partial(worker_of, run), process), how)
    finish(process)
    first, second = json.loads((run / "versions.json").read_text())["starts"]
    assert first["step"] == 0 < second["step"]
    for name in ("setting_1/seed_0", "setting_2/seed_0"):
        assert outcome(Path("there", name)) == outcome(Path("here", name))
    assert Path("there/summary.csv").read_text() == Path("here/summary.csv").read_text()


needs_proc = pytest.mark.skipif(
    not Path("/proc/self/fd").exists(), reason="finds a worker in /proc"
)


@needs_proc
@pytest.mark.full
@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM"])
def test_in_local_processes_a_run_whose_worker_dies_resumes_exactly(sweep, how):
    check_that_a_lost_worker_changes_nothing(sweep, getattr(signal, how), "--workers", 2)


@needs_proc
@pytest.mark.full
def test_on_two_ray_nodes_a_run_whose_worker_dies_resumes_exactly(sweep):
    with two_nodes() as (address, _):
        check_that_a_lost_worker_changes_nothing(sweep, signal.SIGKILL, "--ray", address)


def test_runs_at_once_take_turns_at_the_gpus(tmp_path, monkeypatch):
    in_use = []

    @contextmanager
    def device(index):
        in_use.append(index)
        yield
        in_use.remove(index)

    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("torch.cuda.device", device)
    with own_gpu("auto", tmp_path), own_gpu("cpu", tmp_path), own_gpu("cuda:0", tmp_path):
        for _ in range(2):  # the second takes the place that the first gave up
            with own_gpu("cuda", tmp_path):
                assert in_use == [0, 1]
        with own_gpu("auto", tmp_path), own_gpu("auto", tmp_path):
            assert in_use == [0, 1, 0]


def test_a_sweeps_run_trains_on_its_gpu(sweep, monkeypatch):
    chosen = []
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("torch.cuda.device", lambda index: chosen.append(index) or nullcontext())
    Path("out").mkdir()
    with own_gpu("auto", Path("out")):
        assert sweep("seeds: [0]", "set: {device: auto}")[1] is None
    assert chosen == [0, 1]


def test_a_run_whose_log_fell_behind_is_not_summarised_until_it_is_mended(sweep, monkeypatch):
    with monkeypatch.context() as patch:
        hold_open(patch, "progress.csv", after=3)
        assert "progress.csv could not be written" in sweep("seeds: [0]")[1]
    assert sweep("seeds: [0]")[1] is None
    assert json.loads(Path("out/summary.json").read_text())["results"][0]["steps"] == 6 * ROLLOUT
