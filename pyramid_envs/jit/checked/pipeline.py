"""Numba's compiler with our own steps in it, and with the file and line in every error."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import ir as llvm
from numba import types
from numba.extending import box, models, register_model

from pyramid_envs.jit.checked import numbers
from pyramid_envs.jit.checked.plans import Code
from pyramid_envs.jit.checked.rewriting import Rewriter
from pyramid_envs.jit.checked.stack_memory import with_stack_memory
from pyramid_envs.jit.checked.unrolling import unroll_tuples
from pyramid_envs.jit.numba_internals import (
    byteflow,
    callconv,
    compiler,
    compiler_machinery,
    cpu,
    inline_closurecall,
    interpreter,
    lowering,
    replaced,
    typed_passes,
    untyped_passes,
)
from pyramid_envs.jit.rule_errors import Place, is_users, located


@cache
def sources() -> bytes:
    """All that is in this package, for the names of the machine code that it makes."""
    return b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    after_inlining = staticmethod(with_stack_memory)

    def define_pipelines(self) -> list[Any]:
        context = self.state.targetctx  # a copy, made for this function
        context.__class__ = _Context
        context.error_model = callconv.create_error_model("python", context)
        steps = compiler_machinery.PassManager("checked")
        for step, about in compiler.DefaultPassBuilder.define_nopython_pipeline(self.state).passes:
            steps.add_pass(_IN_PLACE_OF.get(step, step), about)
        steps.finalize()
        return [steps]


def _step(base: Any, work: Callable[[Callable[[], None], Any], None]) -> Any:
    """A pass that calls `work` with the base pass's own work, and the compiler's state."""

    def run_pass(self: Any, state: Any) -> bool:
        work(partial(base.run_pass, self, state), state)
        return True

    name = f"checked_{base.__name__}"
    step = type(name, (base,), {"_name": name, "run_pass": run_pass, "__init__": lambda self: None})
    return compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(step)


def _without_shortcuts(translate: Callable[[], None], state: Any) -> None:
    """Numba merges a temporary into the variable that it is stored in, which breaks `:=`.

    It also fills `np.array([... for ...])` in place, by stores that would go unchecked.
    """
    with (
        replaced(interpreter.Interpreter, "_var_used_in_binop", lambda *_: True),
        replaced(inline_closurecall, "enable_inline_arraycall", False),
        replaced(byteflow.TraceRunner, "op_SET_ADD", _add_to_set),
    ):
        translate()


def _add_to_set(_: Any, state: Any, instruction: Any) -> None:
    """In a set comprehension, Numba's own takes the loop's iterator for the set."""
    value, temporaries = state.pop(), {"addvar": state.make_temp(), "res": state.make_temp()}
    state.append(instruction, value=value, target=state.peek(instruction.arg), **temporaries)


def _compiling_lambdas(convert: Callable[[], None], state: Any) -> None:
    with replaced(numba, "njit", partial(numba.njit, pipeline_class=Pipeline, boundscheck=True)):
        convert()


def _rewriting(unroll: Callable[[], None], state: Any) -> None:
    unroll()
    Rewriter(state.func_ir, Place.of(state.func_id.func)).run()
    state.typingctx.refresh()  # with the operations that were made on the way


def _unrolling(legalise: Callable[[], None], state: Any) -> None:
    if not state.func_ir.is_generator:  # whose pauses cannot be copied
        unroll_tuples(state.func_ir.blocks, state.typemap)
    legalise()


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_inst(self, instruction: Any) -> None:
        """The builder goes wherever code is emitted, so it carries the line to blame."""
        function = self.func_ir.func_id.func
        if getattr(function, "is_users", is_users(function)):
            self.builder.place = Place.of(function)._replace(line=instruction.loc.line)
        super().lower_inst(instruction)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "checked_lowering"
    lowering_class = _Lower


_AROUND = {
    untyped_passes.TranslateByteCode: _without_shortcuts,
    untyped_passes.InlineClosureLikes: _without_shortcuts,
    untyped_passes.MakeFunctionToJitFunction: _compiling_lambdas,
    untyped_passes.LiteralUnroll: _rewriting,
    typed_passes.IRLegalization: _unrolling,
}
_IN_PLACE_OF = {base: _step(base, work) for base, work in _AROUND.items()}
_IN_PLACE_OF[typed_passes.NativeLowering] = _Lowering


class _Context(cpu.CPUContext):  # type: ignore[misc]
    @property
    def call_conv(self) -> Any:
        return _Convention(self)

    def cast(self, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
        """A variable that is given a float anywhere is a float throughout."""
        if hasattr(builder, "place") and (given, wanted) == (types.int64, types.float64):
            return numbers.exact_float(Code(self, builder), value, given)
        return super().cast(builder, value, given, wanted)


class _Convention(callconv.CPUCallConv):  # type: ignore[misc]
    """An error that is raised on a user's line, or passes through one, gets that line."""

    def set_static_user_exc(self, builder: Any, exc: Any, *rest: Any, **named: Any) -> None:
        super().set_static_user_exc(builder, _at_its_place(builder, exc), *rest, **named)

    def set_dynamic_user_exc(self, builder: Any, exc: Any, *rest: Any, **named: Any) -> None:
        super().set_dynamic_user_exc(builder, _at_its_place(builder, exc), *rest, **named)

    def build_excinfo_struct(self, exc: Any, arguments: Any, *where: Any) -> tuple[Any, ...]:
        if hasattr(exc, "place"):
            return _Located(exc), arguments, tuple(exc.place)
        return super().build_excinfo_struct(exc, arguments, *where)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if hasattr(builder, "place") and not getattr(builder, "_in_try_block", False):
            with builder.if_then(status.is_user_exc):
                passing = builder.place, status.excinfoptr
                self.return_dynamic_user_exc(builder, _Passing, passing, (None, _RAISED))
        super().return_status_propagate(builder, status)


def _at_its_place(builder: Any, kind: Any) -> Any:
    is_ours = kind in (None, _Passing) or not hasattr(builder, "place")
    return kind if is_ours else located(kind, builder.place)


class _Located:
    """Numba keeps an error's class as a pickle. This one turns into a class as it is raised."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def __reduce__(self) -> tuple[Any, ...]:
        return located, (self._kind.kind, self._kind.place)


class _Passing(Exception):
    """Raised for a callee's error. It turns into that error, with a place if it had none."""

    def __new__(cls, place: Place, raised: tuple[Any, ...]) -> Any:
        kind, arguments, _ = raised
        if kind is StopIteration:  # from Numba's `min` and `max`
            kind, arguments = ValueError, ("the sequence is empty",)
        return (kind if hasattr(kind, "place") else located(kind, place))(*arguments)


class _Raised(types.Type):  # type: ignore[misc]
    """An error on its way out of compiled code. In Python: its class, arguments and source."""


_RAISED = _Raised("raised")


@register_model(_Raised)
class _RaisedModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, llvm.PointerType(callconv.excinfo_t))


@box(_Raised)  # type: ignore[untyped-decorator]
def _as_python(kind: Any, raised: Any, boxing: Any) -> Any:
    status = SimpleNamespace(excinfoptr=raised)
    return boxing.context.call_conv.unpack_exception(boxing.builder, boxing.pyapi, status)
