"""Finding the names of moves in free text."""

import re
import unicodedata
from collections.abc import Collection, Mapping

_DASHES = re.compile("[\u2010-\u2015\u2212]")
_GAP, _HYPHEN = r"[\s*`:]+", r"[ *`]*-[ *`]*"  # within a name, where Markdown may stress a part
_LETTER = r"[^\W_\u2e80-\ud7ff]"  # or digit, but not of the scripts that put no space between words
# A name is not part of a longer word, number or move: "1" is not in "10", "-1", "1.5" or "1-2".
_BEFORE = rf"(?<!{_LETTER})(?<!{_LETTER}-)(?!(?<=-)\d)(?!(?<=\d\.)\d)"
_AFTER = rf"(?!{_LETTER})(?!-{_LETTER})(?!(?<=\d)\.\d)"
_NEGATION = re.compile(
    r"(\b(not|never|cannot|avoid|instead of|rather than)|n['\u2019]t)( \w+){0,3}[ *`\"']+\Z", re.I
)
_NEXT_WORD = re.compile(r"[ *`]+(\w+)")


def named_actions(text: str, names: Mapping[int, str], legal: Collection[int]) -> list[int]:
    """The legal ones among those that `text` names, in any case.

    A name does not count where it begins a longer move, even an illegal one. Nor does one that is
    all that the text names, and that it only turns down.
    """
    if exact := [action for action in legal if names[action] == text.strip()]:
        return exact
    text = _plain(text)
    found, spelt = _places(text, names), [f"{name.lower()} " for name in names.values()]
    named, wanted, reached = set[int](), set[int](), 0
    for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
        if end <= reached:
            continue
        alike, reached = found[start, end], end
        if more := _NEXT_WORD.match(text, end):
            longer = f"{names[alike[0]]} {more[1]} ".lower()
            if any(name.startswith(longer) for name in spelt):
                continue
        alike = [action for action in alike if names[action] == text[start:end]] or alike
        named.update(alike)
        wanted.update(() if _NEGATION.search(text[max(start - 80, 0) : start]) else alike)
    return sorted(named.intersection(legal)) if wanted.intersection(legal) else []


def _places(text: str, names: Mapping[int, str]) -> dict[tuple[int, int], list[int]]:
    """The actions whose names stand at each span of the text."""
    lower, found = text.lower(), dict[tuple[int, int], list[int]]()
    for action, name in names.items():
        words = _plain(name).split()
        if words and words[0].partition("-")[0].lower() in lower:
            spelt = _GAP.join(
                re.escape(x[0]) + re.escape(x[1:]).replace(r"\-", _HYPHEN) for x in words
            )
            for match in re.finditer(_BEFORE + spelt + _AFTER, text, re.I):
                found.setdefault(match.span(), []).append(action)
    return found


def _plain(text: str) -> str:
    """Without Markdown's escapes, and with one kind of dash."""
    return _DASHES.sub("-", re.sub(r"\\(?=\W|_)", "", unicodedata.normalize("NFKC", text)))
