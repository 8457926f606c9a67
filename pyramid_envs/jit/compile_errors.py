"""Why a user's function cannot be compiled, in a line instead of Numba's pages."""

import dis
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pyramid_envs.jit.rule_errors import Place, RuleError

REFUSAL = "Not in a rule: "  # it marks our own words among Numba's

_COLOUR = re.compile(r"\x1b\[\d*m")
_POSITION = re.compile(r"Record\(.*?;\d+;(True|False)\)")
_LINES = [r"(?m){} \((\d+)\)$", r'{}", line (\d+)', r"\(line (\d+)\)"]  # after a file's name
_CONSTANTS = "from outside itself, a rule can read only numbers, tuples and NumPy arrays"
_EXPLANATIONS = {  # from what Numba says
    r"Untyped global name '(\w+)'.*<class 'function'>": r"a rule calls \1, so that needs @rule",
    r"Untyped global name '(\w+)'.*<class '(type|builtin_\w+)'>": r"\1 cannot be compiled",
    r"Cannot infer the type of variable '(\w+)[^']*'.*list\(undefined\)": (
        r"it is not known what the list \1 holds: fill it with append, instead of += or extend"
    ),
    r"yield in a closure": "a generator cannot be compiled: make it a list, in [ and ]",
    r"Untyped global name '(\w+)'.*<class '([\w.]+)'>": rf"\1 is a \2; {_CONSTANTS}",
    r"use of a (?:reflected )?(\w+).* variable '(\w+)' in globals": rf"\2 is a \1; {_CONSTANTS}",
    r"NameError: name '(\w+)' is not defined": r"name '\1' is not defined",
    r"^KeyError: '(\w+)'": r"the position has no field \1: declare it with stored(...)",
    r"unsupported opcode \(IMPORT_NAME": "it cannot be compiled with an import inside it",
    r"No implementation of function Function\(<function (\w+) at ": (
        r"\1 cannot be compiled with these arguments"
    ),
    f"{REFUSAL}(.*)": r"\1",
    r"No implementation of function .* found for signature:\s+>>> (.*)": (
        r"it cannot be compiled: there is no \1"
    ),
}


def explained(function: Callable[..., Any], error: Exception) -> RuleError:
    said = _POSITION.sub("position", _COLOUR.sub("", f"{type(error).__name__}: {error}"))
    if found := _first_match(_EXPLANATIONS, said):
        problem = found.expand(_EXPLANATIONS[found.re.pattern])
    else:
        lines = (line.strip() for line in _COLOUR.sub("", str(error)).splitlines())
        first = next((line for line in lines if line and "mode pipeline" not in line), said)
        problem = f"it cannot be compiled: {_POSITION.sub('position', first)[:200]}"
    place = Place.of(function)
    file = re.escape(Path(place.file).name)
    if line := _first_match((pattern.format(file) for pattern in _LINES), said):
        place = place._replace(line=int(line[1]))
    elif found:  # the first line that mentions the name at fault
        for step in dis.get_instructions(function):
            if step.argval in found.groups() and step.positions and step.positions.lineno:
                place = place._replace(line=step.positions.lineno)
                break
    return RuleError(place.saying(problem))


def _first_match(patterns: Iterable[str], text: str) -> re.Match[str] | None:
    return next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)
