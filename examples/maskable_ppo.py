"""Plain MaskablePPO learns Freeze Tag against the random bot. It needs no wrapper."""

from sb3_contrib import MaskablePPO

import pyramid_envs as pe
from pyramid_training import make_vec_env

env = make_vec_env("freeze_tag", num_envs=256, opponents="random", seed=0)
model = MaskablePPO(
    "MlpPolicy", env, learning_rate=2e-3, n_steps=32, batch_size=1024, n_epochs=3, seed=0
)
model.learn(100_000)
print(pe.evaluate(model, "freeze_tag", against="random", games=200))
