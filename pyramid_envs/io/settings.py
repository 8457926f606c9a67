"""Settings as people type them: `KEY=VALUE`, and numbers and truths in any spelling."""

from contextlib import suppress
from typing import Any

from pyramid_envs.io.checks import as_integer, short_repr
from pyramid_envs.io.separators import ThreeDecimals, check_count
from pyramid_envs.io.yaml_file import Document, parse_yaml

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_setting(flag: str, text: str, example: str, form: str = "{}") -> tuple[str, Document]:
    """The key and value of a flag's `KEY=VALUE`. The value, once put in `form`, is YAML."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise ValueError(f"{flag} takes KEY=VALUE, such as {example}, not {short_repr(text)}")
    return key, parse_yaml(form.format(value), f"{flag} {short_repr(text)}", numbered=False)


def plain(value: Any) -> Any:
    """What a value means, however it was typed: "3" and 3e0 are 3, and "yes" is True.

    Its numbers are taken to be counts, so one like 100.000 is refused.
    """
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, str | ThreeDecimals):
        check_count(str(value))
    if isinstance(value, str):
        if value.strip().lower() in _TRUTHS:
            return _TRUTHS[value.strip().lower()]
        for kind in (int, float):
            with suppress(ValueError):
                return plain(kind(value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if (number := as_integer(value)) is None else number


def real(value: Any) -> Any:
    """The same for a number that need not be whole, in which a point is a decimal point."""
    if isinstance(value, str | float):
        with suppress(ValueError):
            return float(value)
    return plain(value)
