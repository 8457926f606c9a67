"""Small runs, and ways to compare them."""

import errno
import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import pyramid_envs as pe
from pyramid_envs.cli import main
from pyramid_training import FactPolicy, FastMaskablePPO, make_vec_env
from pyramid_training.runs.metrics import STEPS, read_progress
from pyramid_training.sb3.imitation import _TorchUpdate
from pyramid_training.sb3.mlp import ACTIVATIONS
from pyramid_training.sb3.sparse.update import SparseUpdate

ROLLOUT = 64

TINY = {
    "game": "freeze_tag",
    "options": {"max_decisions": 30},
    "total_timesteps": 6 * ROLLOUT,
    "num_envs": 8,
    "shaping": 0.5,
    "network": {"actor": [16], "critic": [8]},
    "ppo": {"n_steps": 8, "batch_size": 32, "n_epochs": 2},
    "self_play": {"pool_size": 2, "snapshot_every": ROLLOUT},
    "imitation": {"steps": 2 * ROLLOUT},
    "evaluation": {"every": 2 * ROLLOUT, "games": 4, "against": ["random"]},
    "checkpoint_every": ROLLOUT,
    "device": "cpu",
}


def fast_ppo(env, actor=(16,), critic=(8,), activation="relu", facts=False, **settings):
    """With the policy of `algorithm: ppo`, ready for `collect` and `train`."""
    env = make_vec_env(env, 16, seed=0) if isinstance(env, str | pe.Game) else env
    shape = {"net_arch": {"pi": actor, "vf": critic}, "activation_fn": ACTIVATIONS[activation]}
    shape |= {"game": env.game} if facts else {}
    model = FastMaskablePPO(
        FactPolicy, env, policy_kwargs=shape, seed=0, **{"n_steps": 8} | settings
    )
    model._setup_learn(10**6)
    return model


def collect(model):
    callback = model._init_callback(None)
    assert model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)


def weights(run, name="policy.safetensors"):
    return {key: array.tobytes() for key, array in safetensors.numpy.load_file(run / name).items()}


def logged(run, metric):
    progress = read_progress(run / "progress.csv")
    pairs = zip(progress[STEPS], progress[metric], strict=True)
    return {int(step): value for step, value in pairs if not math.isnan(value)}


def outcome(run):
    """All that a run produces, apart from its timings."""
    progress = read_progress(run / "progress.csv")
    timings = {"time/time_elapsed", "time/cpu_seconds", "time/fps", "time/update_share"}
    logged = {name: repr(values) for name, values in progress.items() if name not in timings}
    return weights(run), weights(run, "best.safetensors"), logged


def command(monkeypatch, *arguments):
    """Run `pyramid-envs train` in this process. Gives its exit code, or its error message."""
    monkeypatch.setattr("sys.argv", ["pyramid-envs", "train", *map(str, arguments)])
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code or 0


def hold_open(monkeypatch, name, after=0, until=math.inf):
    """As a spreadsheet does on Windows: between these counts of tries, a file cannot be changed."""
    tries, opening, replacing = itertools.count(), Path.open, Path.replace

    def check(path):
        if Path(path).match(name) and after <= next(tries) < until:
            raise PermissionError(errno.EACCES, "Permission denied")

    def open_unless_held(path, mode="r", *args, **kwargs):
        if mode not in ("r", "rb"):
            check(path)
        return opening(path, mode, *args, **kwargs)

    monkeypatch.setattr(Path, "open", open_unless_held)
    monkeypatch.setattr(Path, "replace", lambda old, new: check(new) or replacing(old, new))


def assert_sparse_is_dense(policy, observations, actions, masks):
    """In what they evaluate, which it gives, and in the gradients of a random loss."""
    slopes, results = np.random.default_rng(0).normal(size=(3, len(actions))).astype(np.float32), []
    policy.optimizer.param_groups[0]["lr"] = 0
    for update in (SparseUpdate(policy, math.inf, threads=1), _TorchUpdate(policy, math.inf)):
        evaluated = update.evaluate(observations, actions, masks)
        update.descend(slopes)
        update.finish()
        results.append([evaluated, *(each.grad.numpy().copy() for each in policy.parameters())])
    for ours, dense in zip(*results, strict=True):
        np.testing.assert_allclose(ours, dense, atol=1e-3, rtol=1e-3)
    return results[0][0]
