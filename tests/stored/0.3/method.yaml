algorithm: td
total_timesteps: 32
num_envs: 8
td: {n_steps: 4, inputs: observation, net_arch: [4]}
