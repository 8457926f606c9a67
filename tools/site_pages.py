"""MkDocs hooks that bring the files outside docs/ into the site. mkdocs.yml names this file.

Links are written to work in the repository, as in `../examples/own_bot.py`. In the site, each file
or folder that such a link leads to becomes a page under repository/, and the link leads there.
"""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
TOP_PAGES = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "CHANGELOG.md": "changelog.md",
}
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")  # a relative link's path, without its anchor
_TEXT_SUFFIXES = ".py", ".yaml", ".txt", ".md"
_UNSEARCHED = "---\nsearch: {exclude: true}\n---\n"

_origins: dict[str, str] = {}  # the path in the repository of each page that is made here


def on_files(files: Any, config: Any) -> Any:
    """Add the top pages, and a page for all that is linked to outside docs/."""
    _origins.clear()
    waiting = [*TOP_PAGES, *(f"docs/{file.src_uri}" for file in files.documentation_pages())]
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = _as_markdown(path)
        if not path.startswith("docs/"):
            _origins[_in_site(path)] = path
            files.append(File.generated(config, _in_site(path), content=text))
        if _has_links(path):
            targets = {_target(path, link) for link in _LINK.findall(text)} - seen
            seen |= targets
            waiting += [x for x in targets if not x.startswith("docs/") and (ROOT / x).exists()]
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Point each link at its page in the site. MkDocs then reports those that lead nowhere."""
    here = page.file.src_uri
    path = _origins.get(here, f"docs/{here}")

    def moved(link: re.Match[str]) -> str:
        return posixpath.relpath(_in_site(_target(path, link[0])), posixpath.dirname(here) or ".")

    return _LINK.sub(moved, markdown) if _has_links(path) else markdown


def _has_links(path: str) -> bool:
    return path.endswith(".md") or (ROOT / path).is_dir()


def _target(path: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))


def _in_site(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return TOP_PAGES.get(path, f"repository/{path}.md")


def _as_markdown(path: str) -> str:
    """A page as it is, a folder as a list of links, and any other file as a block of code."""
    source = ROOT / path
    if source.is_dir():
        shown = (x for x in source.iterdir() if x.is_dir() or x.suffix in _TEXT_SUFFIXES)
        names = sorted(x.name for x in shown if x.name != "__pycache__")
        links = "".join(f"- [`{name}`]({source.name}/{name})\n" for name in names)
        return f"{_UNSEARCHED}# {path}/\n\n{links}"
    text = source.read_text(encoding="utf-8")
    if source.suffix == ".md":
        return text
    return f"{_UNSEARCHED}# `{path}`\n\n````{source.suffix[1:]}\n{text}````\n"
