"""Our games for stable-baselines3: the VecEnv, callbacks, a fast PPO and policy files."""
