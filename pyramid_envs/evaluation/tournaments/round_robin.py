"""A tournament in which every player meets every other."""

import hashlib
import itertools
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.fingerprints import bot_fingerprint
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game, canonical_name
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.evaluation.matches.match import MAX_GAMES, Match, fixed_seed, group_count
from pyramid_envs.evaluation.matches.results import conditions, evaluations_csv
from pyramid_envs.evaluation.tournaments.batches import Batch, discard_games
from pyramid_envs.evaluation.tournaments.heat_map import heat_map
from pyramid_envs.evaluation.tournaments.standings import Standings, standings_from
from pyramid_envs.evaluation.workspace import (
    check_settings,
    read_settings,
    workspace,
    write_settings,
)
from pyramid_envs.io.checks import as_path, short_repr, whole_number
from pyramid_envs.io.ledger import Ledger
from pyramid_envs.io.results_files import as_csv, as_json
from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.jobs import run_jobs
from pyramid_envs.user_code.fingerprints import Fingerprints, are_comparable, changed

MAX_PLAYERS = 64
_KIND = "tournament"
_OUTPUTS = "results.json", "cross_table.csv", "ratings.csv", "heat_map.svg"


def tournament(
    players: Sequence[BotSpec] | Mapping[str, BotSpec],
    game: Game | str,
    games: int = 1000,
    seed: int | None = 0,
    *,
    deterministic: bool | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Standings:
    """Play a match between each two players, as `evaluate` does, and rate them.

    With more than two seats, each pair meets twice: one A among Bs, and one B among As.

    Args:
        players: From 2 to 64 of anything that `make_bot` takes: a list, or a mapping from names
            to players.
        game: A `Game`, or a game's name.
        games: Games in each match, and at most 10,000,000 in all. It is raised if need be, so that
            a player has each seat equally often.
        seed: The same seed gives the same games. None draws a fresh one.
        deterministic: If False, policies sample their moves instead of playing the likeliest. By
            default they sample only in a game with secrets.
        out: A folder for the results, as JSON, CSV and a heat map. Games are saved there as they
            are played, so the same call with the same seed carries on after a stop.
        workers: The number of processes. By default, play is in this process.
        ray: The address of a running Ray cluster to play on, as `HOST:PORT` or `"auto"`.
        progress: Whether to show a progress bar.

    Returns:
        Each player's rating, and the result of each match.

    Examples:
        >>> standings = pe.tournament(["random", "heuristic", "mcts:20"], "freeze_tag", games=100)
        >>> for entry in standings.ratings:
        ...     print(entry.player, round(entry.rating))
    """
    entries, folder = named(players), None if out is None else as_path(out)
    game = game_for(game, [spec for _, spec in entries], **version_begun(folder, game))
    event = RoundRobin(entries, game, games, seed, deterministic)
    workers = 1 if workers is None and ray is None else workers
    return event.play(folder, workers, ray, progress)


class RoundRobin:
    def __init__(
        self,
        players: Sequence[tuple[str, BotSpec]],
        game: Game,
        games: int,
        seed: int | None,
        deterministic: bool | None,
    ) -> None:
        self.game, self.names = game, _distinct([name for name, _ in players])
        groups, seed = group_count(game, games), fixed_seed(seed)
        self.conditions = conditions(game, seed, deterministic)
        bots = [make_bot(spec, game, deterministic=deterministic) for _, spec in players]
        # With more than two seats, one a among b's is not the same match as one b among a's.
        pairings = itertools.combinations if game.num_players == 2 else itertools.permutations
        self.matches = {
            (i, j): Match(game, (bots[i], bots[j]), (self.names[i], self.names[j]), groups, seed)
            for i, j in pairings(range(len(bots)), 2)
        }
        whole_number("the games of all matches together", len(self.matches) * games, 1, MAX_GAMES)
        self.settings = self.conditions | {
            "games": groups * game.num_players,
            "players": self.names,
        }
        self.fingerprints: dict[str, Fingerprints] = {
            "game_fingerprints": fingerprints_of(game),
            "fingerprints": dict(zip(self.names, map(bot_fingerprint, bots), strict=True)),
        }

    def usual_folder(self) -> Path:
        """Where this same tournament was begun, by any release; or else a name of its own."""
        for folder in sorted(Path("tournaments").glob(f"{self.game.name}-*")):
            with suppress(OSError, ValueError):
                check_settings(folder, _KIND, self.settings)
                self._in_doubt(folder)
                return folder
        identity = json.dumps(self.settings | self.fingerprints, sort_keys=True)
        digest = hashlib.sha256(identity.encode()).hexdigest()
        return Path("tournaments", f"{self.game.name}-{digest[:8]}")

    def play(
        self, out: Path | None, workers: int | None, ray: str | None, progress: bool
    ) -> Standings:
        if out is None:
            return self._complete(None, workers, ray, progress)
        with workspace(out, _KIND, self.settings, _OUTPUTS) as ledger:
            for player in self._in_doubt(out):
                discard_games(out / "batches", player)
            write_settings(out, _KIND, self.settings | self.fingerprints)
            standings = self._complete(out / "batches", workers, ray, progress)
            self._publish(standings, out, ledger)
        return standings

    def _in_doubt(self, folder: Path) -> list[int]:
        """The players whose stored games may be out of date. Raises if some are known to be."""
        stored = read_settings(folder / f"{_KIND}.json")
        game_was, players_were = (dict(stored.get(key) or {}) for key in self.fingerprints)
        game, players = self.fingerprints.values()
        edits = [f"the game's {part}" for part in changed(game_was, game)]
        if edits := [*edits, *map(short_repr, changed(players_were, players))]:
            raise ValueError(
                f"{folder} holds another tournament, from before a change of "
                f"{' and '.join(edits)}: choose another folder"
            )
        is_same_game = all(are_comparable(game_was.get(part), game[part]) for part in game)
        return [
            number
            for number, name in enumerate(self.names)
            if not (is_same_game and are_comparable(players_were.get(name), players[name]))
        ]

    def _complete(
        self, folder: Path | None, workers: int | None, ray: str | None, progress: bool
    ) -> Standings:
        """Play the batches that `folder` does not hold yet."""
        batches = {p: [Batch(p, groups) for groups in m.batches()] for p, m in self.matches.items()}
        wanted, seats = itertools.chain(*batches.values()), self.game.num_players
        played: dict[Batch, Any] = {batch: folder and batch.load(folder, seats) for batch in wanted}
        unplayed = [batch for batch in played if played[batch] is None]

        def keep(index: int, outcomes: Array) -> None:
            played[unplayed[index]] = outcomes
            if folder:
                unplayed[index].save(folder, outcomes)

        jobs = [partial(self.matches[batch.pair].play, batch.groups) for batch in unplayed]
        run_jobs(jobs, keep, workers=workers, ray=ray, title="Tournament" if progress else None)
        outcomes = {p: np.concatenate([played[batch] for batch in batches[p]]) for p in batches}
        return standings_from(self.game, self.names, outcomes)

    def _publish(self, standings: Standings, out: Path, ledger: Ledger) -> None:
        results = list(standings.cross_table.values())
        content = (
            self.settings | self.fingerprints | {"ratings": standings.ratings, "results": results}
        )
        ratings = [
            {"player": r.player, "rating": r.rating, "low": r.interval[0], "high": r.interval[1]}
            for r in standings.ratings
        ]
        ledger.write(out / "results.json", as_json("tournament", content))
        ledger.write(out / "cross_table.csv", evaluations_csv(self.conditions, results))
        ledger.write(out / "ratings.csv", as_csv(ratings))
        ledger.write(out / "heat_map.svg", heat_map(standings))


def version_begun(folder: Path | None, game: Game | str | None) -> dict[str, Any]:
    """As a keyword, the version that a game's bare name had when this folder was begun."""
    if folder and isinstance(game, str) and (manifest := folder / f"{_KIND}.json").exists():
        begun = read_settings(manifest)
        if begun.get("game") == canonical_name(game):
            return {"version": begun.get("version")}
    return {}


def named(players: Sequence[BotSpec] | Mapping[str, BotSpec]) -> list[tuple[str, BotSpec]]:
    if isinstance(players, Mapping):
        return [(str(name), spec) for name, spec in players.items()]
    if not isinstance(players, list | tuple):
        raise ValueError(f"players must be a list or a mapping, not {short_repr(players)}")
    return [(name_of(spec), spec) for spec in players]


def _distinct(names: list[str]) -> list[str]:
    whole_number("the number of players", len(names), 2, MAX_PLAYERS)
    for name in names:
        if names.count(name) > 1:
            raise ValueError(
                f"two players are called {short_repr(name)}; each needs a name of its own"
            )
    return names
