"""FastMaskablePPO computes what sb3-contrib's MaskablePPO computes, on whichever path."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn
from torch.nn.modules import module as every_module
from torch.optim import optimizer as every_optimizer

import pyramid_envs as pe
from pyramid_envs.engine.truncation import last_views
from pyramid_training import BoardCnn, FastMaskablePPO, make_vec_env
from pyramid_training.compute.hardware import cpu_settings
from pyramid_training.sb3.sparse.update import SparseUpdate
from tests.training.support import assert_sparse_is_dense, collect, fast_ppo

CASES = {
    "sparse observations": ("freeze_tag", {"actor": [16, 8]}),
    "dense observations": ("snowball_fight", {"critic": [16, 8]}),
    "several vectors": ("snowman_meltdown", {"actor": [128, 70, 64], "critic": [130, 64]}),
    "action facts": ("martianopoly", {"facts": True}),
    "no hidden layer": ("freeze_tag", {"actor": []}),
    "other settings": (
        "martianopoly",
        {"activation": "tanh", "clip_range_vf": 0.05, "normalize_advantage": False, "vf_coef": 2},
    ),
    "early stop": ("freeze_tag", {"target_kl": 1e-4}),
    "uneven minibatches": ("freeze_tag", {"batch_size": 50, "n_epochs": 2}),
    "one minibatch": ("freeze_tag", {"batch_size": None}),
}


def with_twin(ours):
    """Our model after one rollout, and the library's with the same weights and rollout."""
    ours.policy.action_net.weight.data *= 100  # far from uniform
    collect(ours)
    theirs = object.__new__(MaskablePPO)
    vars(theirs).update(copy.deepcopy(vars(ours), {id(ours.env): ours.env}))
    return ours, theirs


def twins(game="freeze_tag", **changes):
    settings = {"batch_size": 128, "n_epochs": 5, "learning_rate": 0.01, "clip_range": 0.05}
    settings |= {"ent_coef": 0.3} | changes
    return with_twin(fast_ppo(pe.load(game, max_decisions=13), **settings))


def assert_same_update(ours, theirs):
    before = copy.deepcopy(ours.policy.state_dict())
    for model in (ours, theirs):
        np.random.seed(1)
        model.train()
    for name, expected in theirs.policy.state_dict().items():
        assert not torch.equal(expected, before[name])
        torch.testing.assert_close(ours.policy.state_dict()[name], expected, atol=2e-4, rtol=0)
    assert ours.logger.name_to_value == pytest.approx(theirs.logger.name_to_value, abs=2e-4)
    for name, expected in vars(theirs.rollout_buffer).items():
        assert np.array_equal(getattr(ours.rollout_buffer, name), expected), name


@pytest.fixture
def compiled_steps(monkeypatch):
    steps, descend = [], SparseUpdate.descend
    monkeypatch.setattr(SparseUpdate, "descend", lambda *given: steps.append(descend(*given)))
    return steps


@pytest.mark.parametrize(("game", "changes"), CASES.values(), ids=CASES)
def test_an_update_and_its_metrics_agree_with_sb3_contrib(game, changes, compiled_steps):
    assert_same_update(*twins(game, **changes))
    assert bool(compiled_steps) == (changes != {"actor": []})


def test_so_do_they_with_the_librarys_own_policy_and_defaults(compiled_steps):
    model = FastMaskablePPO(
        "MlpPolicy", make_vec_env("snowball_fight", 16, seed=0), n_steps=8, seed=0
    )
    model._setup_learn(1000)
    assert_same_update(*with_twin(model))
    assert len(compiled_steps) == 10 * 2


def assert_rollout_is_torchs(model):
    steps = next(copy.deepcopy(model.rollout_buffer).get())
    actions = steps.actions.long().flatten()
    with torch.no_grad():
        values, log_probs, _ = model.policy.evaluate_actions(
            steps.observations, actions, steps.action_masks
        )
    torch.testing.assert_close(steps.old_values, values.flatten())
    torch.testing.assert_close(steps.old_log_prob, log_probs)


@pytest.mark.parametrize(("game", "changes"), CASES.values(), ids=CASES)
def test_a_rollout_holds_the_values_and_log_probabilities_of_sb3_contrib(game, changes):
    assert_rollout_is_torchs(twins(game, **changes)[0])


def test_actions_are_drawn_by_their_probabilities(monkeypatch):
    ours, _ = twins()
    observation, mask = ours._last_obs[:1], ours.env.action_masks()[:1]
    expected = ours.policy.get_distribution(torch.tensor(observation), mask).distribution.probs
    monkeypatch.setattr(np.random, "random", lambda n: np.linspace(0, np.nextafter(1, 0), n))
    actions, _, _ = ours._act(observation.repeat(2001, 0), mask.repeat(2001, 0))
    assert mask[0, actions].all()
    drawn = np.bincount(actions, minlength=mask.size) / len(actions)
    np.testing.assert_allclose(drawn, expected[0].detach(), atol=2e-3)


def test_truncation_bootstraps_from_the_learners_own_last_view():
    env = make_vec_env("freeze_tag", 8, seat=0, seed=0, max_decisions=2)
    model = fast_ppo(env, n_steps=1, gamma=0.9)
    twin = copy.deepcopy(env.batch)
    collect(model)
    cut = twin.step(twin.rows, model.rollout_buffer.actions[0, :, 0].astype(np.int64)).truncated
    views = last_views(twin.seated.positions[cut], twin.seated.skip_forced)[0][:, 0]
    values = model.policy.predict_values(torch.tensor(views)).flatten().detach().numpy()
    assert len(values) >= 4 and np.abs(values).min() > 0
    np.testing.assert_allclose(model.rollout_buffer.returns[0, cut], 0.9 * values, atol=1e-6)


def test_advantages_stop_at_the_end_of_each_game():
    buffer = twins(gamma=1, gae_lambda=1, n_steps=12)[0].rollout_buffer
    steps, rows = np.nonzero(buffer.episode_starts[1:])
    assert len(steps) >= 16
    np.testing.assert_allclose(buffer.returns[steps, rows], buffer.rewards[steps, rows], atol=1e-5)


def test_divergence_is_reported_before_it_reaches_the_weights():
    ours, _ = twins()
    ours.rollout_buffer.returns[0, 0] = np.inf
    with pytest.raises(ValueError, match="diverged"):
        ours.train()
    assert all(parameter.isfinite().all() for parameter in ours.policy.parameters())


def test_threads_share_out_a_minibatch_and_give_the_same_bits_each_time():
    weights = []
    for threads in (1, 3, 3):
        model, _ = twins(actor=[70, 8], n_steps=50, batch_size=800, n_epochs=2)
        with cpu_settings(threads):
            model.train()
        weights.append(model.policy.parameters_to_vector())
    assert not np.array_equal(weights[0], weights[1])  # the sums were grouped differently
    np.testing.assert_allclose(weights[0], weights[1], atol=2e-4)
    np.testing.assert_equal(weights[1], weights[2])


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize(
    ("rows", "widths"), [(1, [1]), (2, [3, 3]), (65, [64, 63]), (300, [129, 130, 5])]
)
def test_the_sparse_layers_and_their_gradients_are_the_dense_ones(rows, widths, activation):
    game, rng = pe.load("snowball_fight"), np.random.default_rng(0)
    policy = fast_ppo(game, widths, widths, activation).policy
    shape = rows, game.observation_size
    seen = np.where(rng.random(shape) < 0.1, rng.integers(3, size=shape), 2)
    seen = (seen * (rng.random(shape[1]) < 0.5)).astype(np.int8)
    seen *= rows != 2  # every unit is then 0, where a tanh still has a slope
    masks = (rng.random((rows, game.num_actions)) < 0.2).astype(np.int8)
    assert_sparse_is_dense(policy, seen, masks.argmax(axis=1), masks)


def two_groups(policy):
    critic = [*policy.value_net.parameters()]
    others = [each for each in policy.parameters() if all(each is not x for x in critic)]
    return torch.optim.Adam([{"params": others}, {"params": critic}])


@pytest.mark.parametrize(
    "make", [two_groups, lambda policy: torch.optim.SGD(policy.parameters(), momentum=0.5)]
)
def test_an_optimiser_that_only_torch_has_takes_effect(make, compiled_steps):
    ours, theirs = twins()
    for model in (ours, theirs):
        model.policy.optimizer = make(model.policy)
    assert_same_update(ours, theirs)
    assert not compiled_steps


def test_every_parameter_group_is_clipped():
    ours, _ = twins(max_grad_norm=1e-4)
    ours.policy.optimizer = two_groups(ours.policy)
    ours.train()
    assert torch.cat([x.grad.flatten() for x in ours.policy.parameters()]).norm() < 1.001e-4


def replace_forward(policy, hook):
    forward = policy.value_net.forward
    policy.value_net.forward = lambda x: hook() or forward(x)


HOOKS = {
    "forward": lambda policy, hook: policy.value_net.register_forward_hook(hook),
    "before forward": lambda policy, hook: policy.action_net.register_forward_pre_hook(hook),
    "backward": lambda policy, hook: policy.value_net.register_full_backward_hook(hook),
    "before backward": lambda policy, hook: policy.value_net.register_full_backward_pre_hook(hook),
    "gradient": lambda policy, hook: policy.value_net.bias.register_hook(hook),
    "summed": lambda policy, hook: policy.value_net.bias.register_post_accumulate_grad_hook(hook),
    "step": lambda policy, hook: policy.optimizer.register_step_post_hook(hook),
    "before step": lambda policy, hook: policy.optimizer.register_step_pre_hook(hook),
    "any forward": lambda _, hook: every_module.register_module_forward_hook(hook),
    "before any forward": lambda _, hook: every_module.register_module_forward_pre_hook(hook),
    "any step": lambda _, hook: every_optimizer.register_optimizer_step_post_hook(hook),
    "before any step": lambda _, hook: every_optimizer.register_optimizer_step_pre_hook(hook),
    "a replaced method": replace_forward,
}


@pytest.mark.parametrize("register", HOOKS.values(), ids=HOOKS)
def test_a_hook_fires_as_often_as_under_the_library(register):
    counts = []
    for kind in (FastMaskablePPO, MaskablePPO):
        model, calls = (
            kind("MlpPolicy", make_vec_env("freeze_tag", 8, seed=0), n_steps=8, n_epochs=2),
            [],
        )
        handle = register(model.policy, lambda *_, calls=calls: calls.append(1))
        try:
            model.learn(64)
        finally:
            handle and handle.remove()
        counts.append(len(calls))
    assert counts[0] == counts[1] > 0


class Doubling(MaskableActorCriticPolicy):
    def extract_features(self, *given):
        return 2 * super().extract_features(*given)


class OwnBuffer(MaskableRolloutBuffer):
    pass


GAME = pe.load("freeze_tag")
CNN = {"features_extractor_class": BoardCnn, "features_extractor_kwargs": {"game": GAME}}
ONLY_TORCH = {
    "a subclass": {"policy": Doubling},
    "an extractor": {"policy_kwargs": CNN},
    "an activation": {"policy_kwargs": {"activation_fn": nn.GELU}},
    "weight decay": {"policy_kwargs": {"optimizer_kwargs": {"weight_decay": 0.1}}},
    "normalised observations": {"wrapper": VecNormalize},
}


def trained(kind, policy="MlpPolicy", wrapper=lambda env: env, **settings):
    env = wrapper(make_vec_env(GAME, 8, seed=0))
    return kind(policy, env, n_steps=8, n_epochs=2, seed=0, **settings).learn(128)


@pytest.mark.parametrize("settings", ONLY_TORCH.values(), ids=ONLY_TORCH)
def test_what_the_compiled_layers_cannot_do_is_left_to_torch(settings, compiled_steps):
    ours = trained(FastMaskablePPO, **settings)
    assert not ours.is_compiled and not compiled_steps
    if "optimizer_kwargs" not in settings.get("policy_kwargs", ()):  # play was compiled there
        theirs = trained(MaskablePPO, **settings)
        torch.testing.assert_close(ours.policy.state_dict(), theirs.policy.state_dict())


def test_a_buffer_of_ones_own_gives_the_minibatches(compiled_steps):
    assert trained(FastMaskablePPO, rollout_buffer_class=OwnBuffer).rollout_buffer.generator_ready
    assert not compiled_steps


OTHER_ENVS = {
    "stacked frames": (lambda: VecFrameStack(make_vec_env(GAME, 4), 2), True),
    "a Gymnasium env": (lambda: pe.single_seat(pe.env(GAME)), True),
    "no game": (lambda: ActionMasker(gymnasium.make("CartPole-v1"), lambda _: [True, True]), False),
}


@pytest.mark.parametrize(("make", "is_compiled"), OTHER_ENVS.values(), ids=OTHER_ENVS)
def test_it_takes_any_env(make, is_compiled):
    model = FastMaskablePPO("MlpPolicy", make(), n_steps=64, n_epochs=1, seed=0).learn(64)
    collect(model)
    assert_rollout_is_torchs(model)
    assert model.is_compiled == is_compiled


class Peeking(BaseCallback):
    def _on_step(self):
        kinds = {
            k: (type(x), getattr(x, "shape", 0)) for k, x in self.locals.items() if k != "self"
        }
        self.first = getattr(self, "first", kinds)
        return True


def test_callbacks_find_the_librarys_locals_and_buffer():
    found = []
    for kind in (FastMaskablePPO, MaskablePPO):
        model = kind("MlpPolicy", make_vec_env(GAME, 8), n_steps=8, n_epochs=1)
        model.learn(64, callback=(peeking := Peeking()))
        collect(model)
        buffer = vars(model.rollout_buffer)
        found.append(
            (
                peeking.first,
                {k: (x.shape, x.dtype) for k, x in buffer.items() if hasattr(x, "astype")},
            )
        )
    (ours, our_buffer), (theirs, their_buffer) = found
    assert theirs.items() <= ours.items() and our_buffer == their_buffer


def test_weights_that_a_callback_changes_are_played_from_the_next_step():
    def raise_values(given, _):
        seen.append(given["values"].mean().item())
        given["self"].policy.value_net.bias.data += 100
        return len(seen) < 3

    seen = []
    fast_ppo(GAME).learn(128, callback=raise_values)
    assert seen == pytest.approx([0, 100, 200], abs=5)


def test_a_frozen_layer_stays_as_it_was():
    ours, _ = twins()
    ours.policy.value_net.requires_grad_(False)
    before = copy.deepcopy(ours.policy.state_dict())
    ours.train()
    kept = [name for name, x in ours.policy.state_dict().items() if torch.equal(x, before[name])]
    assert kept == ["value_net.weight", "value_net.bias"]


def test_an_update_leaves_torchs_gradients_and_moments():
    ours, theirs = twins(actor=[70, 8], n_epochs=2)
    assert_same_update(ours, theirs)
    for own, expected in zip(ours.policy.parameters(), theirs.policy.parameters(), strict=True):
        torch.testing.assert_close(own.grad, expected.grad, atol=1e-4, rtol=0)
        states = ours.policy.optimizer.state[own], theirs.policy.optimizer.state[expected]
        torch.testing.assert_close(*states, atol=1e-5, rtol=0)


def test_a_seed_fixes_the_weights_and_either_class_loads_the_others_file(tmp_path):
    ours, again = trained(FastMaskablePPO), trained(FastMaskablePPO)
    torch.testing.assert_close(ours.policy.state_dict(), again.policy.state_dict(), atol=0, rtol=0)
    ours.save(tmp_path / "ours")
    MaskablePPO.load(tmp_path / "ours").save(tmp_path / "theirs")
    loaded = FastMaskablePPO.load(tmp_path / "theirs", make_vec_env(GAME, 8))
    seen, masks = ours._last_obs, ours.env.action_masks()
    played = [x.predict(seen, action_masks=masks, deterministic=True)[0] for x in (ours, loaded)]
    np.testing.assert_equal(*played)
    assert loaded.learn(64, reset_num_timesteps=False).num_timesteps == 192 and loaded.is_compiled
