# TD from the observation, on the with-model track. Each position that it looks at is a step, so it
# plays few games at once: more of them then end within the budget.
algorithm: td
num_envs: 32
td: {inputs: observation, standing: false, n_steps: 16, n_epochs: 2, batch_size: 128}
