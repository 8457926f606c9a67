"""The benchmark's protocol. It is as fixed as the bots are: any change makes a new version."""

from typing import NamedTuple

from pyramid_envs.engine.game import Game

VERSION = 1
GAME_VERSION = 0  # of every game in the benchmark
OPPONENTS = ("random", "heuristic", "expert:0")
DICE = 0x5C02E  # the part of a seed that is kept for scoring, and that nothing else draws on


class Task(NamedTuple):
    name: str
    seats: int
    games: int  # against each opponent: fewer where games are long, and more where luck is great
    # In those games, with seed 0, against all the opponents together:
    random_wins: int  # the 0 of the scale
    expert_wins: int  # and its 1, which are the wins of `expert:0`
    aggregated: bool = True
    version: int = GAME_VERSION

    @property
    def game(self) -> Game:
        return Game(self.name, self.version, {"num_players": self.seats})

    def scaled(self, win_rate: float) -> float:
        """The score for a mean win rate against the opponents."""
        wins = win_rate * self.games * len(OPPONENTS)
        return round((wins - self.random_wins) / (self.expert_wins - self.random_wins), 12)


TASKS = (
    Task("snowman_meltdown", 2, 1200, 600, 2958),
    Task("snowman_meltdown", 4, 640, 150, 1282),
    Task("snowball_fight", 2, 300, 149, 754),
    Task("snowball_fight", 8, 240, 32, 377),
    Task("snowman", 2, 6000, 8097, 9513, aggregated=False),
    Task("snowman", 4, 4800, 2876, 4013, aggregated=False),
    Task("freeze_tag", 2, 1000, 481, 2400),
    Task("freeze_tag", 4, 960, 249, 1679),
    Task("martianopoly", 2, 1600, 1142, 3183),
    Task("martianopoly", 4, 1200, 410, 1474),
)
# A player that was made for a later version is scored there, on a scale with the same two ends.
SCALES = (
    *TASKS,
    Task("snowman", 2, 6000, 8390, 9466, aggregated=False, version=1),
    Task("snowman", 4, 4800, 3145, 4007, aggregated=False, version=1),
    Task("martianopoly", 2, 1600, 1205, 3164, aggregated=False, version=1),
    Task("martianopoly", 4, 1200, 433, 1438, aggregated=False, version=1),
)


def task_for(game: Game) -> Task | None:
    """Where a player that was trained in `game` is scored. Training may cut its games short."""
    for task in SCALES:
        if (task.name, task.seats, task.version) == (game.name, game.num_players, game.version):
            uncut = {"max_decisions": None}
            return task if task.game.options | uncut == game.options | uncut else None
    return None
