"""The rows of docs/performance.md: each begins with its section, and ends with a cell a game."""

from pathlib import Path

from benchmarks.sections import Figure
from benchmarks.timing import Comparison
from pyramid_envs.io.files import write_file

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
RATE = "a second"  # the heading of the column that spans our rates in all games


def rounded(number: float) -> str:
    """To three figures."""
    return f"{float(f'{number:.3g}'):,.15g}"


def described(figure: Figure) -> str:
    if not isinstance(figure, Comparison):
        return rounded(figure)
    rates = f"{rounded(figure.ours)} beside {rounded(figure.theirs)} a second"
    return f"{figure.ratio:.2f}x (quartiles {figure.low:.2f}-{figure.high:.2f}), {rates}"


def refreshed(page: str, section: str, games: list[list[Figure]]) -> str:
    """With new figures in the section's row, if it has one: for each game, those of its tables."""
    lines, headings = page.split("\n"), []
    for number, line in enumerate(lines):
        cells = line.strip("| ").split(" | ")
        if cells[0] == "section":
            headings = cells
        elif cells[0] == f"`{section}`":
            cells[-len(games) :] = map(_cell, games)
            if RATE in headings:
                rates = [each.ours for game in games for each in _comparisons(game)]
                cells[headings.index(RATE)] = _rates(rates)
            lines[number] = f"| {' | '.join(cells)} |"
    return "\n".join(lines)


def write_row(section: str, games: list[list[Figure]]) -> None:
    write_file(PAGE, refreshed(PAGE.read_text("utf-8"), section, games))


def _comparisons(figures: list[Figure]) -> list[Comparison]:
    return [figure for figure in figures if isinstance(figure, Comparison)]


def _span(numbers: list[float]) -> str:
    return "-".join(dict.fromkeys(map(rounded, (min(numbers), max(numbers)))))


def _cell(figures: list[Figure]) -> str:
    numbers = [each.ratio if isinstance(each, Comparison) else each for each in figures]
    return _span([round(number, 2) for number in numbers]) + "x" * bool(_comparisons(figures))


def _rates(rates: list[float]) -> str:
    thousands = (len(f"{max(rates):.0f}") - 1) // 3
    return f"{_span([rate / 1000**thousands for rate in rates])} {' kMG'[thousands]}".strip()
