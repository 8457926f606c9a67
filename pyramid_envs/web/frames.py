"""A game as the page's scripts take it. All that they know of any game comes from here."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from markdown_it import MarkdownIt

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.records import Record
from pyramid_envs.engine.scenes import StateScene
from pyramid_envs.io.console import printable
from pyramid_envs.kit.drawing.frame import has_lost, headline, note_on
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.drawing.shapes import Box
from pyramid_envs.kit.position import OVER, Header
from pyramid_envs.kit.seats import is_in, result_of
from pyramid_envs.render.pages import game_page

Json: TypeAlias = dict[str, Any]

MAX_PAGE_MOVES = 20_000
PERSON = "human"  # what a record calls a seat that a person plays


def about(record: Record) -> Json:
    game, players = record.state.game, record.players
    return {
        "title": definition_of(game).title,
        "rules": _rules(game),
        "seats": game.num_players,
        "players": players
        and ["person" if name == PERSON else printable(name) for name in players],
    }


def listed(move: Move[Header] | None) -> Json | None:
    """A row of the list of moves. Chance has no seat."""
    if move is None:
        return None
    return {"seat": None if move.by_chance else move.seat, "name": move.name}


def frame(scene: StateScene, with_choices: bool = True, news: Sequence[StateScene] = ()) -> Json:
    """A position: its picture in parts, what has just happened, and how to make each legal move.

    `news` are the scenes whose moves to tell, where the last one is not enough.
    """
    s, game = scene.position, definition_of(scene.state.game)
    picture = game.draw(scene)
    focus, words, prompt = headline(s, picture)
    cards = [
        {
            "note": note_on(s, seat, card),
            "body": _part(picture.card_alone, card.body(picture.card_alone)),
            "lit": bool(seat == focus),
            "lost": has_lost(s, seat),
        }
        for seat, card in enumerate(picture.cards)
    ]
    actions = scene.state.legal_actions() if with_choices else []
    return {
        "headline": words,
        "prompt": prompt,
        "settingUp": bool(picture.setting_up),
        "dice": [_part(die.outline, [die.svg]) for die in picture.dice],
        "board": _part(picture.board_alone, picture.board(picture.board_alone)),
        "cards": cards,
        "told": _news(news) if len(news) > 1 else _told(scene),
        "choices": [
            {"action": action, "name": scene.state.action_name(action)}
            | game.choice(s, action)._asdict()
            for action in actions
        ],
    }


def _part(box: Box, elements: Iterable[str]) -> Json:
    return {"box": box, "svg": "\n".join(elements)}


def _told(scene: StateScene) -> list[str]:
    """The last move in words. A roll follows the decision just before it, lest that be missed."""
    game, last, decision = scene.state.game, scene.last, scene.decision
    if last is None:
        return []
    told = [_sentence(game, last, scene.position)]
    if decision and scene.previous is decision and last.by_chance:
        told.insert(0, _sentence(game, decision, last.before))
    return told


def _news(history: Sequence[StateScene]) -> list[str]:
    return [_sentence(each.state.game, each.last, each.position) for each in history if each.last]


def _sentence(game: Game, move: Move[Header], after: Header) -> str:
    before, said = move.before, [definition_of(game).narrate(move, after)]
    if (result := result_of(after)) != result_of(before):
        if result not in said[0]:  # the default narration gives a shared one
            said.append(f"{result}.")
    elif after.player != OVER:
        gone = (s for s in range(game.num_players) if is_in(before, s) and not is_in(after, s))
        said += [f"p{seat} {'has finished' if after.ranked else 'is out'}." for seat in gone]
    return " ".join(said)


@lru_cache(64)
def _rules(game: Game) -> str:
    """The rules, the rulings and the names of the moves, as HTML."""
    sections = game_page(game.name).split("\n## ")
    wanted = [
        f"## {part}" for part in sections if part.startswith(("Rules\n", "Rulings\n", "Moves\n"))
    ]
    reader = MarkdownIt("commonmark", {"html": False}).enable("table")
    return reader.render("\n".join(wanted))
