"""The page of figures can be refreshed from the benchmarks."""

import re

from benchmarks.page import PAGE, refreshed
from benchmarks.sections import SECTIONS
from benchmarks.timing import summarise


def test_each_row_of_the_page_is_a_section():
    rows = re.findall(r"^\| `(\w+)` \|", PAGE.read_text("utf-8"), re.MULTILINE)
    assert rows and set(rows) <= set(SECTIONS)


def test_a_row_gets_its_figures_and_keeps_its_words():
    page = (
        "| section | work | a second | A | B |\n| `batch` | Steps | 1 k | 1x | 1x |\n\n"
        "| section | measure | A | B |\n| `memory` | Bytes | 1 | 1 |\n"
    )
    slow, fast = summarise([(9e5, 3.6e5)]), summarise([(6.127e6, 2e6)])
    page = refreshed(page, "batch", [[fast, slow], [fast]])
    assert refreshed(page, "memory", [[2134.0], [0.0]]).split("\n")[1::3] == [
        "| `batch` | Steps | 0.9-6.13 M | 2.5-3.06x | 3.06x |",
        "| `memory` | Bytes | 2,130 | 0 |",
    ]
