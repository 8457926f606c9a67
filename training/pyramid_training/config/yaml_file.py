"""YAML as people save it, read into plain data that remembers its lines."""

import codecs
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from pyramid_envs.support.checks import shown
from pyramid_envs.support.files import read_file

MAX_BYTES = 2**16
MAX_VALUES = 10_000  # with aliases expanded
MAX_DEPTH = 20

Key: TypeAlias = tuple[str | int, ...]

_STANDARD = "tag:yaml.org,2002:"
_TEXTS = ("str", "timestamp", "value")
_ALLOWED_TAGS = (*_TEXTS, "null", "bool", "int", "float", "seq", "map")


@dataclass
class Document:
    """Plain data, and where each key came from. The empty key stands for the whole."""

    data: Any
    places: dict[Key, str] = field(default_factory=dict)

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


def read_yaml(path: str | os.PathLike[str]) -> Document:
    name = os.fspath(path)
    return parse_yaml(_decoded(read_file(path, MAX_BYTES), name), name)


def parse_yaml(text: str, name: str, *, numbered: bool = True) -> Document:
    """`name` says in messages where the text is from; `numbered` adds the line."""
    return _Reader(name, numbered).read(text)


def yaml_text(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(data, text)
    return text.getvalue()


def _with(data: Any, key: Key, value: Any) -> Any:
    if not key:
        return value
    section = data if isinstance(data, dict) else {}
    return {**section, key[0]: _with(section.get(key[0]), key[1:], value)}


def _decoded(content: bytes, name: str) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif 0 in content[:2]:
        encodings = ["utf-16-le" if content[0] else "utf-16-be"]
    else:
        encodings = ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            return content.decode(encoding).lstrip("\ufeff")
        except UnicodeDecodeError:
            continue
    raise ValueError(f"{name} is not text in UTF-8 or UTF-16")


class _Reader:
    """Walks ruamel's nodes itself: to keep lines, bound aliases, and construct no objects."""

    def __init__(self, name: str, numbered: bool) -> None:
        self._name, self._numbered = name, numbered
        self._yaml = YAML(typ="safe", pure=True)
        self._document = Document(None, {(): name})
        self._count = 0

    def read(self, text: str) -> Document:
        roots = [root for root in self._compose(text) if root.tag != _STANDARD + "null"]
        if len(roots) > 1:
            raise self._error(roots[1], (), "a second YAML document begins; keep only one")
        if roots:
            self._document.data = self._value(roots[0], (), 0)
        return self._document

    def _compose(self, text: str) -> list[Node]:
        lines = re.split(r"\r\n|\r|\n", text.replace("\N{NO-BREAK SPACE}", " "))
        for number, line in enumerate(lines):
            if re.match(r" *\t\s*[^\s#]", line):
                raise ValueError(f"{self._place(number)}: a tab in the indent; indent with spaces")
        text = "\n".join(lines).replace("\t", " ")
        try:
            with warnings.catch_warnings(action="ignore"):  # an anchor used twice is valid YAML
                return list(self._yaml.compose_all(text))
        except MarkedYAMLError as error:
            number = min(error.problem_mark.line, len(lines) - 1)
            problem = f"{error.problem}, near {shown(lines[number].strip())}"
            if error.context_mark and error.context_mark.line != number:
                problem += f" ({error.context} from line {error.context_mark.line + 1})"
        except ReaderError as error:
            number = text.count("\n", 0, error.position)
            problem = "it holds a control character"
        except RecursionError:
            raise ValueError(f"{self._name}: nested past the limit of {MAX_DEPTH} levels") from None
        except (AssertionError, ValueError) as error:  # an unknown %YAML version, a bad escape
            raise ValueError(f"{self._name}: not valid YAML: {error}") from None
        raise ValueError(f"{self._place(number)}: not valid YAML: {problem}")

    def _value(self, node: Node, key: Key, depth: int) -> Any:
        self._check(node, key, depth)
        if isinstance(node, ScalarNode):
            return self._scalar(node, key)
        if isinstance(node, MappingNode):
            return self._mapping(node, key, depth)
        for index, item in enumerate(node.value):
            self._document.places[*key, index] = self._place(item.start_mark.line)
        return [self._value(item, (*key, i), depth + 1) for i, item in enumerate(node.value)]

    def _check(self, node: Node, key: Key, depth: int) -> None:
        self._count += 1
        if self._count > MAX_VALUES:
            cause = f"with aliases expanded, it passes the limit of {MAX_VALUES:,} values"
            raise self._document.error(key[:1], cause)
        if depth > MAX_DEPTH:
            raise self._document.error(key[:1], f"nested past the limit of {MAX_DEPTH} levels")
        if str(node.tag).removeprefix(_STANDARD) not in _ALLOWED_TAGS:
            tag = str(node.tag).replace(_STANDARD, "!!")
            raise self._error(node, key, f"the tag {shown(tag)} is not allowed; give plain values")

    def _scalar(self, node: ScalarNode, key: Key) -> Any:
        kind = str(node.tag).removeprefix(_STANDARD)
        if kind in _TEXTS:
            return str(node.value)
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._yaml.constructor.construct_object(node, deep=True)
        except (ValueError, LookupError, MarkedYAMLError):
            raise self._error(node, key, f"cannot read {shown(node.value)} as {kind}") from None

    def _mapping(self, node: MappingNode, key: Key, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for label, value in node.value:
            if label.tag == _STANDARD + "merge":
                merged |= self._merged(value, key, depth)
                continue
            if not isinstance(label, ScalarNode):
                raise self._error(label, key, "a key must be a name, not a list or a mapping")
            self._check(label, key, depth)
            if label.value in own:
                first = own[label.value][0].start_mark.line + 1
                cause = f"duplicate key, first given on line {first}"
                raise self._error(label, (*key, label.value), cause)
            own[label.value] = label, value
        for name, (label, value) in own.items():
            self._document.places[*key, name] = self._place(label.start_mark.line)
            merged[name] = self._value(value, (*key, name), depth + 1)
        return merged

    def _merged(self, node: Node, key: Key, depth: int) -> dict[str, Any]:
        """What `<<` brings in. Of several mappings, the earlier wins."""
        sources = node.value if isinstance(node, SequenceNode) else [node]
        merged: dict[str, Any] = {}
        for source in reversed(sources):
            if not isinstance(source, MappingNode):
                raise self._error(source, key, "<< can merge only mappings")
            merged |= self._value(source, key, depth + 1)
        return merged

    def _place(self, line: int) -> str:
        return f"{self._name}, line {line + 1}" if self._numbered else self._name

    def _error(self, node: Node, key: Key, cause: str) -> ValueError:
        return Document(None, {(): self._place(node.start_mark.line)}).error(key, cause)
