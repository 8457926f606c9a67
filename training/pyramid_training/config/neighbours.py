"""What to tell someone who writes a config as RL Baselines3 Zoo or CleanRL would have it."""

import re

_RENAMED = {
    "game": "env env_id",
    "options": "env_kwargs",
    "algorithm": "algo",
    "total_timesteps": "n_timesteps timesteps",
    "num_envs": "n_envs",
    "threads": "num_threads",
    "initial_policy": "trained_agent",
    "checkpoint_every": "save_freq",
    "evaluation.every": "eval_freq",
    "evaluation.games": "eval_episodes n_eval_episodes",
    "network, or with `algorithm: sb3` a key under sb3": "policy policy_kwargs",
    "callbacks": "callback",
    "normalize": "normalize_kwargs",
    "network.actor": "pi",
    "network.critic": "vf",
    "network.actor and network.critic, or for TD td.net_arch": "net_arch",
    "network.activation": "activation_fn",
    "ppo.learning_rate": "lr anneal_lr",
    "ppo.n_steps": "num_steps",
    "ppo.batch_size": "minibatch_size num_minibatches",
    "ppo.n_epochs": "update_epochs",
    "ppo.clip_range": "clip_coef",
    "ppo.clip_range_vf": "clip_vloss",
    "ppo.normalize_advantage": "norm_adv",
}
_ABSENT = {
    "an observation holds the whole position": "frame_stack",
    "actions are discrete": "use_sde sde_sample_freq noise_type noise_std",
    "a config names no code; in Python, wrap make_vec_env(...)": "env_wrapper vec_env_wrapper",
    "every run logs to its own folder": "tensorboard_log monitor_kwargs verbose",
    "it is for DQN and its kind, under sb3 with `algorithm: sb3`": (
        "buffer_size learning_starts train_freq gradient_steps target_update_interval tau "
        "exploration_fraction exploration_initial_eps exploration_final_eps"
    ),
}
_ADVICE = {
    **{name: f"here that is {ours}" for ours, names in _RENAMED.items() for name in names.split()},
    **{name: f"leave it out: {why}" for why, names in _ABSENT.items() for name in names.split()},
}


def advice_on_key(name: str) -> str | None:
    if re.search(r"-v\d+$", name):
        return "a config is for one game: name it with `game:`, and put the other keys beside that"
    return _ADVICE.get(name.lower().replace("-", "_"))


def advice_on_value(value: object) -> str | None:
    if isinstance(value, str) and re.fullmatch(r"lin_[\d.eE+-]{1,20}", value):
        return f"for a falling schedule, write {{start: {value.removeprefix('lin_')}, end: 0}}"
    return None
