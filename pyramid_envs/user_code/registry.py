"""The names that users give to their own code, so that configs and files can refer to it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from pyramid_envs.io.checks import short_repr
from pyramid_envs.parallel.registrations import share
from pyramid_envs.user_code.fingerprints import fingerprint


class _Entry(NamedTuple):
    value: Any
    fingerprint: str | None  # taken at once, while the source file is as it was run


_entries: dict[str, dict[str, _Entry]] = defaultdict(dict)  # by kind, and then by name


class Registry:
    """Things of one `kind`, such as "network". `function` is what a user calls to add one."""

    def __init__(self, kind: str, function: str) -> None:
        self.kind, self._function, self._entries = kind, function, _entries[kind]

    @property
    def advice(self) -> str:
        """To follow the sentence that says that a name is unknown."""
        return f". One of your own needs --import with the file that calls {self._function}"

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            known = f" (there is {', '.join(self)})" if self._entries else ""
            raise ValueError(
                f"the {self.kind} {short_repr(name)} is not registered{known}: use --import "
                f"with the file that calls {self._function}, or import that file first"
            )
        return self._entries[name].value

    def add(self, name: str, value: Any) -> None:
        """In this process and in its workers. It replaces any that has this name."""
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise ValueError(
                f"a {self.kind}'s name is up to 100 letters, digits and _.-, not {short_repr(name)}"
            )
        _add(self.kind, name, _Entry(value, _fingerprint(value)))

    def name_of(self, value: Any) -> str:
        """The name under which a class is registered, or else its own."""
        return next((name for name in self if self[name] is value), value.__name__)

    def fingerprint_of(self, value: Any) -> str | None:
        """Of its code, whether it is registered or not."""
        taken = [entry.fingerprint for entry in self._entries.values() if entry.value is value]
        return taken[0] if taken else _fingerprint(value)


def _add(kind: str, name: str, entry: _Entry) -> None:
    _entries[kind][name] = entry
    share(f"{kind} {name}", partial(_add, kind, name, entry))


def _fingerprint(value: Any) -> str | None:
    return fingerprint(value, value.__module__) if isinstance(value, type) else None
