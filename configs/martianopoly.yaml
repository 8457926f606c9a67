# Two-player Martianopoly. The network copies the heuristic first. The dice make returns noisy,
# so PPO then cancels their luck and leans on its critic.
game: martianopoly
total_timesteps: 8e6
num_envs: 2048
opponents: heuristic
shaping: 1
cancel_luck: true
network: {actor: [192, 96], critic: [192, 64], action_facts: true}
imitation: {steps: 8e5, smoothing: 0.05}
ppo:
  learning_rate: {start: 1e-3, end: 2e-5}
  n_steps: 16
  batch_size: 4096
  n_epochs: 2
  gamma: 1
  gae_lambda: 0.6
  ent_coef: {start: 0.02, end: 0.002}
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 4000, against: [heuristic]}
policy_dtype: float16
