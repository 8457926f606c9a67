"""What each game tells the page."""

import html
import re

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.web.frames import frame
from pyramid_envs.web.page import SCRIPTS
from tests.render.positions import crowded_games, played_out
from tests.support import replayed


def spots_in(shown):
    drawn = shown["board"]["svg"] + "".join(card["body"]["svg"] for card in shown["cards"])
    return set(map(html.unescape, re.findall(r'data-spot="(.*?)"', drawn)))


def told(state):
    *_, scene = scenes(state)
    return frame(scene)["told"]


AMENDED = [
    pe.load("martianopoly", exact_points=True),
    pe.load("snowman", variant="piggyback", assemble_first=True),
]


@pytest.mark.parametrize("game", [*crowded_games(), *AMENDED], ids=lambda game: game.name)
def test_each_legal_move_has_its_own_words_and_its_own_way_through_the_picture(game):
    for scene in list(scenes(played_out(game)))[:250]:
        shown = frame(scene)
        choices = shown["choices"]
        assert [choice["name"] for choice in choices] == scene.state.legal_moves()
        assert len({choice["words"] for choice in choices}) == len(choices)
        assert {spot for choice in choices for spot in choice["spots"]} <= spots_in(shown)
        for choice in choices:
            path = choice["spots"]
            if path and not choice["confirmed"]:
                assert [c for c in choices if c["spots"][: len(path)] == path] == [choice]
        assert bool(shown["told"]) == bool(scene.last)
        assert all(re.fullmatch(r"(p\d|The) [\w ,.:'-]+\.", line) for line in shown["told"])


NESTS = [f"nest {colour}" for colour in "rygb" * 5]
TILES = [f"tile {suit}{value}" for value in (1, 0, 2, 5) for suit in "msca"]


@pytest.mark.parametrize(
    ("name", "moves", "sentence"),
    [
        ("freeze_tag", ["roll sm"], "p0 rolls small and medium."),
        (
            "freeze_tag",
            ["roll l", "d1-d2", "roll s", "d5-d4", "roll m", "c1-d2"],
            "p0 moves the medium pyramid on c1 to d2, and freezes p0's large pyramid.",
        ),
        (
            "freeze_tag",
            [
                "roll l",
                "d1-d2",
                "roll s",
                "d5-d4",
                "roll s",
                "b1-b2",
                "roll s",
                "d4-d3",
                "roll l",
                "d2-d3",
            ],
            "p0 moves the large pyramid on d2 to d3, and lifts p1's small pyramid.",
        ),
        (
            "snowman",
            ["roll 1", "move bottom"] * 2 + ["roll 3", "move bottom"],
            "p0 moves the bottom to square 3, where the sun sends the bottom back to square 2.",
        ),
        (
            "martianopoly",
            [*NESTS, "roll 1 2"],
            "p0 rolls 1 and 2, then takes from the nest on lot 2.",
        ),
        (
            "martianopoly",
            [*NESTS, "roll 3 4"],
            "p0 rolls 3 and 4, then stops on LIAJ, and must miss a turn.",
        ),
        (
            "snowman_meltdown",
            [*TILES, "move b1 3 a1"],
            "p0 moves the 3-high snowman on b1 to a1, for a coin.",
        ),
        (
            "snowman_meltdown",
            [*TILES, "move b1 3 a1", "holdup p1 3", "refuse"],
            "p1 refuses, and the 3-high snowman on a1 melts.",
        ),
        ("snowball_fight", ["deal r3", "deal k3"], "p1 is dealt a black general."),
    ],
)
def test_what_has_just_happened_is_told(name, moves, sentence):
    assert told(replayed(pe.load(name), moves))[-1] == sentence


def test_a_roll_is_told_with_the_decision_before_it_and_a_win_is_told():
    state = replayed(pe.load("freeze_tag"), ["roll s", "b1-b2", "roll l"])
    assert told(state) == ["p0 moves the small pyramid on b1 to b2.", "p1 rolls large."]
    won = played_out(pe.load("snowman_meltdown"))
    assert told(won)[-1].endswith(f" p{won.returns().index(1)} wins.")


def test_the_page_knows_no_game():
    source = "".join(file.read_text("utf-8") for file in SCRIPTS.parent.rglob("*.*")).lower()
    assert not re.search("snow|freeze|martian|melee|nest", source)
