# Four-player Martianopoly: a short run, from scratch, against the heuristic and itself.
game: martianopoly
options: {num_players: 4}
total_timesteps: 8e5
num_envs: 1024
opponents: {heuristic: 0.7, latest: 0.3}
shaping: 1
cancel_luck: true
network: {actor: [256, 128], critic: [256, 128], action_facts: true}
ppo:
  n_steps: 16
  batch_size: 1024
  gamma: 1
  gae_lambda: 0.7
checkpoint_every: 5e5
evaluation: {every: 2e5, games: 200}
