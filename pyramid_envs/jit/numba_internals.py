"""Numba's compiler, driven by its private names. No other module uses those, or llvmlite's.

The parts of `numba.core` that other modules need are imported here too, so that this is the one
file to go through when pyproject.toml's bound on Numba is raised.
"""

import gc
import pickle
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FunctionType
from typing import Any, NamedTuple

import numba
from llvmlite import binding
from numba import types
from numba.core import (
    byteflow,
    callconv,
    cgutils,
    codegen,
    compiler,
    compiler_machinery,
    cpu,
    event,
    inline_closurecall,
    interpreter,
    ir,
    ir_utils,
    lowering,
    runtime,
    serialize,
    typed_passes,
    untyped_passes,
)
from numba.core.compiler_lock import global_compiler_lock
from numba.core.extending import _Intrinsic
from numba.core.imputils import lower_constant
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.npydecl import parse_dtype
from numba.core.typing.templates import AbstractTemplate, builtin_registry, infer_global
from numba.extending import lower_builtin
from numba.np import arrayobj, numpy_support

from pyramid_envs.jit.compile_errors import explained
from pyramid_envs.jit.rule_errors import Place, RuleError, is_users
from pyramid_envs.parallel.forks import hold_while_forking

TYPING = cpu_target.typing_context
LOCK = global_compiler_lock
hold_while_forking(binding.ffi.lib._lock)
hold_while_forking(LOCK)
Settings = dict[str, Any]  # Numba's flags, by name

_CONFIG: Any = numba.config
# Settings that cannot change our code. Schedulers set some of them for each worker.
_IDLE_SETTING = re.compile("NUM_THREADS|THREADING_|^CACHE_|CUDA|DISABLE_JIT")
_NUMBAS_INDEXING: Any = arrayobj.fix_integer_index
# A user's game behaves as Python does, as far as it can: it may allocate, and its mistakes raise.
_CHECKED = {"nrt": True, "boundscheck": True, "error_model": "python"}

# Numba's allocator, for `checked.stack_memory`: its functions, and the words of a block's header.
ALLOCATOR = {
    "new_array": "NRT_MemInfo_alloc_aligned",
    "new_container": "NRT_MemInfo_new_varsize_dtor",
    "new_text": "NRT_MemInfo_alloc",
    "new_dict": "NRT_MemInfo_alloc_dtor",
    "new_data": "NRT_MemInfo_varsize_alloc",
    "resize_data": "NRT_MemInfo_varsize_realloc",
    "free_data": "NRT_MemInfo_varsize_free",
    "keep": "NRT_incref",
    "drop": "NRT_decref",
    "destroy": "NRT_MemInfo_call_dtor",
    "allocate": "NRT_Allocate",
    "free": "NRT_Free",
}
MEMORY_HEADER = ("references", "destructor", "destructor_data", "data", "size", "home")
# The outside functions by which no array, list or set can reach Python, as in an error's message.
KEEPS_NOTHING = re.compile(
    "|".join(ALLOCATOR.values())
    + r"|llvm\..*|[a-z0-9]+|Py(Bool|Bytes|Err|Float|Long|Number|Tuple|Unicode)?_\w+|PyObject_Hash"
    + r"|numba_(unpickle|runtime_build_excinfo_struct|attempt_nocopy_reshape)"
    + r"|numba_(gettyperecord|dict_\w+)"
)


def configuration() -> str:
    """Numba's settings, whether from the environment, its config file or `numba.config`."""
    _CONFIG.reload_config()
    names = [name for name in vars(_CONFIG) if name.isupper() and not _IDLE_SETTING.search(name)]
    return repr([(name, getattr(_CONFIG, name)) for name in sorted(names)])


def processor() -> tuple[str, ...]:
    return cpu_target.target_context.codegen().magic_tuple()


def source_of(value: Any) -> Any:
    """The Python function behind an intrinsic or an `Entry`; anything else as it is."""
    if isinstance(value, _Intrinsic):
        return value._defn
    return value.py_func if isinstance(value, Entry) else value


def is_overloaded(function: Any) -> bool:
    """Whether Numba has been taught to call this very function, as by `register_jitable`."""
    return any(known is function for known, _ in builtin_registry.globals)


def address(compiled: Any) -> int:
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def as_bytes(compiled: Any) -> bytes | None:
    """None if the code holds an address in this process, as of a table too large to copy."""
    return None if compiled.library.has_dynamic_globals else serialize.dumps(compiled._reduce())


def from_bytes(content: Any) -> Any:
    runtime.rtsys.initialize(cpu_target.target_context)
    return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(content))


def definitions(function_ir: Any, afresh: bool = False) -> dict[str, list[Any]]:
    """What is assigned to each variable."""
    if afresh:
        function_ir._definitions = ir_utils.build_definitions(function_ir.blocks)
    return function_ir._definitions


def value_of(structure: Any) -> Any:
    """An array that code is being generated for, as one LLVM value."""
    return structure._getvalue()


def new_array(context: Any, builder: Any, kind: Any, shape: list[Any]) -> Any:
    return value_of(arrayobj._empty_nd_impl(context, builder, kind, shape))


class CallableIntrinsic(_Intrinsic):  # type: ignore[misc]
    """An intrinsic that plain Python can call too: it then runs `function`."""

    def __init__(self, function: Any, typing: Any, literals: bool) -> None:
        super().__init__(function.__name__, typing, prefer_literal=literals)
        self._register()
        self._function = function
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(function, name))

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def __reduce__(self) -> str:
        return self.__qualname__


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

    pipeline: Any = None  # of a user's game
    _final_module: Any

    def finalize(self) -> None:
        """Linking takes only what is needed so far, so Numba's runtime must come after all."""
        self._linking_libraries.sort(key=lambda library: not isinstance(library, _Draft))
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        if not self.pipeline:
            return super()._optimize_final_module()
        self._remove_idle_checks()
        module = self._final_module
        if text := self.pipeline.after_inlining(str(module)):
            self._final_module = binding.parse_assembly(text)
            self._final_module.name = module.name
        # Loops over a small board are unrolled by now, and only this pass vectorises those.
        with replaced(_CONFIG, "SLP_VECTORIZE", True):
            return super()._optimize_final_module()

    def _remove_idle_checks(self) -> None:
        """A round of optimising that leaves loops whole. Numba's own can then vectorise them."""
        inlining, builder = self._codegen._module_pass_manager(opt=0, cost="cheap")
        inlining.run(self._final_module, builder)  # as Numba begins: or tuples make no tables
        tuning = binding.create_pipeline_tuning_options(speed_level=1)
        tuning.loop_vectorization = tuning.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _Job(NamedTuple):
    """One function being compiled, with all the rules that it calls."""

    pipeline: Any  # for a user's rules, and for all that they call; None in our own code
    drafts: dict[Any, Any]
    callers: list[tuple[Any, Any]]  # the functions under translation, with their pipelines

    def pipeline_for(self, function: Any) -> Any:
        inherited = self.callers[-1][1] if self.callers else None
        return self.pipeline if is_users(function) else inherited


_jobs: list[_Job] = []
_environments: list[Any] = []  # machine code points to them, but does not keep them alive
_drafts: dict[Any, dict[Any, Any]] = {}


def compile_whole(function: Any, arguments: Any, result: Any, pipeline: Any, **flags: Any) -> Any:
    """A `pipeline` is for a user's game, which may be edited, and so shares no drafts."""
    drafts = {} if pipeline else _drafts.setdefault(configuration(), {})
    with ExitStack() as stack:
        stack.enter_context(_compiling())
        _jobs.append(_Job(pipeline, drafts, []))
        stack.callback(_jobs.pop)
        if pipeline:
            stack.enter_context(replaced(_CONFIG, "BOUNDSCHECK", None))
        library = _Whole(cpu_target.target_context.codegen(), function.__qualname__)
        library.pipeline = pipeline
        library.enable_object_caching()
        compiled = _translate(function, arguments, result, library, flags)
    if pipeline:  # a draft that prints, or raises with values, needs its environment
        for environment in compiled._find_referenced_environments():
            compiled.library.codegen.set_env(environment.env_name, environment)
            _environments.append(environment)
    return compiled


def _job() -> _Job:
    return _jobs[-1] if _jobs else _Job(None, _drafts.setdefault(configuration(), {}), [])


def make_callable(function: Any, flags: Settings) -> None:
    """Let compiled code call `function`."""

    def draft(arguments: tuple[Any, ...]) -> Any:
        job = _job()
        key = function, arguments, job.pipeline_for(function)
        if key not in job.drafts:
            library = _Draft(cpu_target.target_context.codegen(), function.__qualname__)
            settings = flags | {"no_compile": True}
            job.drafts[key] = _translate(function, arguments, None, library, settings)
        return job.drafts[key]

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
        return context.call_internal(builder, callee.fndesc, signature, values)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)


def _widened(kind: Any) -> Any:
    """Small integers reach a rule as int64, so that it is translated once for all of them."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def _translate(function: Any, arguments: Any, result: Any, library: Any, settings: Settings) -> Any:
    job, flags = _job(), compiler.Flags()
    pipeline = job.pipeline_for(function)
    # Without Numba's runtime nothing can allocate, and no array is reference-counted.
    flags.nrt, flags.error_model = False, "numpy"
    flags.no_cfunc_wrapper = flags.no_cpython_wrapper = True
    for name, value in (settings | (_CHECKED if job.pipeline else {})).items():
        setattr(flags, name, value)
    if (function, pipeline) in job.callers:
        raise RuleError(f"{Place.of(function)} calls itself, which a rule cannot: use a loop")
    contexts = TYPING, cpu_target.target_context
    # Letting a negative index count from the end would slow our code by a tenth.
    indexing = _NUMBAS_INDEXING if pipeline or is_users(function) else _index_as_it_is
    source = function if pipeline else _unchecked(function)
    source = _with_a_name_of_its_own(source) if job.pipeline else source
    work: Any = *contexts, source, arguments, result, flags, {}, library
    job.callers.append((function, pipeline))
    try:
        with replaced(arrayobj, "fix_integer_index", indexing):
            return compiler.compile_extra(*work, pipeline_class=pipeline or compiler.Compiler)
    except Exception as error:
        if pipeline and is_users(function) and not isinstance(error, RuleError):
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


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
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
        with replaced(_CONFIG, "DISABLE_JIT", False):
            yield
    finally:
        _let_llvm_add_branches(True)
        if collecting:
            gc.enable()


def _let_llvm_add_branches(allowed: bool) -> None:
    """In a game they are guessed wrong. It adds them to unroll a loop, and for a `min` on x86."""
    binding.set_option("pyramid-envs", f"-unroll-runtime={int(allowed)}")
    binding.set_option("pyramid-envs", f"-x86-cmov-converter={int(allowed)}")
