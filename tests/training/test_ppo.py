"""LeanPPO computes what sb3-contrib's MaskablePPO computes."""

import copy
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch.utils import _foreach_utils

import pyramid_envs as pe
from pyramid_envs.engine.truncation import last_views
from pyramid_training.config.keys import Network, Ppo
from pyramid_training.fact_policy import ScaledObservations
from pyramid_training.learners.hardware import cpu_settings
from pyramid_training.learners.ppo import LeanPPO
from pyramid_training.networks.actor_critic import get_weights, set_weights, shape_arguments
from tests.training.support import assert_sparse_is_dense, ppo_games

CASES = {
    "sparse observations": ("freeze_tag", Network(actor=[16, 8], critic=[8]), {}),
    "dense observations": ("snowball_fight", Network(actor=[16], critic=[16, 8]), {}),
    "several vectors": ("snowman_meltdown", Network(actor=[128, 70, 64], critic=[130, 64]), {}),
    "no hidden layer": ("freeze_tag", Network(actor=[], critic=[8]), {}),
    "other settings": (
        "martianopoly",
        Network(actor=[16], critic=[8], activation="tanh"),
        {"clip_range_vf": 0.05, "normalize_advantage": False, "ent_coef": 0.3, "vf_coef": 2},
    ),
    "early stop": ("freeze_tag", Network(actor=[16], critic=[8]), {"target_kl": 1e-4}),
}


def twins(game, network, **changes):
    """Our model after one rollout, and the library's with the same weights and rollout."""
    settings = {"n_steps": 8, "batch_size": 128, "n_epochs": 5, "learning_rate": 0.01}
    settings = Ppo(**{**settings, "clip_range": 0.05, **changes})
    env = ppo_games(pe.load(game, max_decisions=13), 16)
    env.reset()
    ours = LeanPPO(env, settings, network, seed=0)
    ours.policy.action_net.weight.data *= 100  # far from uniform
    ours.collect(Mock())
    theirs = MaskablePPO(
        "MlpPolicy",
        env,
        policy_kwargs=shape_arguments(network) | {"features_extractor_class": ScaledObservations},
        device="cpu",
        **settings.model_dump(),
    )
    theirs.set_logger(Logger(None, []))
    set_weights(theirs.policy, *get_weights(ours.policy))
    theirs.rollout_buffer = copy.deepcopy(ours.rollout_buffer)
    theirs.rollout_buffer.full = True
    return ours, theirs


@pytest.mark.parametrize(("game", "network", "changes"), CASES.values(), ids=CASES)
def test_an_update_agrees_with_sb3_contrib(game, network, changes):
    ours, theirs = twins(game, network, **changes)
    before = copy.deepcopy(ours.policy.state_dict())
    ours.train()
    theirs.train()
    for name, expected in theirs.policy.state_dict().items():
        assert not torch.equal(expected, before[name])
        torch.testing.assert_close(ours.policy.state_dict()[name], expected, atol=2e-4, rtol=0)
    for name in ("policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction"):
        logged = (model.logger.name_to_value[f"train/{name}"] for model in (ours, theirs))
        assert next(logged) == pytest.approx(next(logged), abs=1e-4)


@pytest.mark.parametrize(("game", "network", "changes"), CASES.values(), ids=CASES)
def test_a_rollout_holds_the_values_and_log_probabilities_of_sb3_contrib(game, network, changes):
    _, theirs = twins(game, network, **changes)
    steps = next(theirs.rollout_buffer.get())
    actions = steps.actions.long().flatten()
    values, log_probs, _ = theirs.policy.evaluate_actions(
        steps.observations, actions, steps.action_masks
    )
    torch.testing.assert_close(steps.old_values, values.flatten())
    torch.testing.assert_close(steps.old_log_prob, log_probs)


def test_actions_are_drawn_by_their_probabilities():
    ours, theirs = twins("freeze_tag", Network(actor=[16], critic=[8]))
    observation, mask = (array[:1] for array in ours.games.view)
    expected = theirs.policy.get_distribution(torch.tensor(observation), mask).distribution.probs
    lots = np.append(np.arange(2000) / 2000, np.nextafter(1, 0))
    actions, _, _ = ours.policy.act(observation.repeat(2001, 0), mask.repeat(2001, 0), lots)
    assert mask[0, actions].all()
    drawn = np.bincount(actions, minlength=mask.size) / len(lots)
    np.testing.assert_allclose(drawn, expected[0].detach(), atol=2e-3)


def test_truncation_bootstraps_from_the_learners_own_last_view():
    env = ppo_games(pe.load("freeze_tag", max_decisions=2), 8, seat=0)
    env.reset()
    twin = copy.deepcopy(env)
    model = LeanPPO(env, Ppo(n_steps=1, gamma=0.9), Network(actor=[8], critic=[8]), seed=0)
    assert model.collect(Mock()).truncated.all()

    twin.batch.step(twin.batch.rows, model.rollout_buffer.actions[0, :, 0].astype(np.int64))
    views = last_views(twin.batch.tables.positions, twin.batch.tables.skip_forced)[0][:, 0]
    values = model.policy.predict_values(torch.tensor(views)).flatten().detach().numpy()
    assert np.abs(values).min() > 0
    np.testing.assert_allclose(model.rollout_buffer.returns[0], 0.9 * values, atol=1e-6)


def test_advantages_stop_at_the_end_of_each_game():
    ours, _ = twins("freeze_tag", Network(actor=[8], critic=[8]), gamma=1, gae_lambda=1)
    buffer = ours.rollout_buffer
    steps, rows = np.nonzero(buffer.episode_starts[1:])
    assert len(steps) >= 16
    np.testing.assert_allclose(buffer.returns[steps, rows], buffer.rewards[steps, rows], atol=1e-5)


def test_divergence_is_reported_before_it_reaches_the_weights():
    ours, _ = twins("freeze_tag", Network(actor=[8], critic=[8]))
    ours.rollout_buffer.returns[0, 0] = np.inf
    with pytest.raises(ValueError, match="diverged"):
        ours.train()
    assert all(parameter.isfinite().all() for parameter in ours.policy.parameters())


def test_an_update_needs_no_foreach_kernels_which_mps_lacks(monkeypatch):
    assert not _foreach_utils._device_has_foreach_support(torch.device("mps"))
    for name in ("_device_has_foreach_support", "_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    ours, _ = twins("freeze_tag", Network(actor=[], critic=[8]))  # which torch updates
    before = ours.policy.value_net.bias.item()
    ours.train()
    assert ours.policy.value_net.bias.item() != before


def test_threads_share_out_a_minibatch_and_give_the_same_bits_each_time():
    network, weights = Network(actor=[70, 8], critic=[8]), []
    for threads in (1, 3, 3):
        model, _ = twins("freeze_tag", network, n_steps=50, batch_size=800, n_epochs=2)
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
    network = Network(actor=widths, critic=widths, activation=activation)
    policy = LeanPPO(ppo_games(game, 16), Ppo(), network, seed=0).policy
    shape = rows, game.observation_size
    seen = np.where(rng.random(shape) < 0.1, rng.integers(3, size=shape), 2)
    seen = (seen * (rng.random(shape[1]) < 0.5)).astype(np.int8)
    seen *= rows != 2  # every unit is then 0, where a tanh still has a slope
    masks = (rng.random((rows, game.num_actions)) < 0.2).astype(np.int8)
    assert_sparse_is_dense(policy, seen, masks.argmax(axis=1), masks)


@pytest.mark.parametrize(("game", "network", "changes"), CASES.values(), ids=CASES)
def test_an_optimiser_that_only_torch_has_takes_effect(game, network, changes):
    ours, theirs = twins(game, network, **changes)
    for model in (ours, theirs):
        model.policy.optimizer = torch.optim.SGD(model.policy.parameters(), momentum=0.5)
        model.train()
    torch.testing.assert_close(ours.policy.state_dict(), theirs.policy.state_dict())


def test_a_frozen_layer_stays_as_it_was():
    ours, _ = twins("freeze_tag", Network(actor=[8], critic=[8]))
    ours.policy.value_net.requires_grad_(False)
    before = copy.deepcopy(ours.policy.state_dict())
    ours.train()
    kept = [name for name, x in ours.policy.state_dict().items() if torch.equal(x, before[name])]
    assert kept == ["value_net.weight", "value_net.bias"]


def test_an_update_leaves_torchs_gradients_and_moments():
    ours, theirs = twins("freeze_tag", Network(actor=[70, 8], critic=[8]), n_epochs=2)
    ours.train()
    theirs.train()
    for own, expected in zip(ours.policy.parameters(), theirs.policy.parameters(), strict=True):
        torch.testing.assert_close(own.grad, expected.grad, atol=1e-4, rtol=0)
        states = ours.policy.optimizer.state[own], theirs.policy.optimizer.state[expected]
        torch.testing.assert_close(*states, atol=1e-5, rtol=0)


def trained():
    model, _ = twins("freeze_tag", Network(actor=[16, 8], critic=[8]))
    model.train()
    return model


@pytest.mark.parametrize(
    ("method", "advice"),
    [
        ("learn", "resume"),
        ("collect_rollouts", "resume"),
        ("set_env", "initial_policy"),
        ("set_random_seed", "`seed` in its config"),
    ],
)
def test_an_inherited_method_that_would_spoil_a_run_says_what_to_use(method, advice):
    with pytest.raises(ValueError, match=advice):
        getattr(trained(), method)(1)


def test_a_saved_model_goes_on_with_the_same_updates(tmp_path):
    ours = trained()
    ours.save(tmp_path / "model.zip")
    loaded = type(ours).load(tmp_path / "model.zip", device="cpu")
    loaded.set_logger(Logger(None, []))
    loaded.rollout_buffer = copy.deepcopy(ours.rollout_buffer)
    loaded.rollout_buffer.full = True
    ours.train(), loaded.train()
    vectors = (model.policy.parameters_to_vector() for model in (ours, loaded))
    np.testing.assert_allclose(*vectors, atol=2e-4)


def test_a_policy_saves_loads_and_takes_a_vector_as_other_policies_do(tmp_path):
    ours, twin = trained(), trained()
    ours.policy.save(tmp_path / "policy.pt")
    vector = type(ours.policy).load(tmp_path / "policy.pt").parameters_to_vector()
    twin.policy.load_from_vector(0 * vector)
    assert not twin.policy.action_net.weight.any()
    twin.policy.load_from_vector(vector)
    ours.train(), twin.train()
    np.testing.assert_equal(*(model.policy.parameters_to_vector() for model in (ours, twin)))
