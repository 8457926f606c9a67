"""The parts from which a YAML file's schema is built, with errors in plain words."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from pyramid_envs.support.checks import as_integer, check_format_version, one_of, shown
from pyramid_training.config.yaml_file import Document, Key

Model = TypeVar("Model", bound=BaseModel)

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class KeyProblem(ValueError):
    """Raised by a validator to blame a key inside the value that it was given."""

    def __init__(self, key: Key, cause: object) -> None:
        super().__init__(str(cause))
        self.key = key


class Section(BaseModel):
    """A mapping with known keys. Left empty, it takes its defaults."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)
    _misplaced: ClassVar[dict[str, str]] = {}  # keys that belong in a free-form part

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        given = {} if given is None else given
        if not isinstance(given, dict):
            raise ValueError(f"must be a mapping of `key: value` lines, not {shown(given)}")
        for name in given:
            if name not in cls.model_fields:
                raise KeyProblem((name,), f"unknown key{cls._hint(str(name))}")
        return given

    @classmethod
    def _hint(cls, name: str) -> str:
        homes = {key.rpartition(".")[2]: key for key, _ in reversed(list(cls.leaves()))}
        homes |= cls._misplaced | {key: key for key in cls.model_fields}
        nearest = difflib.get_close_matches(name[:100].lower().rpartition(".")[2], homes, 1)
        if not nearest:
            return f"; choose from {', '.join(cls.model_fields)}"
        section, _, leaf = homes[nearest[0]].rpartition(".")
        return f" (did you mean {leaf!r}{f', under {section!r}' if section else ''}?)"

    @classmethod
    def leaves(cls) -> Iterator[tuple[str, Any]]:
        """Each dotted key that has a description, with its pydantic field."""
        for name, info in cls.model_fields.items():
            if info.description:
                yield name, info
                continue
            for kind in get_args(info.annotation) or [info.annotation]:
                if isinstance(kind, type) and issubclass(kind, Section):
                    yield from ((f"{name}.{key}", leaf) for key, leaf in kind.leaves())


def validate(model: type[Model], document: Document) -> Model:
    """Check a document, or raise a ValueError with a line for each of the first problems."""
    _check_version(model, document)
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        problems = [str(_explained(problem, document)) for problem in error.errors()[:5]]
        raise ValueError("\n".join(problems)) from None


def _check_version(model: type[BaseModel], document: Document) -> None:
    """This comes first, since a newer format's keys would only be called unknown."""
    if isinstance(document.data, dict) and "format_version" in document.data:
        newest = model.model_fields["format_version"].default
        with document.blaming("format_version"):
            check_format_version(plain(document.data["format_version"]), newest)


def _explained(problem: Any, document: Document) -> ValueError:
    key, cause = problem["loc"], problem.get("ctx", {}).get("error")
    if problem["type"] == "missing":
        cause = "this key is required"
    elif not isinstance(cause, ValueError):
        wanted = problem["msg"].replace("Input should", "must")
        cause = f"{wanted}, not {_as_given(problem['input'])}"
    return document.error(key + getattr(cause, "key", ()), cause)


def plain(value: Any) -> Any:
    """What a value means, however it was typed: "3" and 3e0 are 3, and "yes" is True."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, str):
        if value.strip().lower() in _TRUTHS:
            return _TRUTHS[value.strip().lower()]
        for kind in (int, float):
            with suppress(ValueError):
                return plain(kind(value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def as_list(value: Any) -> list[Any]:
    """A list, from a list, one item or nothing."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def whole(low: int, high: int) -> BeforeValidator:
    def check(value: Any) -> int:
        number = as_integer(plain(value))
        if number is None or not low <= number <= high:
            raise _refusal(f"a whole number from {low:,} to {high:,}", value)
        return number

    return BeforeValidator(check)


def real(low: float, high: float, *, above: bool = False) -> BeforeValidator:
    """A number from `low` to `high`; with `above`, `low` itself is refused."""
    span = f"above {low:g}, up to {high:g}" if above else f"from {low:g} to {high:g}"

    def check(value: Any) -> float:
        number = plain(value)
        is_number = isinstance(number, int | float) and not isinstance(number, bool)
        if not is_number or not low <= number <= high or (above and number == low):
            raise _refusal(f"a number {span}", value)
        return float(number)

    return BeforeValidator(check)


def choice(*names: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: one_of("value", value.lower() if isinstance(value, str) else value, names)
    )


def _refusal(wanted: str, value: Any) -> ValueError:
    has_comma = isinstance(value, str) and "," in value
    hint = " (write numbers without commas, as in 1_000_000 or 0.5)" if has_comma else ""
    return ValueError(f"must be {wanted}, not {_as_given(value)}{hint}")


def _as_given(value: Any) -> str:
    return "empty" if value is None else shown(value)
