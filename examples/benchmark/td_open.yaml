# TD with the crafted inputs and the standing, on the open track.
algorithm: td
num_envs: 32
td: {learning_rate: {start: 3e-3, end: 5e-5}, n_steps: 16, n_epochs: 2, batch_size: 128, gamma: 0.999}
