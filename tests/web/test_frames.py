"""What each game tells the page."""

import html
import re

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.kit.position import OVER
from pyramid_envs.kit.seats import leave
from pyramid_envs.web.frames import frame
from pyramid_envs.web.page import SCRIPTS, served_page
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
            "p0 rolls 1 and 2, then takes the green 3 from the nest on lot 2.",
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


def test_martianopolys_sentences_give_the_pieces_and_amounts_that_change_hands():
    seen = set()
    for seed in range(2):
        for scene in scenes(played_out(pe.load("martianopoly", num_players=3), seed)):
            if not scene.last:
                continue
            before, after, said = scene.last.before, scene.position, frame(scene)["told"][-1]
            gain = r"(?:collects|takes) (?:the|p\d's) \w+|the centre's|everything,"
            gains = re.findall(rf"(?:{gain}) (\d+)", said)
            losses = re.findall(r"(?:pays the|adds the|with the) \w+ (\d)", said)
            change = sum(map(int, gains)) - sum(map(int, losses))
            if gone := re.search(r"owes (p\d|the centre) .* gives up everything", said):
                payee = -1 if gone[1] == "the centre" else int(gone[1][1])
                assert after.wealth[payee] >= before.wealth[payee] + before.wealth[scene.last.seat]
            else:
                assert after.wealth[scene.last.seat] - before.wealth[scene.last.seat] == change, (
                    said
                )
            seen |= set(re.findall("robs|still owes|adds|centre's|gives up|may collect", said))
    assert len(seen) == 6


def test_snowball_fights_prompts_name_ranks_and_colours():
    prompts = {frame(scene)["prompt"] for scene in scenes(played_out(pe.load("snowball_fight")))}
    assert "Capture up to strength 24, of any colour but red" in prompts
    assert any(re.fullmatch(r"Capture two loose generals: \w{3,} or \w{3,}", p) for p in prompts)


def test_a_card_gives_its_seats_place():
    state = played_out(pe.load("snowman", num_players=4, circuit_length=8, play_on=True))
    *_, end = scenes(state)
    notes = sorted(zip(state.returns(), (c["note"] for c in frame(end)["cards"]), strict=True))
    assert [note for _, note in notes] == ["4th place", "3rd place", "2nd place", "1st place"]


@pytest.mark.parametrize(
    ("returns", "headline", "notes"),
    [
        ([0.25, -0.5, 0.25], "p0 and p2 share the win", ["return +0.25", "lost"]),
        ([0, 0, 0], "It is a tie", ["tied"] * 2),
        ([0.5, -0.25, -0.25], "p0 wins the most", ["return +0.50", "return -0.25"]),
    ],
)
def test_an_ending_without_one_winner_is_worded_from_the_returns(returns, headline, notes):
    state = replayed(pe.load("freeze_tag", num_players=3), ["roll s", "b1-b2"])
    for seat, payment in enumerate(returns):
        leave(state._position, seat, payment)
    state._position.player = OVER
    *_, end = scenes(state)
    shown = frame(end)
    assert shown["headline"] == headline and shown["told"][-1].endswith(f"b2. {headline}.")
    assert [card["note"] for card in shown["cards"][:2]] == notes


def test_safari_is_given_its_prefix():
    style = (SCRIPTS.parent / "page.css").read_text("utf-8")
    assert style.count(" user-select:") == style.count(" -webkit-user-select:") > 0


def test_each_element_that_the_scripts_look_up_is_in_the_page_once():
    ids = re.findall(r' id="([^"]+)"', served_page())
    scripts = "".join(file.read_text("utf-8") for file in SCRIPTS.glob("*.js"))
    assert len(ids) == len({*ids})
    assert {*re.findall(r'byId\("([^"]+)"\)', scripts)} - {*ids} == {"data"}  # of a replay file
