# MaskablePPO by self-play, on the model-free track. It has action facts where a game has them.
num_envs: 128
opponents: latest
network: {actor: [128, 64], critic: [128, 64]}
ppo:
  learning_rate: {start: 3e-3, end: 1e-4}
  batch_size: 256
  n_epochs: 2
  gae_lambda: 0.85
