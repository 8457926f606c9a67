"""Three seats play Snowman Meltdown at random, through PettingZoo's usual loop."""

import pyramid_envs as pe

env = pe.env("snowman_meltdown", num_players=3)
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} leaves with {reward:+}")
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(observation["action_mask"]))
print(env.unwrapped.game_state)
