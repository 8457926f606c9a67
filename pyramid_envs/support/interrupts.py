"""Ctrl-C for the command line, from its first import to its exit. A library's user is let be."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_STATUS = 130


@contextmanager
def interruptible() -> Iterator[None]:
    """Inside, Ctrl-C raises KeyboardInterrupt, so that the work can stop in good order."""
    if signal.getsignal(signal.SIGINT) is not _exit_at_once:
        yield
        return
    presses = []

    def interrupt(number: int, _frame: object) -> None:
        presses.append(number)
        raise KeyboardInterrupt

    sys.unraisablehook = _interrupt_again
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception):  # an interrupted import may raise anything
        if not presses:
            raise
        sys.exit(EXIT_STATUS)
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)


def _exit_at_once(_number: int, _frame: object) -> None:
    os._exit(EXIT_STATUS)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops a Ctrl-C that lands in a destructor or a callback of the compiler."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def _is_our_command() -> bool:
    program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
    return os.path.basename(program) in ("pyramid-envs", "pyramid-envs.exe", "pyramid_envs")  # noqa: PTH119


# The package's slow imports come before any of the command's own code, so this cannot wait for it.
if _is_our_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, _exit_at_once)
