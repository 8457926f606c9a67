"""YAML as people save it, read into plain data that remembers its lines."""

import io
import itertools
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scalarbool import ScalarBoolean
from ruamel.yaml.scalarfloat import ScalarFloat

from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.files import decoded, read_file
from pyramid_envs.io.separators import ThreeDecimals, check_list, has_three_decimals

MAX_BYTES = 2**16
MAX_VALUES = 10_000  # with aliases expanded
MAX_DEPTH = 20

Key: TypeAlias = tuple[str | int, ...]

_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
_QUOTED_OR_COMMENT = re.compile(r"""(?<!\w)("[^"]*"|'[^']*')|(?<!\S)#.*""")


@dataclass
class Document:
    """Plain data, and where each key came from. The empty key stands for the whole."""

    data: Any
    places: dict[Key, str]

    def error(self, key: Key, cause: object) -> ValueError:
        """An error that names the file, line and key."""
        known = next(key[:n] for n in range(len(key), -1, -1) if key[:n] in self.places)
        name = ".".join(str(part)[:80] for part in key)
        return ValueError(": ".join(filter(None, [self.places[known], name, str(cause)])))

    @contextmanager
    def blaming(self, *key: str | int) -> Iterator[None]:
        """Put an error that is raised inside down to this key."""
        try:
            yield
        except (ValueError, OSError) as error:
            raise self.error(key, error) from None

    def part(self, key: Key) -> "Document":
        """The value at `key`, as a document of its own."""
        data = self.data
        for name in key:
            data = data[name]
        inside = {k[len(key) :]: at for k, at in self.places.items() if k[: len(key)] == key}
        return Document(data, {(): self.places[()], **inside})

    def replaced(self, key: Key, value: "Document") -> "Document":
        """A copy with `value` at `key`."""
        places = {k: at for k, at in self.places.items() if k[: len(key)] != key}
        for length in range(1, len(key)):
            places.setdefault(key[:length], value.places[()])
        places |= {key + k: at for k, at in value.places.items()}
        return Document(_with(self.data, key, value.data), places)

    def over(self, defaults: Mapping[str, Any], sections: Collection[str]) -> "Document":
        """A copy with `defaults` for the keys that it lacks, also within these sections."""
        data = {**defaults, **self.data}
        for name in self.data.keys() & defaults.keys() & {*sections}:
            if isinstance(defaults[name], dict) and isinstance(data[name], dict | None):
                data[name] = defaults[name] | (data[name] or {})
        return Document(data, self.places)


def read_yaml(path: str | os.PathLike[str]) -> Document:
    name, content = os.fspath(path), read_file(path, MAX_BYTES)
    with Document(None, {(): name}).blaming():
        text = decoded(content)
    return parse_yaml(text, name)


def parse_yaml(text: str, name: str, *, numbered: bool = True) -> Document:
    """`name` says in messages where the text is from; `numbered` adds the line."""
    lines, document = re.split(r"\r\n|\r|\n", text), Document(None, {(): name})
    places, count = document.places, itertools.count()

    def place(line: int) -> str:
        return f"{name}, line {line + 1}" if numbered else name

    def as_plain(value: Any, key: Key, line: int) -> Any:
        """Without ruamel's classes, whose lines are noted, and with aliases expanded."""
        places.setdefault(key, place(line))
        if next(count) > MAX_VALUES:
            cause = f"with aliases expanded, it passes the limit of {MAX_VALUES:,} values"
            raise document.error(key[:1], cause)
        if len(key) > MAX_DEPTH:
            raise document.error(key[:1], _TOO_DEEP)
        if tag := getattr(getattr(value, "tag", None), "value", None):
            tag = short_repr(tag.replace("tag:yaml.org,2002:", "!!"))
            raise document.error(key, f"the tag {tag} is not allowed; give plain values")
        if not isinstance(value, dict | list):
            return _scalar(value)
        node: Any = value
        starts = node.lc.data or {}  # of its keys or items, as a line and a column
        for number in {start[0] for start in starts.values()} if node.fa.flow_style() else ():
            with document.blaming(*key):
                for items in re.split(r"[][{}]", _QUOTED_OR_COMMENT.sub("", lines[number])):
                    check_list(items)
        keys = (
            {k: str(k) for k in value}
            if isinstance(value, dict)
            else dict(enumerate(range(len(value))))
        )
        inner = {
            x: as_plain(value[k], (*key, x), starts.get(k, [line])[0]) for k, x in keys.items()
        }
        return inner if isinstance(value, dict) else list(inner.values())

    document.data = as_plain(_loaded(lines, place), (), 0)
    return document


def yaml_text(data: Any, style: str = "safe") -> str:
    yaml = YAML(typ=style, pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.allow_unicode = r"\xa0" not in repr(data)  # a no-break space survives only in quotes
    text = io.StringIO()
    yaml.dump(data, text)
    return text.getvalue()


def _with(data: Any, key: Key, value: Any) -> Any:
    if not key:
        return value
    section = data if isinstance(data, dict) else {}
    return {**section, key[0]: _with(section.get(key[0]), key[1:], value)}


def _loaded(lines: list[str], place: Callable[[int], str]) -> Any:
    for number, line in enumerate(lines):
        if re.match(r"[ \xa0]*\t\s*[^\s#]", line):
            raise ValueError(f"{place(number)}: a tab in the indent; indent with spaces")
    try:
        with warnings.catch_warnings(action="ignore"):  # an anchor used twice is valid YAML
            found = [x for x in YAML().load_all(_plainly_spaced("\n".join(lines))) if x is not None]
    except MarkedYAMLError as error:
        number = min(error.problem_mark.line, len(lines) - 1)
        near = f"{error.problem[:200]}, near {short_repr(lines[number].strip())}"
        raise ValueError(f"{place(number)}: not valid YAML: {near}") from None
    except RecursionError:
        raise ValueError(f"{place(0)}: {_TOO_DEEP}") from None
    except ReaderError as error:
        number = "\n".join(lines).count("\n", 0, error.position)
        raise ValueError(f"{place(number)}: not valid YAML: it holds a control character") from None
    except (AssertionError, ValueError, LookupError, TypeError) as error:  # such as a bad escape
        raise ValueError(f"{place(0).removesuffix(', line 1')}: not valid YAML: {error}") from None
    if len(found) > 1:
        number = found[1].lc.line if hasattr(found[1], "lc") else len(lines) - 1
        raise ValueError(f"{place(number)}: a second YAML document begins")
    return found[0] if found else None


def _scalar(value: Any) -> Any:
    if isinstance(value, ScalarFloat) and has_three_decimals(yaml_text(value, "rt").split()[0]):
        return ThreeDecimals(value)
    if value is None or isinstance(value, bool | ScalarBoolean):
        return value if value is None else bool(value)
    return next((kind(value) for kind in (int, float) if isinstance(value, kind)), str(value))


def _plainly_spaced(text: str) -> str:
    """Tabs and no-break spaces, as pasted from the web, count as spaces, except within quotes."""
    spaced = re.sub("[\t\xa0]", " ", text)
    for token in YAML(typ="safe", pure=True).scan(spaced) if spaced != text else ():
        if getattr(token, "style", None) in ("'", '"'):
            start, end = token.start_mark.index, token.end_mark.index
            spaced = spaced[:start] + text[start:end] + spaced[end:]
    return spaced
