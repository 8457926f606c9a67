"""Finding the names of moves in free text."""

import re
import unicodedata
from collections.abc import Collection, Mapping

_DASHES = re.compile("[\u2010-\u2015\u2212]")
_GAP = r"[\s*`]+"  # between a name's words, where Markdown may stress one
# A name is not part of a longer word, number or move: "1" is not in "10", "-1", "1.5" or "1-2".
_BEFORE = r"(?<![^\W_])(?<![^\W_]-)(?!(?<=-)\d)(?!(?<=\d\.)\d)"
_AFTER = r"(?![^\W_])(?!-[^\W_])(?!(?<=\d)\.\d)"


def named_actions(text: str, names: Mapping[int, str], legal: Collection[int]) -> list[int]:
    """The legal ones among those that `text` names, in any case.

    A name inside a longer one does not count, even if the longer move is illegal.
    """
    if exact := [action for action in legal if names[action] == text.strip()]:
        return exact
    text = _plain(text)
    lower, found = text.lower(), dict[tuple[int, int], list[int]]()
    for action, name in names.items():
        words = _plain(name).split()
        if words and words[0].partition("-")[0].lower() in lower:
            spelt = _GAP.join(re.escape(x).replace(r"\-", " ?- ?") for x in words)
            for match in re.finditer(_BEFORE + spelt.removeprefix(" ?") + _AFTER, text, re.I):
                found.setdefault(match.span(), []).append(action)
    named, reached = set[int](), 0
    for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
        if end > reached:
            alike, reached = found[start, end], end
            same_case = [action for action in alike if names[action] == text[start:end]]
            named.update(same_case or alike)
    return sorted(named.intersection(legal))


def _plain(text: str) -> str:
    return _DASHES.sub("-", unicodedata.normalize("NFKC", text))
