"""Numbers that may hold a thousands separator. Each is refused, with both of its readings."""

import re

_GROUPED = re.compile(r"\+?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
_JOINED_ITEMS = re.compile(r"(?<![\w.])(0,0\d+|[1-9]\d{0,2}(,\d{3})+)(?![\w.])")


class ThreeDecimals(float):
    """A number that was typed like 100.000. Where it counts something, that is in doubt."""

    def __str__(self) -> str:
        return f"{self:.3f}"


def has_three_decimals(text: str) -> bool:
    return re.fullmatch(r"\+?[1-9]\d{0,2}\.\d{3}", text) is not None


def check_count(text: str) -> None:
    if _GROUPED.fullmatch(text.strip()):
        groups = re.split("[.,]", text.strip())
        other = f" or {float('.'.join(groups)):g}" if len(groups) == 2 else ""
        raise ValueError(
            f"{text} may mean {''.join(groups)}{other}; "
            "write it without commas or points between thousands, as in 1_000_000"
        )


def check_list(text: str) -> None:
    """`text` is a list's items, spaced as they were typed. [128,128] is no cause for doubt."""
    found = [match[0] for match in _JOINED_ITEMS.finditer(text)]
    set_apart = [item for item in re.split("[,:] ", text) if item in found]
    for joined in found:
        thousands_to_9999 = len(joined) == len("1,536") and joined in set_apart
        if ",0" in joined or thousands_to_9999 or len(set_apart) > 1:
            one = joined.replace(",", "." if joined.startswith("0") else "")
            several = " and ".join(part.lstrip("0") or "0" for part in joined.split(","))
            raise ValueError(
                f"{joined} may mean {one}, or {several}; write numbers without commas, "
                "and put a space after each comma between items"
            )
