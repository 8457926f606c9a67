"""A forked child has only the thread that forked, so it must inherit no other thread's lock."""

import functools
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


def hold_while_forking(lock: AbstractContextManager[Any]) -> None:
    """Make a fork wait for `lock`. Of several, the last to be given here is taken first."""

    def release() -> None:
        lock.__exit__(None, None, None)

    around_forks(before=lock.__enter__, after_in_parent=release, after_in_child=release)


def around_forks(**hooks: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):  # Windows cannot fork
        os.register_at_fork(**hooks)


class cached_property(functools.cached_property[Value]):
    """As from Python 3.12 on. In 3.11, it holds one lock for all instances while it computes."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
