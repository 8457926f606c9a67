"""YAML as people save it, read into plain data that remembers its lines."""

import io
import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from pyramid_envs.support.checks import shown
from pyramid_envs.support.files import decoded, read_file
from pyramid_envs.support.separators import ThreeDecimals, check_list, has_three_decimals

MAX_BYTES = 2**16
MAX_VALUES = 10_000  # with aliases expanded
MAX_DEPTH = 20

Key: TypeAlias = tuple[str | int, ...]

_TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels"
_STANDARD = "tag:yaml.org,2002:"
_TEXT, _MERGE, _NULL = (_STANDARD + name for name in ("str", "merge", "null"))
_PLAIN_TAGS = ("str", "timestamp", "value", "null", "bool", "int", "float", "seq", "map")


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
    with warnings.catch_warnings(action="ignore"):  # an anchor used twice is valid YAML
        return _Reader(text, name, numbered).read()


def yaml_text(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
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


class _Reader:
    """Vets ruamel's nodes before it builds anything from them, and notes their lines."""

    def __init__(self, text: str, name: str, numbered: bool) -> None:
        self._lines, self._name, self._numbered = re.split(r"\r\n|\r|\n", text), name, numbered
        self._yaml = YAML(typ="safe", pure=True)

    def read(self) -> Document:
        try:
            return self._document()
        except MarkedYAMLError as error:
            line = min(error.problem_mark.line, len(self._lines) - 1)
            problem = f"{error.problem}, near {shown(self._lines[line].strip())}"
            if error.context_mark and error.context_mark.line != line:
                problem += f" ({error.context} from line {error.context_mark.line + 1})"
        except ReaderError as error:
            line = "\n".join(self._lines).count("\n", 0, error.position)
            problem = "it holds a control character"
        raise self._error(line, (), f"not valid YAML: {problem}")

    def _document(self) -> Document:
        document = Document(None, {(): self._name})
        for number, root in enumerate(root for root in self._compose() if root.tag != _NULL):
            if number:
                raise self._error(root.start_mark.line, (), "a second YAML document begins")
            for count, (key, line, node) in enumerate(_walk(root)):
                document.places.setdefault(key, self._place(line))
                if count > MAX_VALUES:
                    cause = f"with aliases expanded, it passes the limit of {MAX_VALUES:,} values"
                    raise document.error(key[:1], cause)
                if len(key) > MAX_DEPTH:
                    raise document.error(key[:1], _TOO_DEEP)
                self._vet(node, key)
            document.data = self._yaml.constructor.construct_document(root)
            # By now ruamel has put the merged keys in their places.
            document.places = {key: self._place(line) for key, line, _ in _walk(root)}
        return Document(document.data, document.places | {(): self._name})

    def _compose(self) -> list[Node]:
        for number, line in enumerate(self._lines):
            if re.match(r"[ \xa0]*\t\s*[^\s#]", line):
                raise self._error(number, (), "a tab in the indent; indent with spaces")
        try:
            return list(self._yaml.compose_all(_plainly_spaced("\n".join(self._lines))))
        except RecursionError:
            raise ValueError(f"{self._name}: {_TOO_DEEP}") from None
        except (AssertionError, ValueError) as error:  # an unknown %YAML version, a bad escape
            raise ValueError(f"{self._name}: not valid YAML: {error}") from None

    def _vet(self, node: Node, key: Key) -> None:
        line, kind = node.start_mark.line, str(node.tag).removeprefix(_STANDARD)
        if kind not in _PLAIN_TAGS:
            tag = shown(str(node.tag).replace(_STANDARD, "!!"))
            raise self._error(line, key, f"the tag {tag} is not allowed; give plain values")
        if getattr(node, "flow_style", False):
            with Document(None, {(): self._place(line)}).blaming(*key):
                check_list(_items_as_typed(node))
        if isinstance(node, MappingNode):
            self._vet_keys(node, key)
        elif kind in ("timestamp", "value"):
            node.tag = _TEXT
        elif kind == "float" and isinstance(node.value, str) and has_three_decimals(node.value):
            self._yaml.constructor.constructed_objects[node] = ThreeDecimals(node.value)
        elif isinstance(node, ScalarNode):
            try:
                self._yaml.constructor.construct_object(node)
            except (ValueError, LookupError):
                raise self._error(line, key, f"cannot read {shown(node.value)} as {kind}") from None

    def _vet_keys(self, node: MappingNode, key: Key) -> None:
        """Keys are text. ruamel overlooks duplicates beside a `<<`, and takes only one `<<`."""
        lines: dict[str, int] = {}
        for label, _ in node.value:
            line = label.start_mark.line
            if not isinstance(label, ScalarNode):
                raise self._error(line, key, "a key must be a name, not a list or a mapping")
            if label.tag != _MERGE:
                if label.value in lines:
                    cause = f"duplicate key, first given on line {lines[label.value] + 1}"
                    raise self._error(line, (*key, label.value), cause)
                label.tag, lines[label.value] = _TEXT, line
        if len(merges := [pair for pair in node.value if pair[0].tag == _MERGE]) > 1:
            sources = [MappingNode(node.tag, [pair], node.start_mark) for pair in merges[::-1]]
            node.value = [pair for pair in node.value if pair not in merges]
            node.value.append(
                (merges[0][0], SequenceNode(_STANDARD + "seq", sources, node.start_mark))
            )

    def _place(self, line: int) -> str:
        return f"{self._name}, line {line + 1}" if self._numbered else self._name

    def _error(self, line: int, key: Key, cause: str) -> ValueError:
        return Document(None, {(): self._place(line)}).error(key, cause)


def _walk(node: Node, key: Key = (), line: int = 0) -> Iterator[tuple[Key, int, Node]]:
    """Each value, with aliases followed, and the key and line at which it stands."""
    yield key, line, node
    if isinstance(node, MappingNode):
        for label, value in node.value:
            yield from _walk(value, (*key, label.value), label.start_mark.line)
    elif isinstance(node, SequenceNode):
        for index, item in enumerate(node.value):
            yield from _walk(item, (*key, index), item.start_mark.line)


def _items_as_typed(node: Node) -> str:
    """The bare words within brackets or braces, with a space only where the commas had one."""
    items = chain(*node.value) if isinstance(node, MappingNode) else node.value
    text, end = "", -2
    for item in items:
        text += "," if item.start_mark.index == end + 1 else ", "
        text += item.value if isinstance(item, ScalarNode) and not item.style else "?"
        end = item.end_mark.index
    return text


def _plainly_spaced(text: str) -> str:
    """Tabs and no-break spaces, as pasted from the web, count as spaces, except within quotes."""
    spaced = re.sub("[\t\xa0]", " ", text)
    for token in YAML(typ="safe", pure=True).scan(spaced) if spaced != text else ():
        if getattr(token, "style", None) in ("'", '"'):
            start, end = token.start_mark.index, token.end_mark.index
            spaced = spaced[:start] + text[start:end] + spaced[end:]
    return spaced
