# Two-player Snowman Meltdown. The network copies the heuristic, and then learns to beat it.
game: snowman_meltdown
total_timesteps: 7e6
num_envs: 1024
opponents: {heuristic: 0.9, latest: 0.1}
shaping: 1
network: {actor: [192, 96], critic: [192, 64], action_facts: true}
imitation: {steps: 3e5, smoothing: 0.05}
ppo:
  learning_rate: {start: 1.2e-3, end: 2e-5}
  n_steps: 16
  batch_size: 2048
  n_epochs: 2
  gae_lambda: 0.6
  ent_coef: {start: 0.02, end: 0.003}
checkpoint_every: 1e6
evaluation: {every: 5e5, games: 1000}
policy_dtype: float16
