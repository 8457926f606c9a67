"""Taking luck out of the ladder's win rates narrows them, and does not move them."""

import pyramid_envs as pe
from tools.luck import win_rate_less_luck


def test_a_few_games_less_luck_agree_with_many(tmp_path):
    game = pe.load("snowman", num_players=3)
    few = pe.evaluate("random", game, games=60, save_games=tmp_path)
    _, low, high = win_rate_less_luck([pe.load_record(f) for f in sorted(tmp_path.iterdir())])
    assert low < pe.evaluate("random", game, games=30_000, seed=1).win_rate < high
    assert high - low < (few.interval[1] - few.interval[0]) / 2
