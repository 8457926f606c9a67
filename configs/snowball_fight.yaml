# Two-player Snowball Fight! Games last thousands of decisions, so the network starts by copying
# the heuristic, and learns from shaping long before it sees an ending.
game: snowball_fight
total_timesteps: 5e6
num_envs: 512
opponents: {heuristic: 0.9, random: 0.1}
shaping: 5
network: {actor: [256, 256], critic: [256, 128]}
imitation: {steps: 6e5}
ppo:
  learning_rate: {start: 1e-3, end: 5e-5}
  n_steps: 64
  batch_size: 1024
  n_epochs: 2
  gamma: 0.98
  gae_lambda: 0.8
  ent_coef: {start: 0.01, end: 0.001}
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 100}
policy_dtype: float16
