# Four-player Snowball Fight!: a short run that copies the heuristic, and then plays it and itself.
game: snowball_fight
options: {num_players: 4}
total_timesteps: 8e5
num_envs: 1024
opponents: {heuristic: 0.7, latest: 0.3}
shaping: 5
network: {actor: [256, 128], critic: [256, 128]}
imitation: {steps: 4e5}
ppo:
  learning_rate: {start: 3e-4, end: 2e-5}
  n_steps: 16
  batch_size: 1024
  gamma: 0.98
  gae_lambda: 0.7
checkpoint_every: 5e5
evaluation: {every: 4e5, games: 200}
