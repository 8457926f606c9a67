"""Games with secrets, as the server tells them and in the page."""

import json
from pathlib import Path

import pytest

from tests.web.serving import Server
from tests.web.steps import moves, open_file

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"
IMPORTS = [word for x in ("leduc", "goofspiel") for word in ("--import", f"{EXAMPLES / x}.py")]
JACK, QUEEN, KING = "jack of hearts", "queen of hearts", "king of spades"


def record(game, players, *moves):
    header = {"format": "pyramid-envs record", "format_version": 1, "version": 0, "options": {}}
    return header | {"game": game, "players": players, "moves": list(moves)}


@pytest.fixture(scope="module")
def dealer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secrets")
    (folder / "hand.json").write_text(json.dumps(record("leduc", ["human", "random"], JACK, KING)))
    with Server(folder, "hand.json", before=IMPORTS) as running:
        yield running


def test_the_replies_are_the_same_whatever_the_bot_holds(dealer):
    tabs = [dealer.open(record("leduc", ["human", "random"], JACK, x)) for x in (QUEEN, KING)]
    one, other = (tab.seen | {"record": None} for tab in tabs)  # which is the request's own
    assert one == other and one["whole"] is None
    assert [move["name"] for move in one["moves"][1:]] == [JACK, "?"]
    assert "Hint from heuristic" in tabs[0].ask("hint", by="heuristic")["sentence"]
    assert "would cheat" in tabs[0].refusal("hint", by="mcts")
    assert "would cheat" in tabs[0].refusal("review", by="heuristic", first=0)
    assert "secrets away" in tabs[0].refusal("hint", [JACK, QUEEN, "call"], by="heuristic")
    assert tabs[0].refusal("line", [JACK, JACK]) == f"at move 2: move {JACK!r} is illegal"


def test_the_browser_holds_the_deal_sealed_until_the_game_is_over(dealer):
    tab, told = dealer.open(record("leduc", ["human", "random"])), ""
    while turn := tab.seen["turn"]:
        told += json.dumps(tab.seen)
        swapped = tab.seen["record"] | {"players": ["random", "human"]}
        assert not tab.moves or "other seats" in dealer.post("line", swapped).text
        tab.play("call") if turn == "human" else tab.ask("advance")
    mine, theirs = tab.seen["whole"]["moves"][:2]
    assert mine in told and theirs not in told
    assert dealer.open(tab.seen["whole"]).seen["latest"] == tab.seen["latest"]
    opening = dealer.http.get("/api/catalogue").json()["opening"]
    assert KING not in json.dumps(opening) and dealer.open(opening).seen["turn"] == "human"


def test_two_people_see_only_what_is_public_until_one_lifts_the_curtain(dealer):
    tabs = [dealer.open(record("leduc", ["human"] * 2, x, KING, "call")) for x in (JACK, QUEEN)]
    latest, revealed = tabs[0].seen["latest"], tabs[0].ask("position", reveal="")
    assert latest["curtain"] == 1 and not latest["choices"] and KING not in json.dumps(latest)
    assert revealed["choices"] and revealed["board"] != latest["board"]
    assert revealed == tabs[1].ask("position", reveal="")


@pytest.mark.full
def test_two_people_bid_at_one_screen(page, dealer):
    def bid(card):
        page.until(page.find("#reveal").is_displayed)
        assert not page.find("#download").is_enabled() and not page.find("#review").is_enabled()
        page.click("#reveal")
        key = page.until(lambda: page.find_all("#keypad button:enabled"))
        count = len(moves(page))
        next(each for each in key if each.text == f"bid {card}").click()
        page.until(lambda: len(moves(page)) > count)

    page.visit(dealer.address)
    page.script("document.getElementById('speed').value = 0")
    open_file(page, record("goofspiel", ["human", "human"], "prize 4"))
    bid(3)
    assert moves(page) == ["prize 4", "?"] and "bid 3" not in page.text("#told")
    page.reload()
    page.script("document.getElementById('speed').value = 0")
    for card in (1, 1, 2, 2, 3, 4, 4):
        bid(card)
    page.until(page.find("#download").is_enabled)
    assert moves(page)[:3] == ["prize 4", "bid 3", "bid 1"]
