"""pydantic for YAML that people write: lenient about spelling, with errors in plain words."""

import difflib
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Strict,
    ValidationError,
    model_validator,
)

from pyramid_envs.io.checks import check_format_version, short_repr
from pyramid_envs.io.settings import plain, real
from pyramid_envs.io.yaml_file import Document, Key
from pyramid_training.config.neighbours import advice_on_key, advice_on_value

Model = TypeVar("Model", bound="Section")

Whole = Annotated[int, Strict(), BeforeValidator(plain)]
Real = Annotated[float, Strict(), BeforeValidator(real)]
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
MayBeEmpty = BeforeValidator(lambda section: {} if section is None else section)


class KeyProblem(ValueError):
    """Raised by a validator to blame a key inside the value that it was given."""

    def __init__(self, key: Key, cause: object) -> None:
        super().__init__(str(cause))
        self.key = key


class Section(BaseModel):
    """A mapping with known keys. Left empty, it takes its defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
    _misplaced: ClassVar[dict[str, str]] = {}  # keys that belong in a free-form part
    _may_be_empty = model_validator(mode="before")(MayBeEmpty.func)

    @classmethod
    def leaves(cls) -> Iterator[tuple[str, Any]]:
        """Each dotted key that has a description, with its pydantic field."""
        for name, info in cls.model_fields.items():
            if info.description:
                yield name, info
            elif section := cls._section(name):
                yield from ((f"{name}.{key}", leaf) for key, leaf in section.leaves())

    @classmethod
    def hint(cls, unknown: Key) -> str:
        """What may have been meant by a key that does not exist."""
        name = str(unknown[0])
        if unknown[1:] and (inner := cls._section(name)):
            return inner.hint(unknown[1:])
        if unknown[1:] and name == "opponents":
            return "; choose from start, end"
        if advice := advice_on_key(name):
            return f" ({advice})"
        homes: dict[str, list[str]] = {}
        for key, _ in cls.leaves():
            homes.setdefault(key.rpartition(".")[2], []).append(key)
        moved = cls._misplaced | {key: key for key in cls.model_fields}
        homes |= {written: [key] for written, key in moved.items()}
        nearest = difflib.get_close_matches(name[:100].lower().rpartition(".")[2], homes, 1)
        if not nearest:
            return f"; choose from {', '.join(cls.model_fields)}"
        places = [key.rpartition(".") for key in homes[nearest[0]]]
        under = " or ".join(repr(section) for section, _, _ in places if section)
        return f" (did you mean {places[0][2]!r}{under and f', under {under}'}?)"

    @classmethod
    def _section(cls, name: str) -> "type[Section] | None":
        kind = cls.model_fields[name].annotation
        kinds = (each for each in get_args(kind) or [kind] if isinstance(each, type))
        return next((each for each in kinds if issubclass(each, Section)), None)


def validate(model: type[Model], document: Document) -> Model:
    """Check a document, or raise a ValueError with a line for each of the first problems."""
    if isinstance(document.data, dict) and "format_version" in document.data:
        with document.blaming("format_version"):  # first, or a newer format's keys are "unknown"
            newest = model.model_fields["format_version"].default
            check_format_version(plain(document.data["format_version"]), newest)
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        problems = (document.error(*explained(model, each)) for each in error.errors()[:5])
        raise ValueError("\n".join(map(str, problems))) from None


def as_list(value: Any) -> list[Any]:
    """A list, from a list, one item or nothing."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def explained(model: type[Section], problem: Any) -> tuple[Key, object]:
    key, given = problem["loc"], problem["input"]
    wanted = problem["msg"].replace("Input should", "must").replace("valid integer", "whole number")
    match problem["type"]:
        case "missing":
            return key, "this key is required"
        case "extra_forbidden":
            return key, f"unknown key{model.hint(key)}"
        case "value_error":
            return key + getattr(problem["ctx"]["error"], "key", ()), problem["ctx"]["error"]
        case "model_type":
            wanted = "must be a mapping of `key: value` lines"
        case "float_type" if advice := advice_on_value(given):
            return key, advice
        case "int_type" | "float_type" if isinstance(given, str) and "," in given:
            wanted += " without commas, as in 1_000_000 or 0.5"
    return key, f"{wanted}, not {'empty' if given is None else short_repr(given)}"
