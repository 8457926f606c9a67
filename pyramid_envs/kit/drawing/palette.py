"""The colours that all the games share. Colour is never the only sign: pieces carry labels."""

from functools import cache

FELT = "#1e4b4a"
NIGHT = "#143433"
MIST = "#a9cbc4"
WOOD = "#c99a62"
PAPER = "#faf4e6"
SAND = "#ebdfc4"
ICE = "#dcecf5"
WHITE = "#ffffff"
INK = "#22303a"
FADED = "#7b7768"
GOLD = "#ffcb45"
GLOW, AMBER = "#ffe9a3", "#c4841d"  # these mark the last move

SEATS = ("#f58b2e", "#1c8fa8", "#8e4fb5", "#a6cc4a", "#f59ab8", "#8a5c3c", "#4b56c0", "#aab4bb")

# For the games in which a pyramid's colour is nobody's, by its letter in move names.
PYRAMIDS = {
    "r": "#d93b3b",
    "y": "#f7d23e",
    "g": "#2b9455",
    "b": "#2f6fd6",
    "k": "#42454d",
    "w": "#f8f8f8",
    "o": "#f79a3a",
    "p": "#9450c8",
}
COLOUR_NAMES = dict(
    zip(PYRAMIDS, "red yellow green blue black white orange purple".split(), strict=True)
)


@cache
def mix(colour: str, other: str, share: float) -> str:
    """`colour` with that share of `other`."""
    pairs = zip(_channels(colour), _channels(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def ink_on(colour: str) -> str:
    """A colour for writing on this one."""
    red, green, blue = _channels(colour)
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else WHITE


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])
