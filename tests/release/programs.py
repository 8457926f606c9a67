"""Seeded programs that a user might write, with the public API alone.

Each gives plain data. `write_pins.py` stored what release 0.1 gave, and the tests ask again.
Add programs under new names, and never change what one of these does.
"""

import csv
import dataclasses
import hashlib
import json
import math
import random
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

import pyramid_envs as pe
import pyramid_training

STORED = Path(__file__).parents[1] / "stored" / "0.1"
MOST_SEATS = {
    "freeze_tag": 4,
    "martianopoly": 4,
    "snowball_fight": 8,
    "snowman": 4,
    "snowman_meltdown": 4,
}
OTHER_OPTIONS = {
    "martianopoly": {"num_players": 3, "nests": [4, 4, 3, 3, 2, 2, 1, 1]},
    "snowman": {
        "num_players": 3,
        "variant": "piggyback",
        "circuit_length": 16,
        "suns": [2, 5, 10, 13],
        "play_on": True,
    },
    "snowman_meltdown": {"num_players": 3, "suits": ["arms", "suns", "crowns"]},
}
MOVES_NAMED = 60  # of each game; the rest are in a digest
GRID = 10_080  # small fractions fall on its points, far from where rounding could go either way


class Trace:
    """A digest of each named stream of values. It ignores their type, and rounding errors."""

    def __init__(self):
        self.streams = defaultdict(hashlib.sha256)

    def add(self, **values):
        for name, value in values.items():
            array = np.asarray(value)
            if array.dtype.kind == "U":
                content = "\n".join(array.ravel()).encode()
            else:
                content = np.rint(array.astype(float) * GRID).astype("<i8").tobytes()
            self.streams[name].update(repr(array.shape).encode() + content)

    def digests(self):
        return {name: stream.hexdigest()[:12] for name, stream in self.streams.items()}


class OwnBot:
    """A user's bot, which notes the seeds that it is given."""

    def __init__(self):
        self.seeds, self.rng = [], random.Random(0)

    def reset(self, seed):
        self.seeds.append(int(seed))
        self.rng = random.Random(int(seed))

    def act(self, state):
        return pick(self.rng, state.legal_actions())


def pick(rng, items):
    """Uses only `random()`, whose stream Python promises to keep."""
    return items[int(rng.random() * len(items))]


def pick_actions(rng, masks):
    return np.array([pick(rng, np.flatnonzero(mask)) if mask.any() else 0 for mask in masks])


def roll(rng, state):
    while state.current_player == pe.CHANCE:
        state.play(pick(rng, sorted(state.chance_outcomes())))


def every_view(state):
    return [state.observation(seat) for seat in range(state.game.num_players)]


def summary(state):
    trace = Trace()
    trace.add(all_moves=list(state.history), views=every_view(state))
    return {
        "moves": ", ".join(state.history[:MOVES_NAMED]),
        "length": len(state.history),
        "returns": state.returns(),
        "over": state.is_over,
        "truncated": state.is_truncated,
        **trace.digests(),
    }


def whole_game(game):
    """Every position of one game, from the first chance move to after the end."""
    state, trace = game.new_state(), Trace()
    rng, dice, bot = random.Random(1), np.random.default_rng(2), pe.make_bot("heuristic", game, 3)
    while True:
        outcomes = dict(sorted(state.chance_outcomes().items()))
        trace.add(
            observations=every_view(state),
            players=-2 if state.is_over else state.current_player,
            paid=state.returns(),
            actions=state.legal_actions(),
            names=[*state.legal_moves(), *outcomes],
            chances=list(outcomes.values()),
        )
        if state.is_over:
            return state, trace
        if outcomes:
            state.sample_chance(dice)
        elif state.current_player == 0 or rng.random() < 0.3:
            state.apply(bot.act(state))
        else:
            state.apply(pick(rng, state.legal_actions()))


def states(game):
    state, trace = whole_game(game)
    parts = game.unflatten(np.arange(game.observation_size))
    for name in sorted(parts):
        trace.add(part_names=name, parts=parts[name])
    return summary(state) | trace.digests() | {"sizes": [game.num_actions, game.observation_size]}


def aec(game, **settings):
    env, trace, rng, games = pe.env(game, **settings), Trace(), random.Random(4), []
    for seed in (5, None):
        env.reset(seed=seed)
        for agent in env.agent_iter(250):
            seen, reward, terminated, truncated, _ = env.last()
            views = [env.observe(other) for other in env.agents]
            trace.add(
                agents=[agent, *env.agents],
                observations=[view["observation"] for view in views],
                masks=[view["action_mask"] for view in views],
                rewards=reward,
                ends=[terminated, truncated],
            )
            done = terminated or truncated
            env.step(None if done else pick(rng, np.flatnonzero(seen["action_mask"])))
        games.append(summary(env.unwrapped.game_state))
    return {"games": games, **trace.digests()}


def env_id(game):
    return f"pyramid/{game.name}-v0"


def single(game, **settings):
    env = gymnasium.make(env_id(game), **game.options, **settings)
    trace, rng, games = Trace(), random.Random(6), []
    for seed in (7, None, None):
        observation, info = env.reset(seed=seed)
        trace.add(observations=observation, masks=info["action_mask"], seats=info["seat"])
        for _ in range(60):
            action = pick(rng, np.flatnonzero(info["action_mask"]))
            observation, reward, terminated, truncated, info = env.step(action)
            trace.add(observations=observation, masks=info["action_mask"], seats=info["seat"])
            trace.add(rewards=reward, ends=[terminated, truncated])
            if terminated or truncated:
                break
        games.append(summary(env.unwrapped.game_state))
    return {"games": games, **trace.digests()}


def vector(game, steps=120, **settings):
    envs = gymnasium.make_vec(env_id(game), 4, **game.options, **settings)
    trace, rng, ends = Trace(), random.Random(8), np.zeros(2, int)
    observations, info = envs.reset(seed=9)
    trace.add(observations=observations, masks=info["action_mask"], seats=info["seat"])
    for _ in range(steps):
        actions = pick_actions(rng, envs.action_masks())
        observations, rewards, terminated, truncated, info = envs.step(actions)
        trace.add(observations=observations, masks=info["action_mask"], seats=info["seat"])
        trace.add(rewards=rewards, ends=[terminated, truncated])
        ends += terminated.sum(), truncated.sum()
        if settings.get("autoreset_mode") == AutoresetMode.SAME_STEP:
            for row in np.flatnonzero(terminated | truncated):
                trace.add(
                    final_observations=info["final_obs"][row],
                    final_seats=info["final_info"]["seat"][row],
                    final_masks=info["final_info"]["action_mask"][row],
                )
    return {"terminated and truncated": ends, "dtype": observations.dtype.name, **trace.digests()}


def batch(game, steps=250, **settings):
    env = pe.batch_env(game, 4, seed=10, **settings)
    trace, ends = Trace(), np.zeros(2, int)
    step = env.reset()
    for number in range(steps):
        trace.add(observations=step.observation, masks=step.action_mask, seats=step.current_player)
        if number == steps - 10:
            env.reset(seed=11)
        actions = env.random_actions()
        step = env.step(actions)
        trace.add(actions=actions, rewards=step.rewards, done=step.done)
        trace.add(ends=[step.terminated, step.truncated])
        ends += step.terminated.sum(), step.truncated.sum()
        for row in sorted(step.final_observations):
            trace.add(final_rows=row, final_observations=step.final_observations[row])
    dtype = step.observation.dtype.name
    return {"terminated and truncated": ends, "dtype": dtype, **trace.digests()}


def sb3_vector(game, steps=120, **settings):
    env = pyramid_training.make_vec_env(game, 4, seed=12, **settings)
    trace, rng, episodes = Trace(), random.Random(13), []
    trace.add(observations=env.reset())
    for _ in range(steps):
        masks = env.action_masks()
        observations, rewards, dones, infos = env.step(pick_actions(rng, masks))
        trace.add(observations=observations, masks=masks, rewards=rewards, dones=dones)
        for info in (infos[row] for row in np.flatnonzero(dones)):
            episode = [info["episode"]["r"], info["episode"]["l"], info["TimeLimit.truncated"]]
            trace.add(final_observations=info["terminal_observation"], episodes=episode)
            episodes.append(episode)
    return {"games": len(episodes), "first": episodes[:3], **trace.digests()}


def playouts(game):
    result = pe.random_playouts(game, 6, seed=14)
    return {"returns": result.returns, "moves": result.moves, "decisions": result.decisions}


def self_play(game, bot, decisions=400, **settings):
    """One bot takes every seat, and is asked for forced decisions too."""
    player, state, rng = pe.make_bot(bot, game, 15, **settings), game.new_state(), random.Random(16)
    for _ in range(decisions):
        roll(rng, state)
        if state.is_over:
            break
        state.apply(player.act(state))
    return summary(state)


def mid_game_choices(game, bot):
    """What the bot would do in a few positions of a random game."""
    player, state, rng = pe.make_bot(bot, game, 17), game.new_state(), random.Random(18)
    choices, unforced = [], 0
    while len(choices) < 5:
        roll(rng, state)
        if state.is_over:
            state = game.new_state()
            continue
        if len(actions := state.legal_actions()) > 1:
            unforced += 1
            if unforced > 8 and unforced % 3 == 0:
                choices.append(state.action_name(player.act(state)))
        state.apply(pick(rng, actions))
    return choices


def evaluation(game, bot, against, games=8, **settings):
    result = pe.evaluate(bot, game, against, games=games, seed=19, **settings)
    fields = as_plain(result)
    return {name: value for name, value in fields.items() if name not in ("player", "against")}


def against_own_bot(game, program, **settings):
    bot = OwnBot()
    return program(game, opponents=bot, **settings) | {"seeds": bot.seeds}


def own_bot_evaluated(game):
    bot = OwnBot()
    return evaluation(game, bot, "heuristic", games=4) | {"seeds": bot.seeds}


def as_plain(value):
    """As JSON would give it back."""
    if dataclasses.is_dataclass(value):
        return as_plain(dataclasses.asdict(value))
    if isinstance(value, dict):
        return {key: as_plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    return value


def differences(now, pinned, where="result"):
    """Where `now` departs from a pin. Its mappings may have gained keys."""
    if isinstance(pinned, dict) and isinstance(now, dict):
        found = [f"{where} has lost {key!r}" for key in pinned if key not in now]
        for key in (key for key in pinned if key in now):
            found += differences(now[key], pinned[key], f"{where}[{key!r}]")
        return found
    if isinstance(pinned, list) and isinstance(now, list) and len(now) == len(pinned):
        pairs = enumerate(zip(now, pinned, strict=True))
        return [line for i, pair in pairs for line in differences(*pair, f"{where}[{i}]")]
    if isinstance(pinned, float) and isinstance(now, float | int):
        same = math.isclose(now, pinned, rel_tol=1e-6, abs_tol=1e-6)
    else:
        same = now == pinned
    return [] if same else [f"{where} was {pinned!r}, and is now {now!r}"]


def programs_for(name):
    """Yields a label, the game's options, and a program to call with that game."""
    same_step = {"autoreset_mode": AutoresetMode.SAME_STEP}
    mixed = {"opponents": {"random": 2, "heuristic": 1, "mcts:4": 1}}
    skipping = {"skip_forced": True}
    two, three, most = ({"num_players": seats} for seats in (2, 3, MOST_SEATS[name]))
    limit = {"max_decisions": 90 if name == "snowman" else 25}  # its first moves are all forced
    cut = three | limit

    boards = {"2 seats": two, "3 seats": three, "most seats": most}
    if name in OTHER_OPTIONS:
        boards["other options"] = OTHER_OPTIONS[name]
    if name == "snowman":
        boards["piggyback"] = {"variant": "piggyback"}
    for board, options in boards.items():
        yield f"random, {board}", options, partial(self_play, bot="random")
        yield f"heuristic, {board}", options, partial(self_play, bot="heuristic")
        yield f"mcts:30, {board}", options, partial(self_play, bot="mcts:30", decisions=150)
        yield f"mcts, {board}", options, partial(mid_game_choices, bot="mcts")
        match = partial(evaluation, bot="heuristic", against="random")
        yield f"evaluate, {board}", options, match
    for board, options in (boards | {"truncated": cut}).items():
        yield f"states, {board}", options, states
        yield f"random_playouts, {board}", options, playouts
        yield f"batch_env, {board}", options, batch
        yield f"make_vec, {board}", options, vector

    for board, options, settings in [
        ("2 seats", two, {}),
        ("most seats, skip_forced", most, skipping),
        ("truncated", cut, {}),
        ("truncated, skip_forced", cut, skipping),
    ]:
        yield f"aec, {board}", options, partial(aec, **settings)
        yield f"make, {board}", options, partial(single, **settings)
        yield f"make_vec same step, {board}", options, partial(vector, **same_step, **settings)
        yield f"make_vec_env, {board}", options, partial(sb3_vector, skip_forced=bool(settings))
        if settings:
            yield f"make_vec, {board}", options, partial(vector, **settings)
            yield f"batch_env, {board}", options, partial(batch, **settings)

    yield "aec, end_together", most, partial(aec, end_together=True)
    yield "batch_env, threads", two, partial(batch, threads=2, dtype=np.float32)
    for label, program in {"make": single, "make_vec": vector, "make_vec_env": sb3_vector}.items():
        short = {} if program is single else {"steps": 25}
        yield f"{label}, mixed opponents", cut, partial(program, **mixed, **short)
        yield f"{label}, fixed seat", cut, partial(program, seat=1, opponents="random", **short)
        yield f"{label}, own bot", cut, partial(against_own_bot, program=program, **short)
        sampling = partial(program, opponents="pretrained", **short)
        yield f"{label}, pretrained opponents", limit, sampling
    yield "evaluate, own bot", cut, own_bot_evaluated
    searching = partial(evaluation, bot="mcts:10", against="heuristic", games=6)
    yield "evaluate, mcts:10", three | {"max_decisions": 120}, searching

    for variant in ("basic", "piggyback") if name == "snowman" else ("",):
        rules, tag = ({"variant": variant}, f", {variant}") if variant else ({}, "")
        for label, settings in {"": {}, " sampling": {"deterministic": False}}.items():
            play = partial(self_play, bot="pretrained", decisions=150, **settings)
            yield f"pretrained{label}{tag}", rules, play
            match = partial(evaluation, bot="pretrained", against="heuristic", games=4, **settings)
            yield f"evaluate, pretrained{label}{tag}", rules | {"max_decisions": 200}, match
        if variant:
            small = rules | {"circuit_length": 8}
            larger = rules | {"circuit_length": 12}
            yield f"optimal{tag}", small, partial(self_play, bot="optimal")
            yield f"optimal, 12 squares{tag}", larger, partial(self_play, bot="optimal")
            yield f"make_vec, optimal opponents{tag}", small, partial(vector, opponents="optimal")
            solved = partial(evaluation, bot="heuristic", against="optimal", games=40, solve=True)
            yield f"evaluate, solved{tag}", small, solved


PROGRAMS = {
    name: {label: (options, program) for label, options, program in programs_for(name)}
    for name in MOST_SEATS
}


def run_program(name, label):
    options, program = PROGRAMS[name][label]
    return as_plain(program(pe.load(name, **options)))


def read_record(path):
    state = pe.load_record(path)
    game = {"game": state.game.name, "version": state.game.version, "options": state.game.options}
    return as_plain(game | summary(state) | {"legal moves": state.legal_moves()})


def play_policy(path, name, options):
    game = pe.load(name, **options)
    return as_plain(
        {
            "likeliest": self_play(game, str(path), 80),
            "sampling": self_play(game, str(path), 80, deterministic=False),
        }
    )


def game_facts(run):
    """The columns of progress.csv that follow from the games, and from no clock or loss."""
    with (run / "progress.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    names = [n for n in rows[0] if n.startswith(("rollout/", "eval/", "time/total_timesteps"))]
    return {name: [float(row[name]) if row[name] else None for row in rows] for name in names}


def model_predictions(path):
    """What a stored model.zip for two-player Freeze Tag makes of one random game."""
    from sb3_contrib import MaskablePPO

    model, state = MaskablePPO.load(path, device="cpu"), pe.load("freeze_tag").new_state()
    rng, observations, masks = random.Random(20), [], []
    for _ in range(30):
        roll(rng, state)
        observations.append(state.observation())
        masks.append(state.action_mask().astype(bool))
        state.apply(pick(rng, state.legal_actions()))
    observations, masks = np.array(observations), np.array(masks)
    actions, _ = model.predict(observations, action_masks=masks, deterministic=True)
    inputs, _ = model.policy.obs_to_tensor(observations)
    chances = model.policy.get_distribution(inputs, masks).distribution.probs.detach().numpy()
    values = model.policy.predict_values(inputs).detach().numpy()
    return as_plain({"actions": actions, "chances": chances.max(axis=1), "values": values[:, 0]})


def write_results(path):
    command = "eval heuristic --game martianopoly --option num_players=3 --games 30 --seed 21"
    rivals = "--against random --against mcts:5"
    arguments = [*command.split(), *rivals.split(), "--json", str(path)]
    subprocess.run([sys.executable, "-m", "pyramid_envs", *arguments], check=True)


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))
