# Two-player Snowman, piggyback. Luck drowns what a move is worth, so the network first copies the
# solver's bot, and PPO then takes small steps.
game: snowman
options: {variant: piggyback}
total_timesteps: 1e6
num_envs: 1024
opponents: heuristic
shaping: 1
network: {actor: [256, 128], critic: [128, 64]}
imitation: {bot: optimal, steps: 7e5, smoothing: 0, learning_rate: {start: 3e-3, end: 1e-4}}
ppo:
  learning_rate: {start: 1e-4, end: 1e-5}
  n_steps: 16
  batch_size: 1024
  ent_coef: 0
checkpoint_every: 5e5
evaluation: {every: 2e5, games: 2000}
policy_dtype: float16
