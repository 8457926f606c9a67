"""An operation is planned from the types of its operands, and then emitted as LLVM code."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from llvmlite import ir
from numba import TypingError, types
from numba.extending import intrinsic

from pyramid_envs.jit.compile_errors import REFUSAL
from pyramid_envs.jit.numba_internals import TYPING


class Code(NamedTuple):
    """Where code is being emitted."""

    context: Any
    builder: Any

    def raise_if(self, condition: Any, kind: type[Exception], message: str) -> None:
        with self.builder.if_then(condition, likely=False):
            self.context.call_conv.return_user_exc(self.builder, kind, (message,))

    def cast(self, value: Any, given: Any, wanted: Any) -> Any:
        return self.context.cast(self.builder, value, given, wanted)

    def kept(self, value: Any, kind: Any) -> Any:
        """A new reference."""
        self.context.nrt.incref(self.builder, kind, value)
        return value

    def drop(self, value: Any, kind: Any) -> None:
        self.context.nrt.decref(self.builder, kind, value)

    def members(self, value: Any, kind: Any) -> list[Any]:
        """Of a tuple. Where it has just been packed, they are the very values that were."""
        packed: dict[int, Any] = {}
        while isinstance(value, ir.InsertValue) and len(value.indices) == 1:
            packed.setdefault(value.indices[0], value.value)
            value = value.aggregate
        return [packed.get(i) or self.builder.extract_value(value, i) for i in range(len(kind))]


class Plan(NamedTuple):
    """`emit(code, *operands)` borrows its operands, and gives a new reference."""

    result: Any
    emit: Callable[..., Any]

    def then(self, planner: Callable[[Any], "Plan"]) -> "Plan":
        """Go on to do something with the result."""
        return planner(self.result).of(self)

    def of(self, *operands: "Plan") -> "Plan":
        """With operands that these plans make, each from all that is given."""

        def emit(code: Code, *given: Any) -> Any:
            made = [operand.emit(code, *given) for operand in operands]
            result = self.emit(code, *made)
            for value, operand in zip(made, operands, strict=True):
                code.drop(value, operand.result)
            return result

        return Plan(self.result, emit)


def given(kind: Any, place: int = 0) -> Plan:
    """An operand as it is."""
    return Plan(kind, lambda code, *operands: code.kept(operands[place], kind))


def refuse(problem: str) -> NoReturn:
    raise TypingError(f"{REFUSAL}{problem}")


def numbas(function: Any, *kinds: Any) -> Plan:
    """What Numba itself makes of a call."""
    callee = TYPING.resolve_value_type(function)
    signature = TYPING.resolve_function_type(callee, kinds, {})
    if signature is None:
        raise TypingError(f"there is no {function.__name__}{kinds}")

    def emit(code: Code, *operands: Any) -> Any:
        values = list(map(code.cast, operands, kinds, signature.args))
        values += [code.context.get_dummy_value() for _ in signature.args[len(kinds) :]]  # omitted
        return code.context.get_function(callee, signature)(code.builder, values)

    return Plan(signature.return_type, emit)


def operation(planner: Callable[..., Plan]) -> Any:
    """What compiled code can call."""

    def typing(_: Any, *kinds: Any) -> Any:
        plan = planner(*kinds)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            code = Code(context, builder)
            return plan.emit(code, *code.members(arguments[0], kinds))

        return plan.result(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(typing)


def with_values(planner: Callable[..., Plan]) -> Callable[..., Plan]:
    """An operand that may be None raises a TypeError if it is, and is otherwise its value."""

    def plan(*kinds: Any) -> Plan:
        if not any(isinstance(kind, types.Optional) for kind in kinds):
            return planner(*kinds)
        wanted = [kind.type if isinstance(kind, types.Optional) else kind for kind in kinds]
        inner = planner(*wanted)
        return Plan(
            inner.result,
            lambda code, *values: inner.emit(code, *map(code.cast, values, kinds, wanted)),
        )

    return plan
