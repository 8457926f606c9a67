"""Write the golden playthroughs that are missing: `python -m tools.playthroughs`.

A playthrough pins a released version's rules, action numbers and observations. The tests replay
its moves and compare every line, so an existing one is never written again.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of, observation_high
from pyramid_envs.io.files import write_file
from pyramid_envs.nn.policy import action_facts

FOLDER = Path(__file__).parents[1] / "tests" / "games" / "playthroughs"
SPELL_OUT_EVERY = 25  # decisions; in between, observations are pinned by a digest
MAX_DECISIONS = 150


_first = partial(pe.load, version=0)


def games() -> dict[str, pe.Game]:
    """Each game at its smallest and its largest, and some settings of the games' own options."""
    loaded = {
        f"{name}-v0-{n}-players": _first(name, num_players=n, max_decisions=MAX_DECISIONS)
        for name in pe.list_games()
        for n in (2, definition_of(pe.load(name)).max_players)
    }
    return loaded | {
        "snowman-v0-piggyback": _first(
            "snowman", num_players=3, variant="piggyback", play_on=True, circuit_length=16
        ),
        "snowman-v0-assemble-first": _first("snowman", assemble_first=True, circuit_length=8),
        "martianopoly-v0-exact-points": _first(
            "martianopoly", exact_points=True, max_decisions=MAX_DECISIONS
        ),
        "martianopoly-v0-eight-colours": _first(
            "martianopoly", nests=[4, 4, 3, 3, 2, 2, 1, 1], max_decisions=MAX_DECISIONS
        ),
    }


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]


def transcript(game: pe.Game, moves: Iterable[str]) -> Iterator[str]:
    yield json.dumps({"name": game.name, "version": game.version, **game.options})
    bounds = digest(observation_high(game))
    yield f"{game.num_actions} actions, {game.observation_size} entries with bounds {bounds}"
    yield f"action facts: {action_facts(game).shape[1]}, listed as {digest(action_facts(game))}"
    state, decisions = game.new_state(), 0
    for move in moves:
        if state.current_player != pe.CHANCE:
            if decisions % SPELL_OUT_EVERY == 0:
                yield from spelled_out(state)
            decisions += 1
            numbered = zip(state.legal_moves(), state.legal_actions(), strict=True)
            yield f"  p{state.current_player} may: {', '.join(f'{m}={a}' for m, a in numbered)}"
        views = digest(*(state.observation(seat) for seat in range(game.num_players)))
        yield f"> {move}  # views before: {views}"
        state.play(move)
    yield f"truncated: {state.is_truncated}, returns: {[round(r, 6) for r in state.returns()]}"


def spelled_out(state: pe.State) -> Iterator[str]:
    """The mover's observation, as index or index:value for each entry that is not zero."""
    for name, view in state.game.unflatten(state.observation()).items():
        flat = view.ravel()
        entries = (str(i) if flat[i] == 1 else f"{i}:{flat[i]}" for i in np.flatnonzero(flat))
        yield f"    {name} {view.shape}: {' '.join(entries)}".rstrip()


def sample_moves(game: pe.Game) -> list[str]:
    rng, state = np.random.default_rng(0), game.new_state()
    bots = [pe.make_bot(name, game, seed=0) for name in ("heuristic", "random")]
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(rng)
        else:
            state.apply(bots[int(rng.random() < 0.3)].act(state))
    return state.history


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for title, sample in games().items():
        if not (path := FOLDER / f"{title}.txt").exists():
            write_file(path, "\n".join(transcript(sample, sample_moves(sample))) + "\n")
