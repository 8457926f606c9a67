# Two-player Martianopoly. The network copies the heuristic first. The dice make returns noisy,
# so PPO then uses large batches and leans on its critic.
game: martianopoly
total_timesteps: 8e6
num_envs: 2048
opponents: heuristic
shaping: 1
network: {actor: [256, 128], critic: [128, 64]}
imitation: {steps: 1.5e6}
ppo:
  learning_rate: {start: 7e-4, end: 2e-5}
  n_steps: 16
  batch_size: 4096
  n_epochs: 2
  gamma: 1
  gae_lambda: 0.5
  ent_coef: {start: 0.01, end: 0.001}
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 4000, against: [heuristic]}
policy_dtype: float16
