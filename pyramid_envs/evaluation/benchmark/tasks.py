"""The benchmark's protocol. It is as fixed as the bots are: any change makes a new version."""

from typing import NamedTuple

from pyramid_envs.engine.game import Game

VERSION = 2
STEPS = 500_000  # the budget of a run
OPPONENTS = ("random", "heuristic", "expert:0")
DICE = 0x5C02E  # the part of a seed that is kept for scoring, and that nothing else draws on

_TOO_LUCKY = ("snowman",)  # its scale is so short that it would add more noise than signal


class Task(NamedTuple):
    name: str
    version: int  # of the game
    seats: int
    games: int  # against each opponent: fewer where games are long, and more where luck is great
    # The mean return in those games, with seed 0, against all the opponents together:
    zero: float  # of `random`
    one: float  # of `expert:0`
    protocol: int = VERSION

    @property
    def game(self) -> Game:
        return Game(self.name, self.version, {"num_players": self.seats})

    @property
    def aggregated(self) -> bool:
        return self.name not in _TOO_LUCKY

    def scaled(self, mean: float) -> float:
        """The score for a mean return against the opponents."""
        return round((mean - self.zero) / (self.one - self.zero), 6) + 0.0


TASKS = (
    Task("snowman_meltdown", 0, 2, 1200, -0.666666666667, 0.643333333333),
    Task("snowman_meltdown", 0, 4, 640, -0.229166666667, 0.556944444444),
    Task("snowball_fight", 0, 2, 300, -0.668888888889, 0.675555555556),
    Task("snowball_fight", 0, 8, 240, -0.092063492063, 0.455555555556),
    Task("snowman", 1, 2, 6000, -0.067777777778, 0.051777777778),
    Task("snowman", 1, 4, 4800, -0.04212962963, 0.037685185185),
    Task("freeze_tag", 0, 2, 1000, -0.679333333333, 0.6),
    Task("freeze_tag", 0, 4, 960, -0.218055555556, 0.443981481481),
    Task("martianopoly", 1, 2, 1600, -0.497916666667, 0.318333333333),
    Task("martianopoly", 1, 4, 1200, -0.172962962963, 0.199259259259),
)
# Protocol 1 had version 0 of every game, and went by the win rate. These are the wins at its ends.
_RANDOM_WINS = 600, 150, 149, 32, 8097, 2876, 481, 249, 1142, 410
_EXPERT_WINS = 2958, 1282, 754, 377, 9513, 4013, 2400, 1679, 3183, 1474
PROTOCOLS = {
    2: TASKS,
    1: tuple(
        Task(x.name, 0, x.seats, x.games, zero / (3 * x.games), one / (3 * x.games), 1)
        for x, zero, one in zip(TASKS, _RANDOM_WINS, _EXPERT_WINS, strict=True)
    ),
}


def task_for(game: Game, protocol: int | None = None) -> Task | None:
    """Where a player that was trained in `game` is scored. Training may cut its games short.

    By default, it is in the newest protocol that has that version of the game.
    """
    for task in PROTOCOLS[protocol] if protocol else sum(PROTOCOLS.values(), ()):
        if (task.name, task.seats, task.version) == (game.name, game.num_players, game.version):
            uncut = {"max_decisions": None}
            return task if task.game.options | uncut == game.options | uncut else None
    return None
