"""`algorithm: sb3`: each algorithm gets all that a run has."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

import pyramid_envs as pe
import pyramid_training as pt
from pyramid_envs.io.checksummed import read_tensors, write_tensors
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import HEADER_KEY, load_policy
from pyramid_envs.parallel import registrations
from pyramid_envs.user_code import registry
from tests.training.support import logged, outcome

pytestmark = pytest.mark.usefixtures("no_pictures")

GAME = pe.load("freeze_tag", max_decisions=30)
ROUND = 128
SMALL = {"policy_kwargs": {"net_arch": [8]}}
PPOS = SMALL | {"n_steps": 8, "batch_size": 32, "n_epochs": 1}
REPLAYING = {"buffer_size": 1e3, "learning_starts": 16, "target_update_interval": 64}
EXACT = {
    "MaskablePPO": PPOS | {"learning_rate": {"start": 1e-2, "end": 0}},
    "FastMaskablePPO": PPOS,
    "PPO": PPOS | {"normalize": True, "ent_coef": {"start": 0.1, "end": 0}},
    "A2C": SMALL | {"n_steps": 4},
    "TRPO": SMALL | {"n_steps": 8, "batch_size": 32, "n_critic_updates": 1},
}
INEXACT = {
    "DQN": SMALL | REPLAYING,
    "QRDQN": REPLAYING | {"policy_kwargs": {"net_arch": [8], "n_quantiles": 3}},
    "RecurrentPPO": PPOS | {"policy_kwargs": {"net_arch": [8], "lstm_hidden_size": 8}},
    "ARS": SMALL | {"n_delta": 1, "zero_policy": False, "alive_bonus_offset": 1},
}


@pytest.fixture(autouse=True)
def short_rounds_and_no_names_left(monkeypatch):
    monkeypatch.setattr("pyramid_training.runs.sb3_learner.SB3_ROUND", ROUND)
    monkeypatch.setattr(registrations, "_shared", dict(registrations._shared))
    before = {kind: dict(entries) for kind, entries in registry._entries.items()}
    yield
    for kind, entries in registry._entries.items():
        entries.clear(), entries.update(before.get(kind, {}))


def config(name, **changes):
    return {
        "game": "freeze_tag",
        "options": {"max_decisions": 30},
        "algorithm": "sb3",
        "sb3": {"class": name, **(EXACT | INEXACT).get(name, PPOS)},
        "total_timesteps": 4 * ROUND,
        "shaping": 0.5,
        "opponents": {"random": {"start": 1, "end": 0}, "latest": 1, "past": 1},
        "self_play": {"pool_size": 2, "snapshot_every": ROUND},
        "evaluation": {"every": 2 * ROUND, "games": 2, "against": ["random"]},
        "checkpoint_every": ROUND,
    } | changes


def until(steps):
    return lambda given, _: given["self"].num_timesteps < steps


class Keeping(BaseCallback):
    def _on_training_start(self):
        self.first = self.model.policy.parameters_to_vector()

    def _on_step(self):
        return True


def moves(player, against="random"):
    """A digest of some games."""
    result = pe.evaluate(player, GAME, against, games=6, deterministic=False)
    return result.mean_length, result.mean_return, first_choices(player)


def first_choices(player):
    bot, state, rng = pe.make_bot(player, GAME), GAME.new_state(), np.random.default_rng(0)
    chosen = []
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(rng)
        else:
            chosen.append(bot.act(state))
            state.apply(chosen[-1])
    return chosen


@pytest.mark.parametrize("name", EXACT | INEXACT)
def test_it_learns_by_self_play_resumes_and_plays_from_its_file(name, tmp_path):
    whole = pt.train(config(name), tmp_path / "whole", quiet=True, callback=(kept := Keeping()))
    assert type(kept.model).__name__ == name
    assert not np.array_equal(kept.model.policy.parameters_to_vector(), kept.first)
    assert max(logged(whole, "rollout/pool_size").values()) >= 1
    assert len(logged(whole, "eval/random/win_rate")) >= 2 and logged(whole, "rollout/games")
    assert moves(whole) == moves(kept.model)
    assert type(kept.model).load(whole / "model.zip").num_timesteps == kept.model.num_timesteps

    cut = pt.train(config(name), tmp_path / "cut", quiet=True, callback=until(ROUND + 8))
    assert not (cut / "policy.safetensors").exists()
    pt.resume(cut, quiet=True)
    if name in EXACT:
        assert outcome(cut) == outcome(whole)
    else:
        assert max(logged(cut, "eval/random/win_rate")) >= 4 * ROUND
        again = pt.train(config(name), tmp_path / "again", quiet=True)
        assert outcome(again) == outcome(whole)


def test_a_run_leaves_the_global_generators_as_they_were(tmp_path):
    def generators():
        return random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()

    before = generators()
    pt.train(config("DQN"), tmp_path, quiet=True)
    assert generators() == before


def test_schedules_span_the_run(tmp_path):
    run = pt.train(
        config("PPO"), tmp_path, {"sb3.learning_rate": {"start": 0.4, "end": 0}}, quiet=True
    )
    assert [*logged(run, "train/learning_rate").values()] == pytest.approx([0.3, 0.2, 0.1, 0])
    assert [*logged(run, "train/ent_coef").values()] == pytest.approx([0.075, 0.05, 0.025, 0])


def test_a_resumed_dqn_refills_its_buffer_before_it_learns(tmp_path):
    pt.train(config("DQN"), tmp_path, {"sb3.learning_starts": 100}, quiet=True, callback=until(250))
    pt.resume(tmp_path, quiet=True, callback=(kept := Keeping()))
    assert kept.model.learning_starts == 2 * ROUND + 100
    assert logged(tmp_path, "train/n_updates") == {128: 1, 256: 5, 384: 6, 512: 10}


def test_normalisation_is_saved_for_the_library_too(tmp_path):
    run = pt.train(config("PPO"), tmp_path, quiet=True)
    env = VecNormalize.load(run / "vecnormalize.pkl", pt.make_vec_env(GAME, 8))
    assert first_choices(PPO.load(run / "model.zip", env)) == first_choices(run)


@pytest.mark.parametrize("name", ["PPO", "DQN", "MaskablePPO", "ARS"])
def test_a_run_starts_from_anothers_policy(name, tmp_path):
    first = pt.train(config(name), tmp_path / "first", quiet=True)
    pt.train(
        config(name, initial_policy=first),
        tmp_path / "b",
        quiet=True,
        callback=(kept := Stopping()),
    )
    assert kept.choices == first_choices(first)
    with pytest.raises(ValueError, match="initial_policy: "):
        pt.train(config("QRDQN", initial_policy=first), tmp_path / "misfit", quiet=True)


class Stopping(BaseCallback):
    def _on_training_start(self):
        self.choices = first_choices(self.model)

    def _on_step(self):
        return False


class Narrow(BaseFeaturesExtractor):
    def __init__(self, observation_space, game, width=4, activation_fn=nn.ReLU):
        super().__init__(observation_space, width)
        self.layers = nn.Sequential(nn.Linear(game.observation_size, width), activation_fn())

    def forward(self, observations):
        return self.layers(observations)


class Counted(MaskablePPO):
    def __init__(self, *args, bonus: int = 0, **kwargs):
        self.bonus, self.updates = bonus, 0
        super().__init__(*args, **kwargs)

    def train(self):
        self.updates += 1
        self.logger.record("own/updates", self.updates + self.bonus)
        super().train()


class Noting(BaseCallback):
    def __init__(self, game, value):
        super().__init__()
        self.value = value * game.num_players

    def _on_step(self):
        self.logger.record("own/note", self.value)
        return True


class FromHistory:
    """Its moves depend on the game's history, and on nothing else."""

    def __init__(self, game):
        self.game = game

    def act(self, state):
        return state.legal_actions()[len(state.history) % len(state.legal_actions())]


def register():
    pt.register_network("narrow", Narrow)
    pt.register_algorithm("counted", Counted)
    pt.register_callback("noting", Noting)
    pe.register_bot("from_history", FromHistory)


OWN = config("counted", callbacks=[{"noting": {"value": 3}}], opponents=["from_history", "past"])
OWN["sb3"] |= {
    "bonus": 1e2,
    "policy_kwargs": {
        "optimizer_class": "AdamW",
        "activation_fn": "nn.GELU",
        "features_extractor_class": "narrow",
        "features_extractor_kwargs": {"width": 6, "activation_fn": "Tanh"},
    },
}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("activation_fn", "ELU"),
        ("features_extractor_class", "other"),
        ("features_extractor_kwargs", {"width": 6, "activation_fn": "ReLU"}),
    ],
)
def test_an_initial_policy_must_compute_what_the_new_one_does(key, value, tmp_path):
    register()
    pt.register_network("other", type("Other", (Narrow,), {}))
    short = {"total_timesteps": 8, "evaluation.against": []}
    first = pt.train(OWN, tmp_path / "first", short, quiet=True)
    short["initial_policy"] = first
    with pytest.raises(ValueError, match=f"initial_policy: its {key} is"):
        pt.train(OWN, tmp_path / "run", short | {f"sb3.policy_kwargs.{key}": value}, quiet=True)
    harmless = {"sb3.policy_kwargs.optimizer_class": "SGD", "sb3.policy_kwargs.ortho_init": False}
    assert (pt.train(OWN, tmp_path / "run", short | harmless, quiet=True) / "model.zip").exists()


def test_dqn_may_train_after_each_episode_of_one_env(tmp_path):
    changes = {"num_envs": 1, "sb3.train_freq": [1, "episode"], "total_timesteps": ROUND}
    assert logged(pt.train(config("DQN"), tmp_path, changes, quiet=True), "train/loss")


def test_registered_parts_take_effect_and_resume_exactly(tmp_path):
    register()
    whole = pt.train(OWN, tmp_path / "whole", quiet=True, callback=(kept := Keeping()))
    policy = kept.model.policy
    assert (type(policy.optimizer), policy.activation_fn) == (torch.optim.AdamW, nn.GELU)
    assert policy.features_dim == 6 and type(policy.features_extractor.layers[1]) is nn.Tanh
    assert [*logged(whole, "own/updates").values()] == [102, 104, 106, 108]
    assert {*logged(whole, "own/note").values()} == {6} and logged(
        whole, "rollout/return/from_history"
    )
    assert moves(whole, "from_history") == moves(kept.model, FromHistory(GAME))
    cut = pt.train(OWN, tmp_path / "cut", quiet=True, callback=until(ROUND + 8))
    assert outcome(pt.resume(cut, quiet=True)) == outcome(whole)


def test_a_policy_needs_its_network_registered_and_unedited(tmp_path):
    register()
    run = pt.train(OWN, tmp_path, quiet=True, callback=until(8))
    pt.register_network(
        "narrow", type("Narrow", (Narrow,), {"forward": lambda self, x: -self.layers(x)})
    )
    with pytest.raises(ValueError, match="before an edit of the network narrow"):
        pe.make_bot(run / "best.safetensors", GAME)
    with pytest.raises(ValueError, match="before a change of the network narrow"):
        pt.resume(run)
    del registry._entries["network"]["narrow"]
    with pytest.raises(ValueError, match=r"unknown features extractor 'narrow'.*--import"):
        pe.make_bot(run / "best.safetensors", GAME)


@pytest.mark.parametrize("algorithm", ["ppo", "td"])
def test_callbacks_and_bots_are_named_for_every_algorithm(algorithm, tmp_path):
    register()
    keys = {"game": "freeze_tag", "options": {"max_decisions": 30}, "algorithm": algorithm}
    keys |= {"num_envs": 4, "total_timesteps": 256, "callbacks": {"noting": {"value": 1}}}
    keys |= {"evaluation": {"against": "from_history", "games": 2}}
    keys |= {"imitation": {"bot": "from_history", "steps": 128}} if algorithm == "ppo" else {}
    run = pt.train(keys, tmp_path, quiet=True)
    assert {*logged(run, "own/note").values()} == {2} and logged(run, "eval/from_history/win_rate")


def test_a_registered_bot_plays_in_workers(tmp_path):
    register()
    alone, shared = (
        pe.tournament(["from_history", "random"], GAME, games=20, workers=n) for n in (1, 2)
    )
    assert str(alone) == str(shared)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("sb3: {gamma: 1}", "line 3: sb3.class: this key is required"),
        ("sb3: {class: DQM}", r"line 3: sb3.class: unknown algorithm 'DQM' .did you mean 'DQN'"),
        ("sb3: {class: SAC}", "line 3: sb3.class: SAC takes continuous actions"),
        ("sb3: {class: os.system}", "line 3: sb3.class: unknown algorithm.*register_algorithm"),
        ("sb3:\n  class: DQN\n  gama: 1", "line 5: sb3.gama: .*did you mean 'gamma'"),
        ("sb3:\n  class: DQN\n  gamma: 2", "line 5: sb3.gamma: must be less than or equal to 1"),
        ("sb3:\n  class: PPO\n  n_steps: 0", "line 5: sb3.n_steps: must be greater"),
        ("sb3:\n  class: PPO\n  n_envs: 4", "line 5: sb3.n_envs: .*here that is num_envs"),
        ("sb3:\n  class: PPO\n  seed: 4", "line 5: sb3.seed: .*`seed` at the top"),
        ("sb3:\n  class: PPO\n  learning_rate: lin_1e-3", "line 5: .*write {start: 1e-3, end: 0}"),
        ("sb3:\n  class: PPO\n  clip_range: {start: 1}", "line 5: sb3.clip_range: end: this key"),
        ("sb3:\n  class: PPO\n  gamma: {start: 1, end: 0}", "line 5: sb3.gamma: must be a valid"),
        ("sb3:\n  class: DQN\n  buffer_size: 100.000", "line 5: sb3.buffer_size: "),
        ("sb3:\n  class: PPO\n  policy: MlpLstmPolicy", "line 5: sb3.policy: unknown policy"),
        ("sb3:\n  class: PPO\n  policy_kwargs: dict(net_arch=[4])", "line 5: .*never evaluated"),
        ("sb3:\n  class: PPO\n  policy_kwargs:\n    netarch: [4]", "line 6: .*mean 'net_arch'"),
        ("sb3:\n  class: PPO\n  policy_kwargs:\n    net_arch: [1e9]", "line 6: .*8192"),
        (
            "sb3:\n  class: A2C\n  policy_kwargs:\n    activation_fn: Rulu",
            "line 6: .*unknown activation",
        ),
        ("sb3:\n  class: PPO\n  use_sde: true", "line 3: sb3: PPO cannot be made so .*gSDE"),
        ("sb3: {class: DQN, train_freq: [1, episode]}", "line 3: sb3: .*needs `num_envs: 1`"),
        ("sb3: {class: A2C, policy_kwargs: {optimizer_class: LBFGS}}", "line 3: sb3: .*closure"),
        ("sb3: {class: DQN, policy_kwargs: {optimizer_class: SparseAdam}}", "line 3: sb3: .*dense"),
        ("sb3: {class: PPO}\nppo: {n_steps: 4}", "line 4: ppo: this key is for `algorithm: ppo`"),
        ("sb3: {class: PPO}\ncallbacks: [nothing]", "line 4: .*'nothing' is not registered"),
        ("sb3: {class: PPO}\ncallbacks: [noting]", "line 4: .*noting needs `value`"),
        ("sb3: {class: PPO}\ncallbacks:\n- noting: {valu: 1}", "line 5: .*mean 'value'"),
        ("sb3: {class: PPO}\nnormalize: {obs: true}", "line 4: normalize.obs: unknown key"),
        ("sb3: {class: PPO}\nopponents: {latest: {start: 0, end: 1}}", "line 4: .*from the start"),
        ("sb3: {class: PPO}\nopponents: {latest: {start: 1, stop: 1}}", "line 4: .*start, end"),
    ],
)
def test_a_mistake_names_its_line_before_any_folder_is_made(lines, complaint, tmp_path):
    register()
    (tmp_path / "c.yaml").write_text(f"game: freeze_tag\nalgorithm: sb3\n{lines}\n")
    with pytest.raises(ValueError, match=complaint):
        pt.train(tmp_path / "c.yaml", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_config_in_python_may_hold_classes():
    register()
    keys = {
        "class": Counted,
        "policy_kwargs": {"features_extractor_class": Narrow, "net_arch": (4,)},
    }
    assert pt.load_config(config("PPO", sb3=keys)).sb3 == {
        "class": "counted",
        "policy_kwargs": {"features_extractor_class": "narrow", "net_arch": [4]},
    }


def test_a_class_of_ones_own_never_passes_for_ours_of_the_same_name(tmp_path):
    own = {"features_extractor_class": type("BoardCnn", (Narrow,), {})}
    with pytest.raises(ValueError, match="unknown features extractor"):
        pt.load_config(config("PPO"), {"sb3.policy_kwargs": own})
    own["features_extractor_kwargs"] = {"game": GAME}
    with pytest.raises(ValueError, match="register yours"):
        pt.save_policy(
            PPO("MlpPolicy", pt.make_vec_env(GAME, 1), policy_kwargs=own), tmp_path / "p"
        )


def test_a_plain_policy_is_saved_for_the_base_install(tmp_path):
    env = pt.VecShaping(pt.make_vec_env(GAME, 4, on_illegal="random"), 0.5)
    model = PPO("MlpPolicy", VecNormalize(env, norm_obs=False), n_steps=16, seed=0).learn(64)
    pt.save_policy(model, file := tmp_path / "plain.safetensors")
    assert isinstance(saved := load_policy(file), Policy) and saved.shaping == 0.5
    assert moves(file) == moves(model)
    code = f"import sys, pyramid_envs as pe; pe.make_bot({str(file)!r}, 'freeze_tag')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_saving_replaces_only_a_policy(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    model = MaskablePPO("MlpPolicy", pt.make_vec_env(GAME, 2), policy_kwargs={"net_arch": [4]})
    for save in (lambda path: pt.save_policy(model, path), pt.TD("MlpPolicy", GAME).save_policy):
        with pytest.raises(ValueError, match="is not a policy file"):
            save(notes)
        save(tmp_path / "policy.safetensors")
    assert notes.read_text() == "mine"
    assert not isinstance(load_policy(tmp_path / "policy.safetensors"), Policy)  # but TD's


def test_saving_refuses_what_could_not_play(tmp_path):
    model = DQN("MlpPolicy", pt.make_vec_env(GAME, 4), buffer_size=8)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="say which game"):
        pt.save_policy(DQN.load(tmp_path / "model"), tmp_path / "p.safetensors")
    with pytest.raises(ValueError, match="observations of shape"):
        pt.save_policy(PPO("MlpPolicy", VecFrameStack(model.env, 2)), tmp_path / "p.safetensors")
    pt.save_policy(DQN.load(tmp_path / "model"), tmp_path / "p.safetensors", GAME)
    with pytest.raises(ValueError, match="cannot guide a search"):
        pe.Search(GAME, tmp_path / "p.safetensors")
    with safetensors.safe_open(tmp_path / "p.safetensors", "np") as stored:
        recipe = json.loads(stored.metadata()[HEADER_KEY])["sb3"]
    assert recipe == {"policy": "DQNPolicy", "policy_kwargs": {}}


@pytest.mark.parametrize(
    ("recipe", "complaint"),
    [
        ({"policy": "os.system", "policy_kwargs": {}}, "unknown policy"),
        ({"policy": "DQNPolicy", "policy_kwargs": {"net_arch": [10**9]}}, "8192"),
        ({"policy": "DQNPolicy", "policy_kwargs": {"net_arch": [3]}}, "has shape"),
        ({"policy": "DQNPolicy"}, "lacks 'policy_kwargs'"),
    ],
)
def test_a_file_that_does_not_fit_its_recipe_is_refused(recipe, complaint, tmp_path):
    pt.save_policy(
        DQN("MlpPolicy", pt.make_vec_env(GAME, 4), buffer_size=8), file := tmp_path / "p"
    )
    header, tensors = read_tensors(file, HEADER_KEY)
    write_tensors(file, HEADER_KEY, json.dumps(json.loads(header) | {"sb3": recipe}), tensors)
    with pytest.raises(ValueError, match=complaint):
        pe.make_bot(file, GAME)


def test_a_recurrent_policy_remembers_each_seats_game_however_it_is_asked():
    model = RecurrentPPO(
        "MlpLstmPolicy", pt.make_vec_env(GAME, 1), policy_kwargs={"lstm_hidden_size": 8}, seed=0
    )
    following, state, rng = pe.make_bot(model, GAME), GAME.new_state(), np.random.default_rng(0)
    memories = {}
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(rng)
            continue
        seat, fresh = state.current_player, pe.make_bot(model, GAME)
        action = following.act(state)
        if len(state.legal_actions()) > 1:
            _, memories[seat] = model.predict(state.observation(), memories.get(seat))
            assert fresh.act(state) == action
            for bot in (following, fresh):
                np.testing.assert_allclose(bot._seats[seat].memory, memories[seat], atol=1e-6)
        state.apply(action)
    assert len(memories) == 2
