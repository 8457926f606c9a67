"""Bots with one idea each. A strong player that loses to one of these has a hole."""

from collections.abc import Callable

import pyramid_envs as pe

STRENGTH = {"1": 1, "2": 5, "3": 25}


class Habit:
    """Plays the move whose name it likes best; the position's hash picks among equals."""

    def __init__(self, liking: Callable[[pe.State, list[str]], float]) -> None:
        self._liking = liking

    def act(self, state: pe.State) -> int:
        likings = [
            self._liking(state, move.replace("-", " ").split()) for move in state.legal_moves()
        ]
        best = [
            a
            for a, liking in zip(state.legal_actions(), likings, strict=True)
            if liking == max(likings)
        ]
        return best[int(pe.Positions([state]).hashes()[0]) % len(best)]


def _move_facts(state: pe.State, words: list[str]) -> list[int]:
    """Meltdown: a move is free; is safe from free strikes; is safe from all."""
    action = state.legal_actions()[state.legal_moves().index(" ".join(words))]
    return state.game.unflatten(state.observation())["moves"].reshape(64, -1)[action, :3].tolist()


def _hunting(state: pe.State, words: list[str]) -> float:
    """Meltdown: land on an opponent whenever it can."""
    if words[0] != "move":
        return words[0] in ("attack", "end", "pay")
    after = state.copy()
    after.play(" ".join(words))
    strikes = any(move.startswith("attack") for move in after.legal_moves())
    return 2 + 2 * strikes + _move_facts(state, words)[0]


def _hiding(state: pe.State, words: list[str]) -> float:
    """Meltdown: keep out of reach, for free if it can."""
    if words[0] != "move":
        return words[0] in ("holdup", "end", "refuse")
    return 2 + sum(_move_facts(state, words))


def _snowballing(tree: float, price: float) -> Habit:
    """Snowball Fight!: take all it can; send what captures most, less `price` of its strength."""

    def liking(state: pe.State, words: list[str]) -> float:
        if words[0] in ("tree", "stop"):
            return tree if words[0] == "tree" else -1
        colour, size = words[1][0], words[1][1]
        if words[0] == "take":
            return STRENGTH[size]
        captures = state.game.unflatten(state.observation())["capture"]
        captured = 0 if size == "1" else int(captures[int(size) - 2, "rygbk".index(colour)])
        return captured - price * STRENGTH[size]

    return Habit(liking)


def _running(stride: float, attack: float) -> Habit:
    """Freeze Tag: go forward, favouring leaders by `stride` and landing on others by `attack`."""

    def liking(state: pe.State, words: list[str]) -> float:
        if words[-1] == "off":
            return 100
        rank = [
            int(word[1]) if state.current_player == 0 else 6 - int(word[1])
            for word in words
            if word != "drop"
        ]
        if words[0] == "drop":
            return rank[0]
        file = "abcde".index(words[1][0])
        theirs = state.game.unflatten(state.observation())["uncovered"][1].sum(axis=0)
        met = theirs[rank[1] - 1, file if state.current_player == 0 else 4 - file]
        return rank[1] - rank[0] + stride * rank[1] + attack * int(met)

    return Habit(liking)


def _collecting(liking: Callable[[str], float]) -> Habit:
    """Martianopoly: take the pieces that it likes, and pay with the others."""
    signs = {"take": 1, "build": 1, "pay": -1}
    return Habit(
        lambda state, words: signs[words[0]] * liking(words[1]) if words[0] in signs else 0
    )


_BY_STANDING = {"one move ahead, by the standing": "search:0:heuristic"}
STYLES: dict[str, dict[str, Habit | str]] = {
    "snowman_meltdown": {"hunter": Habit(_hunting), "hider": Habit(_hiding), **_BY_STANDING},
    "snowball_fight": {
        "greedy": _snowballing(tree=100, price=0.4),
        "spendthrift": _snowballing(tree=100, price=0.01),
        "no trees": _snowballing(tree=-100, price=0.6),
        **_BY_STANDING,
    },
    "snowman": {
        "bottom first": Habit(lambda state, words: -["bottom", "belly", "head"].index(words[1])),
        "head first": Habit(lambda state, words: ["bottom", "belly", "head"].index(words[1])),
        **_BY_STANDING,
    },
    "freeze_tag": {"runner": _running(0.1, 0), "tackler": _running(-0.1, 2), **_BY_STANDING},
    "martianopoly": {
        "big pieces": _collecting(lambda piece: int(piece[1:] or 0)),
        "two colours": _collecting(lambda piece: piece[0] in "ry"),
        **_BY_STANDING,
    },
}
