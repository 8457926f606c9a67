"""A run calls stable-baselines3's callbacks, which change nothing unless they stop it."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CheckpointCallback,
    StopTrainingOnMaxEpisodes,
)
from stable_baselines3.common.logger import KVWriter, Logger

from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import EvaluateAgainst, SelfPlay, make_vec_env, resume, train
from pyramid_training.runs.metrics import read_progress
from tests.training.support import ROLLOUT, TINY, logged, outcome, weights

pytestmark = pytest.mark.usefixtures("no_pictures")


class Diary(BaseCallback):
    def __init__(self, stop_at=None):
        super().__init__()
        self.stop_at, self.events = stop_at, []

    def _on_training_start(self):
        self.events.append("start")

    def _on_rollout_start(self):
        self.events.append("(")

    def _on_step(self):
        self.events.append(self.num_timesteps)
        return self.num_timesteps != self.stop_at

    def _on_rollout_end(self):
        self.events.append(")")

    def _on_training_end(self):
        self.events.append("end")


def test_events_come_in_the_librarys_order_and_change_nothing(finished, tmp_path):
    ours, theirs = Diary(), Diary()
    assert outcome(train(TINY, tmp_path, quiet=True, callback=ours)) == outcome(finished)
    library = MaskablePPO("MlpPolicy", make_vec_env("snowman", 8), n_steps=8, n_epochs=1)
    library.learn(6 * ROLLOUT, callback=theirs)
    assert ours.events == theirs.events


@pytest.mark.parametrize("step", [8, 2 * ROLLOUT, 3 * ROLLOUT + 16])
def test_a_callback_stops_the_run_and_it_resumes_exactly(step, finished, tmp_path, capsys):
    first, second, saved = Diary(stop_at=step), Diary(), step + -step % ROLLOUT
    assert train(TINY, tmp_path, {"checkpoint_every": 1e6}, callback=first) == tmp_path
    assert first.events[-3:] == [step, ")", "end"]
    assert f"Saved at step {saved}. Carry on with" in capsys.readouterr().err
    assert not (tmp_path / "policy.safetensors").exists()
    assert outcome(resume(tmp_path, quiet=True, callback=second)) == outcome(finished)
    assert second.events[:3] == ["start", "(", saved + 8]


def test_a_callback_reads_the_steps_locals(tmp_path):
    games = []

    def note(given, _):
        assert given["new_obs"].shape[0] == len(given["actions"]) == len(given["rewards"]) == 8
        assert list(given["self"].ep_info_buffer) == games
        games.extend(given["infos"][row]["episode"] for row in np.flatnonzero(given["dones"]))
        return True

    run = train(TINY, tmp_path, quiet=True, callback=[note, StopTrainingOnMaxEpisodes(1)])
    assert len(games) >= 8 and max(logged(run, "time/fps")) < 6 * ROLLOUT


def test_the_librarys_callbacks_work_and_what_they_log_is_kept(finished, tmp_path):
    def odd_records(given, _):
        given["self"].logger.record("note", "no number")
        given["self"].logger.record("=mine", np.float32(0.5))
        return given["self"].num_timesteps < 5 * ROLLOUT

    env = make_vec_env("freeze_tag", 4, seed=0, max_decisions=30)
    callbacks = [
        CheckpointCallback(24, tmp_path / "models"),
        MaskableEvalCallback(env, n_eval_episodes=4, eval_freq=16, verbose=0),
        EvaluateAgainst("heuristic", every=3 * ROLLOUT, games=2),
        odd_records,
    ]
    run = resume(train(TINY, tmp_path / "run", quiet=True, callback=callbacks), quiet=True)
    assert weights(run) == weights(finished)
    assert list(logged(run, "eval/mean_reward")) == [128, 256]
    assert list(logged(run, "eval/heuristic/win_rate")) == [192]
    assert list(logged(run, "'=mine").values()) == [0.5] * 5

    saved = MaskablePPO.load(tmp_path / "models/rl_model_192_steps.zip")
    before_its_update = load_policy(run / "checkpoints/step_000000000128.safetensors")
    assert np.array_equal(saved.policy.action_net.bias.detach(), before_its_update.actor[-1][1])


@pytest.mark.parametrize("callback", ["progress", Diary, [Diary(), 3]])
def test_what_is_no_callback_is_refused_and_leaves_the_folder_free(callback, tmp_path):
    with pytest.raises(ValueError, match="callback must be"):
        train(TINY, tmp_path, callback=callback)
    assert not (tmp_path / "config.yaml").exists()


def test_a_run_has_self_play_of_its_own(tmp_path):
    with pytest.raises(ValueError, match="are set in its config"):
        train(TINY, tmp_path, quiet=True, callback=SelfPlay())


class Rows(KVWriter):
    def __init__(self):
        self.rows = {}

    def write(self, key_values, key_excluded, step=0):
        self.rows.setdefault(step, {}).update(key_values)

    def of(self, metric):
        return {step: row[metric] for step, row in self.rows.items() if metric in row}


class AtTheStart(BaseCallback):
    def __init__(self, act):
        super().__init__()
        self.act = act

    def _on_training_start(self):
        self.act(self.model)

    def _on_step(self):
        return True


TINY_TD = {"game": "freeze_tag", "algorithm": "td", "num_envs": 8, "total_timesteps": 128}
TINY_TD |= {"evaluation": TINY["evaluation"], "options": TINY["options"]}
WAYS = {
    "a writer": lambda rows: {"logger": rows},
    "a logger": lambda rows: {"logger": Logger(None, [rows])},
    "set by a callback": lambda rows: {
        "callback": AtTheStart(lambda model: model.set_logger(Logger(None, [rows])))
    },
    "added by a callback": lambda rows: {
        "callback": AtTheStart(lambda model: model.logger.output_formats.append(rows))
    },
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("config", [TINY, TINY_TD], ids=["ppo", "td"])
def test_a_users_logger_gets_every_metric_of_the_csv(config, way, tmp_path):
    rows = Rows()
    run = train(config, tmp_path, quiet=True, **way(rows))
    assert all(logged(run, name) for name in ("train/loss", "rollout/games", "eval/random/low"))
    for metric in read_progress(run / "progress.csv"):
        given = {step: x for step, x in rows.of(metric).items() if not np.isnan(x)}
        assert given == pytest.approx(logged(run, metric), rel=1e-5), metric


def test_a_logger_follows_a_resume_and_gets_what_is_no_number(finished, tmp_path):
    def note(given, _):
        given["self"].logger.record("note", "no number")
        return True

    rows = Rows()
    logger = Logger(None, [rows])
    train(TINY, tmp_path, quiet=True, callback=Diary(stop_at=2 * ROLLOUT))
    assert outcome(resume(tmp_path, quiet=True, callback=note, logger=logger)) == outcome(finished)
    assert rows.of("note") == {n * ROLLOUT: "no number" for n in (3, 4, 5, 6)}
    assert logger.output_formats == [rows]


def test_what_is_no_logger_is_refused_and_leaves_the_folder_free(tmp_path):
    with pytest.raises(ValueError, match="logger must be"):
        train(TINY, tmp_path, logger="csv")
    assert not (tmp_path / "config.yaml").exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("batch_size", 16),
        ("n_epochs", 1),
        ("ent_coef", 0.5),
        ("clip_range", lambda _: 1e-4),
        ("clip_range_vf", 1e-4),
        ("lr_schedule", lambda _: 0.05),
    ],
)
def test_a_setting_that_a_callback_changes_takes_effect(name, value, finished, tmp_path):
    change = AtTheStart(lambda model: setattr(model, name, value))
    assert weights(train(TINY, tmp_path, quiet=True, callback=change)) != weights(finished)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_a_schedule_that_leaves_its_range_stops_the_run_before_any_harm(value, tmp_path):
    change = AtTheStart(lambda model: setattr(model, "lr_schedule", lambda _: value))
    with pytest.raises(ValueError, match="a schedule must give"):
        train(TINY, tmp_path, quiet=True, callback=change)
    assert np.isfinite(change.model.policy.parameters_to_vector()).all()
