"""Numba's compiler, driven by its private names. Only this file and `kit/machine.py` use them."""

import gc
import pickle
import random
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import callconv, codegen, compiler, cpu_options, ir, lowering, runtime, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numba.np import arrayobj

from pyramid_envs.support.compile_errors import explained
from pyramid_envs.support.forks import hold_while_forking
from pyramid_envs.support.rule_errors import Place, RuleError, is_users, located

LOCK = global_compiler_lock
hold_while_forking(binding.ffi.lib._lock)
hold_while_forking(LOCK)
Settings = dict[str, Any]  # Numba's flags, by name

_CONFIG: Any = numba.config
# Settings that cannot change our code. Schedulers set some of them for each worker.
_IDLE_SETTING = re.compile("NUM_THREADS|THREADING_|^CACHE_|CUDA|DISABLE_JIT")
_OUR_CODE = ("pyramid_envs.", "pyramid_training.")
_NUMBAS_INDEXING: Any = arrayobj.fix_integer_index
_NUMBAS_LOWERING: Any = lowering.Lower.lower_inst
_NUMBAS_RAISING: Any = callconv.CPUCallConv.build_excinfo_struct
# A user's game behaves as Python does, as far as it can: it may allocate, and its mistakes raise.
_CHECKED = {"nrt": True, "boundscheck": True, "error_model": "python"}


def configuration() -> str:
    """Numba's settings, whether from the environment, its config file or `numba.config`."""
    _CONFIG.reload_config()
    names = [name for name in vars(_CONFIG) if name.isupper() and not _IDLE_SETTING.search(name)]
    return repr([(name, getattr(_CONFIG, name)) for name in sorted(names)])


def processor() -> tuple[str, ...]:
    return cpu_target.target_context.codegen().magic_tuple()


def source_of(value: Any) -> Any:
    """The Python function behind an intrinsic or an `Entry`; anything else as it is."""
    if isinstance(value, numba.core.extending._Intrinsic):
        return value._defn
    return value.py_func if isinstance(value, Entry) else value


def address(compiled: Any) -> int:
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def as_bytes(compiled: Any) -> bytes | None:
    """None if the code holds an address in this process, as of a table too large to copy."""
    return None if compiled.library.has_dynamic_globals else serialize.dumps(compiled._reduce())


def from_bytes(content: Any) -> Any:
    runtime.rtsys.initialize(cpu_target.target_context)
    return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(content))


class Entry(CPUDispatcher):  # type: ignore[misc]
    """Python's way into a function, whose code comes from `machine_code(function, arguments)`."""

    def __init__(self, function: Any, machine_code: Callable[[Any, Any], Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True})
        self._machine_code = machine_code

    def compile(self, arguments: tuple[Any, ...]) -> Any:
        with LOCK:
            if arguments not in self.overloads:
                self.add_overload(self._machine_code(self.py_func, arguments))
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


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function and its rules. Made private, they need not be passed what they never read."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()


class _Job(NamedTuple):
    """One function being compiled, with all the rules that it calls."""

    checked: bool
    drafts: dict[Any, Any]
    callers: list[Any]  # the functions whose translation is under way
    places: list[Place | None]  # for each that is being lowered: its line, if it is a user's


_jobs: list[_Job] = []
_drafts: dict[Any, dict[Any, Any]] = {}


def compile_whole(function: Any, arguments: Any, result: Any, checked: bool, **flags: Any) -> Any:
    """`checked` is for a user's game. That may have been edited since, so it shares no drafts."""
    drafts = _drafts.setdefault(object() if checked else configuration(), {})
    with ExitStack() as stack:
        stack.enter_context(_compiling())
        _jobs.append(_Job(checked, drafts, [], []))
        stack.callback(_jobs.pop)
        if checked:
            stack.enter_context(_replaced(_CONFIG, "BOUNDSCHECK", None))
            stack.enter_context(_replaced(lowering.Lower, "lower_inst", _lower_with_checks))
            stack.enter_context(_replaced(callconv.CPUCallConv, "build_excinfo_struct", _raising))
        library = _Whole(cpu_target.target_context.codegen(), function.__qualname__)
        library.enable_object_caching()
        compiled = _translate(function, arguments, result, library, flags)
    if checked:  # a draft that prints, or raises with values, needs its environment
        for environment in compiled._find_referenced_environments():
            compiled.library.codegen.set_env(environment.env_name, environment)
    return compiled


def make_callable(function: Any, flags: Settings, overrun: str) -> None:
    """Let compiled code call `function`. `overrun` tells a user why it went out of bounds."""

    def draft(arguments: tuple[Any, ...]) -> Any:
        drafts = _jobs[-1].drafts if _jobs else _drafts.setdefault(configuration(), {})
        if (function, arguments) not in drafts:
            library = _Draft(cpu_target.target_context.codegen(), function.__qualname__)
            drafts[function, arguments] = _translate(
                function, arguments, None, library, flags | {"no_compile": True}
            )
        return drafts[function, arguments]

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            parameters = numba.core.utils.pysignature(function)
            try:
                given = parameters.bind(*arguments, **keywords).arguments
            except TypeError:
                return None
            kinds = (
                given[name] if name in given else numba.typeof(parameter.default)
                for name, parameter in parameters.parameters.items()
            )
            return draft(tuple(map(_widened, kinds))).signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = draft(signature.args)
        context.add_linking_libs(callee.library.with_callees())
        if is_users(function) or not _users_place():
            return context.call_internal(builder, callee.fndesc, signature, values)
        status, result = context.call_internal_no_propagate(
            builder, callee.fndesc, signature, values
        )
        with builder.if_then(status.is_error, likely=False):  # the user's line is the one to blame
            said = f"{function.__name__} {overrun}"
            context.call_conv.return_user_exc(builder, IndexError, (said,))
        return result

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    """Small integers reach a rule as int64, so that it is translated once for all of them."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def _translate(function: Any, arguments: Any, result: Any, library: Any, settings: Settings) -> Any:
    job = _jobs[-1] if _jobs else _Job(False, {}, [], [])
    flags = compiler.Flags()
    # Without Numba's runtime nothing can allocate, and no array is reference-counted.
    flags.nrt, flags.error_model = False, "numpy"
    flags.no_cfunc_wrapper = flags.no_cpython_wrapper = True
    for name, value in (settings | (_CHECKED if job.checked else {})).items():
        setattr(flags, name, cpu_options.FastMathOptions(value) if name == "fastmath" else value)
    if function in job.callers:
        raise RuleError(f"{Place.of(function)} calls itself, which a rule cannot: use a loop")
    contexts = cpu_target.typing_context, cpu_target.target_context
    # Letting a negative index count from the end would slow our code by a tenth.
    indexing = _index_as_it_is if str(function.__module__).startswith(_OUR_CODE) else None
    source = _with_a_name_of_its_own(function) if job.checked else _unchecked(function)
    job.callers.append(function)
    try:
        with _replaced(arrayobj, "fix_integer_index", indexing or _NUMBAS_INDEXING):
            return compiler.compile_extra(*contexts, source, arguments, result, flags, {}, library)
    except Exception as error:
        if job.checked and is_users(function) and not isinstance(error, RuleError):
            raise explained(function, error) from None
        raise
    finally:
        job.callers.pop()


def _index_as_it_is(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
    return context.cast(builder, index, kind, types.intp)


def _unchecked(function: Any) -> Any:
    """Numba drops a branch that a constant rules out, before it looks at what is there."""
    if "CHECKING" not in function.__code__.co_names:
        return function
    scope = function.__globals__ | {"CHECKING": False}
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def _with_a_name_of_its_own(function: Any) -> Any:
    """Code is linked by name, which an edited function shares with its cached earlier self."""
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    twin: Any = FunctionType(function.__code__, *parts)
    twin.__qualname__ = f"{function.__name__}_{secrets.token_hex(8)}"
    twin.__module__ = __name__  # loading the code imports this, and a script cannot be imported
    twin.is_users = is_users(function)
    return twin


def _users_place() -> Place | None:
    return _jobs[-1].places[-1] if _jobs and _jobs[-1].places else None


def _lower_with_checks(lower: Any, instruction: Any) -> None:
    function, place = lower.func_ir.func_id.func, None
    if getattr(function, "is_users", False):
        place = Place.of(function)._replace(line=instruction.loc.line)
    _jobs[-1].places.append(place)
    try:
        if place and isinstance(instruction, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            _check_that_it_fits(lower, instruction)
        if place and isinstance(instruction, ir.Assign):
            _refuse_own_dice(lower.typeof(instruction.target.name), place)
        _NUMBAS_LOWERING(lower, instruction)
    finally:
        _jobs[-1].places.pop()


def _check_that_it_fits(lower: Any, store: Any) -> None:
    """Left alone, 144 would be stored in an int8 as -112, and 0.5 as 0."""
    target, given = lower.typeof(store.target.name), types.unliteral(lower.typeof(store.value.name))
    is_field = isinstance(store, ir.SetAttr) and isinstance(target, types.Record)
    room = target.typeof(store.attr) if is_field else getattr(target, "dtype", None)
    if given == room or not isinstance(room, types.Integer):
        return
    if isinstance(given, types.Integer | types.Float):
        context, builder = lower.context, lower.builder
        wide = types.int64 if isinstance(given, types.Integer) else types.float64
        value = context.cast(builder, lower.loadvar(store.value.name), given, wide)
        kept = context.cast(builder, context.cast(builder, value, wide, room), room, wide)
        compare = builder.icmp_signed if wide == types.int64 else builder.fcmp_unordered
        with builder.if_then(compare("!=", value, kept), likely=False):
            said = f"{room} holds only whole numbers from {room.minval:,} to {room.maxval:,}"
            context.call_conv.return_user_exc(builder, OverflowError, (said,))


def _refuse_own_dice(kind: Any, place: Place) -> None:
    owner = getattr(getattr(kind, "typing_key", None), "__self__", None)
    if isinstance(owner, random.Random | np.random.RandomState):
        advice = "set s.player = CHANCE, and apply_chance is given the outcome"
        raise RuleError(place.saying(f"a rule cannot draw random numbers: {advice}"))


class _Located(NamedTuple):
    """Numba keeps an error's class as a pickle. This one turns into a class as it is raised."""

    kind: type[BaseException]
    place: Place

    def __reduce__(self) -> tuple[Any, ...]:
        return located, tuple(self)


def _raising(convention: Any, kind: Any, arguments: Any, *where: Any) -> tuple[Any, ...]:
    if kind and (place := _users_place()):
        return _Located(kind, place), arguments, tuple(place)
    return _NUMBAS_RAISING(convention, kind, arguments, *where)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextmanager
def _compiling() -> Iterator[None]:
    """Our code has no uncompiled form, whatever NUMBA_DISABLE_JIT says of the user's own."""
    collecting = gc.isenabled()
    gc.disable()  # the compiler makes millions of objects, and keeps most of them
    _let_llvm_add_branches(False)
    try:
        with _replaced(_CONFIG, "DISABLE_JIT", False):
            yield
    finally:
        _let_llvm_add_branches(True)
        if collecting:
            gc.enable()


def _let_llvm_add_branches(allowed: bool) -> None:
    """In a game they are guessed wrong. It adds them to unroll a loop, and for a `min` on x86."""
    binding.set_option("pyramid-envs", f"-unroll-runtime={int(allowed)}")
    binding.set_option("pyramid-envs", f"-x86-cmov-converter={int(allowed)}")
