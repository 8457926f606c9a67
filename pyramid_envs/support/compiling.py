"""How Python becomes machine code. Nothing is compiled until it is needed.

This file and `compile_cache` hold all our uses of Numba's private names.
"""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba import types
from numba.core import codegen, compiler, cpu_options
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numba.np import arrayobj

from pyramid_envs.support.compile_cache import cached
from pyramid_envs.support.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_GAME_CODE = ("pyramid_envs.games", "pyramid_envs.kit")
_NUMBAS_INDEXING: Any = arrayobj.fix_integer_index


def rule(function: Function) -> Function:
    """Let compiled code call `function`, inlined. Called from Python, it stays plain Python."""
    return _callable_in_compiled_code(function, forceinline=True)


def large_rule(function: Function) -> Function:
    """A `rule` that stays one function, where a copy for each caller would slow compiling."""
    return _callable_in_compiled_code(function)


def vector_rule(function: Function) -> Function:
    """A `rule` whose sums may be regrouped, to use vector instructions. They stay reproducible."""
    regrouping = cpu_options.FastMathOptions({"reassoc", "contract"})
    return _callable_in_compiled_code(function, forceinline=True, fastmath=regrouping)


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, cached on disk and free of the GIL."""
    return _Entry(function, targetoptions={"nopython": True})


def address_of(function: Callable[..., Any], signature: Any, title: str) -> int:
    """Compile a rule by itself, for `machine.caller`. `title` is what a person is waiting for.

    Its arguments must not overlap in memory.
    """
    compiled = _machine_code(function, signature.args, signature.return_type, title)
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


class _Entry(CPUDispatcher):  # type: ignore[misc]
    def compile(self, arguments: tuple[Any, ...]) -> Any:
        with global_compiler_lock:
            if arguments not in self.overloads:
                self.add_overload(_machine_code(self.py_func, arguments))
            return self.overloads[arguments].entry_point


class _Draft(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a rule as it was translated. Optimising only the finished whole halves the wait."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """What it calls is linked once, into the finished whole."""
        self._finalized = True

    def with_callees(self) -> list[Any]:
        return [self, *dict.fromkeys(self._linking_libraries)]


def _callable_in_compiled_code(function: Function, **settings: Any) -> Function:
    @cache
    def draft(arguments: tuple[Any, ...]) -> Any:
        library = _Draft(cpu_target.target_context.codegen(), function.__qualname__)
        return _compile(function, arguments, None, library, no_compile=True, **settings)

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return draft(tuple(map(_widened, arguments))).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = draft(signature.args)
        context.add_linking_libs(callee.library.with_callees())
        return context.call_internal(builder, callee.fndesc, signature, values)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def _widened(kind: Any) -> Any:
    """Small integers reach a rule as int64, so that it is translated once for all of them."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


@cache  # which also keeps the code in memory
def _machine_code(
    function: Callable[..., Any], arguments: Any, result: Any = None, title: str | None = None
) -> Any:
    def compile_now() -> Any:
        if title:
            _announce(title)
        with _compiling():
            from_python = {"no_cpython_wrapper": False, "release_gil": True}
            settings = {"noalias": True} if title else from_python
            return _compile(function, arguments, result, None, **settings)

    with global_compiler_lock:
        return cached(function, (*arguments, result), compile_now)


def _compile(function: Any, arguments: Any, result: Any, library: Any, **settings: Any) -> Any:
    flags = compiler.Flags()
    # Without Numba's runtime nothing can allocate, and no array is reference-counted.
    flags.nrt, flags.error_model = False, "numpy"
    flags.no_cfunc_wrapper = flags.no_cpython_wrapper = True
    for name, value in settings.items():
        setattr(flags, name, value)
    contexts = cpu_target.typing_context, cpu_target.target_context
    with _indexing(from_the_end=not function.__module__.startswith(_GAME_CODE)):
        return compiler.compile_extra(*contexts, function, arguments, result, flags, {}, library)


@contextmanager
def _indexing(from_the_end: bool) -> Iterator[None]:
    """Whether a negative index counts from the end. Allowing for that slows a game by a tenth."""

    def as_it_is(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        return context.cast(builder, index, kind, types.intp)

    before = arrayobj.fix_integer_index
    arrayobj.fix_integer_index = _NUMBAS_INDEXING if from_the_end else as_it_is
    try:
        yield
    finally:
        arrayobj.fix_integer_index = before


@contextmanager
def _compiling() -> Iterator[None]:
    """Our code has no uncompiled form, whatever NUMBA_DISABLE_JIT says of the user's own."""
    settings: Any = numba.config
    disabled, collecting = settings.DISABLE_JIT, gc.isenabled()
    settings.DISABLE_JIT = False
    gc.disable()  # the compiler makes millions of objects, and keeps most of them
    _let_llvm_add_branches(False)
    try:
        yield
    finally:
        _let_llvm_add_branches(True)
        settings.DISABLE_JIT = disabled
        if collecting:
            gc.enable()


def _let_llvm_add_branches(allowed: bool) -> None:
    """On x86 it turns a `min` or a `when` into a branch, which in a game is guessed wrong."""
    binding.set_option("pyramid-envs", f"-x86-cmov-converter={int(allowed)}")


@cache
def _announce(title: str) -> None:
    kept = "later runs reuse it" if cache_folder() else "no cache folder is writable"
    print(f"pyramid-envs: compiling {title} ({kept})", file=sys.stderr)
