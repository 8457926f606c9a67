"""Puts `operations` in place of a rule's own, in Numba's intermediate representation (IR).

The types are not known yet. What is known is each operator, and the function that a call names.
"""

import builtins
import dis
import math
import operator
import random
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any, NoReturn

import numpy as np
from numba import types

from pyramid_envs.jit.checked import library, operations, stand_ins
from pyramid_envs.jit.checked.numbers import WIDE_BITS, WideConstant
from pyramid_envs.jit.checked.plans import Code, Plan, operation
from pyramid_envs.jit.numba_internals import definitions, ir
from pyramid_envs.jit.rule_errors import Place, RuleError

_UNKNOWN = object()
_LARGE_FACTOR = 2**32  # as in a hash, whose product is meant to pass 64 bits
_ROUNDINGS = {int: "trunc", math.trunc: "trunc", math.floor: "floor", math.ceil: "ceil"}
_BUILT_INS: dict[Any, Any] = {
    sum: stand_ins.total,
    any: stand_ins.any_of,
    all: stand_ins.all_of,
    reversed: operations.reverse,
}
_DTYPES: dict[Any, Any] = {int: np.int64, float: np.float64, bool: np.bool_}
_LIST_METHODS = {"append", "count", "extend", "index", "remove"}


class Rewriter:
    """Each method adds the statements that it needs, and gives the variable with their result."""

    def __init__(self, function_ir: Any, place: Place) -> None:
        self._ir, self._place = function_ir, place
        self._statements: list[Any] = []
        definitions(function_ir, afresh=True)
        self._called = self._functions_called()
        self._scope, self._line = next(iter(function_ir.blocks.values())).scope, function_ir.loc

    def run(self) -> None:
        at_risk = _read_before_set(self._ir)
        flags = {name: self._variable() for names in at_risk.values() for name in sorted(names)}
        first = min(self._ir.blocks)
        for label, block in self._ir.blocks.items():
            self._statements = []
            for flag in flags.values() if label == first else ():
                self._assign(ir.Const(False, self._line), flag)
            for statement in block.body:
                self._line = statement.loc
                for name in sorted(at_risk.get(id(statement), ())):
                    self._call(_check_that_it_is_set(name.partition(".")[0]), flags[name])
                self._rewrite(statement)
                if isinstance(statement, ir.Assign) and statement.target.name in flags:
                    self._assign(ir.Const(True, self._line), flags[statement.target.name])
            block.body = self._statements
        self._drop_unused_functions()
        definitions(self._ir, afresh=True)

    def _rewrite(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):
            self._assign(self._value_of(statement), statement.target)
        elif isinstance(statement, ir.SetAttr):
            self._call(operations.set_field(statement.attr), statement.target, statement.value)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            target, value = statement.target, statement.value
            index = getattr(statement, "index_var", statement.index)
            if self._is_a_new_dict(target):  # Numba learns its type from such a statement
                key, value = (self._call(operations.narrow, part) for part in (index, value))
                self._statements.append(ir.SetItem(target, key, value, self._line))
            elif isinstance(name := self._constant_of(index), str):
                self._call(operations.set_field(name), target, value)
            else:
                self._call(operations.store, target, index, value)
        else:
            self._statements.append(statement)

    def _value_of(self, statement: Any) -> Any:
        value, op = statement.value, _op_of(statement)
        if op == "getattr" or isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            constant = self._constant_in(value)
            if constant is not _UNKNOWN:
                if any(type(n) is int and n.bit_length() >= WIDE_BITS for n in _flat([constant])):
                    self._refuse(f"a constant may have up to {WIDE_BITS - 1} bits")
                is_same = (ours := _as_rules_have_it(constant)) is constant
                return value if is_same else self._constant(ours)
            return value if id(value) in self._called else self._read(value)
        if op in ("binop", "inplace_binop"):
            function = value.fn if op == "binop" else value.immutable_fn
            if function in (operator.is_, operator.is_not):
                return value
            in_place = value.fn if op == "inplace_binop" else None
            return self._operate(function, value.lhs, value.rhs, in_place=in_place)
        if op == "unary" and value.fn is not operator.not_:
            return self._operate(value.fn, value.value)
        if op == "getitem":
            return self._call(operations.fetch(None), value.value, value.index)
        if op == "static_getitem" and value.index_var and isinstance(value.index, int):
            return self._call(operations.fetch(int(value.index)), value.value, value.index_var)
        if op == "getiter":
            return ir.Expr.getiter(self._call(operations.ordered, value.value), self._line)
        if op == "call":
            return self._rewritten_call(value)
        return self._read(value) if op in ("static_getitem", "pair_first", "build_tuple") else value

    def _operate(self, function: Any, *operands: Any, in_place: Any = None) -> Any:
        constants = [self._constant_of(operand) for operand in operands]
        wholes = [n if isinstance(n, int | np.integer) else 0 for n in constants]
        if function is operator.contains:
            return self._call(operations.contains, *operands)
        if function is operator.pow and wholes[1] < 0:
            operands = operands[0], self._constant(float(wholes[1]))
        elif function is operator.pow and wholes[1] == 2 and not in_place:
            function, operands = operator.mul, (operands[0], operands[0])
        elif function is operator.mul:
            operands = tuple(
                self._constant(WideConstant(whole)) if abs(int(whole)) >= _LARGE_FACTOR else operand
                for operand, whole in zip(operands, wholes, strict=True)
            )
        return self._call(operations.operate(function, in_place), *operands)

    def _rewritten_call(self, call: Any) -> Any:
        callee, arguments, keywords = self._constant_of(call.func), call.args, dict(call.kws)
        if isinstance(getattr(callee, "__self__", None), random.Random | np.random.RandomState):
            advice = "set s.player = CHANCE, and apply_chance is given the outcome"
            self._refuse(f"a rule cannot draw random numbers: {advice}")
        if "key" in keywords and not hasattr(callee, "as_rule"):
            self._refuse(
                "compiled code sorts ties by a key in another order: sort (key, item) pairs"
            )
        if call.vararg:
            return self._starred(call, callee)
        if callee is _UNKNOWN:
            found = self._definition_of(call.func)
            is_method = getattr(found, "op", None) == "getattr"
            return self._method(found, arguments, keywords) if is_method else self._read(call)
        name, home = getattr(callee, "__name__", ""), str(getattr(callee, "__module__", ""))
        if isinstance(callee, types.Number) or _is_numpys_number(callee):
            return self._call(operations.cast(True), *arguments or [self._constant(0)], call.func)
        if isinstance(callee, np.ufunc) or home.partition(".")[0] == "numpy":
            return self._numpy(callee, name, arguments, keywords)
        if callee in _ROUNDINGS and len(arguments) == 1:
            return self._call(operations.make_whole(_ROUNDINGS[callee]), *arguments)
        if home == "math":
            return self._math(callee, arguments)
        if home == "_operator" and callee in (*library.OPERATORS.values(), operator.truediv):
            return self._operate(callee, *arguments)
        if getattr(builtins, name, None) is callee:
            return self._built_in(call, callee)
        return call if hasattr(callee, "as_rule") else self._read(call)

    def _starred(self, call: Any, callee: Any) -> Any:
        """With `f(*arguments)`, their number is not known yet."""
        if callee in (min, max) and not call.args:
            return self._read(self._call(callee, call.vararg))
        home = str(getattr(callee, "__module__", "")).partition(".")[0]
        if isinstance(callee, np.ufunc) or home in ("numpy", "math", "builtins"):
            if callee not in (range, slice, zip):
                self._refuse(f"write out the arguments of {callee.__name__}, without a *")
        return self._read(call)

    def _built_in(self, call: Any, callee: Any) -> Any:
        arguments, count = call.args, len(call.args)
        if callee in (min, max) and count > 1:
            result = arguments[0]
            for argument in arguments[1:]:
                result = self._operate(callee, result, argument)
            return result
        if (callee, count) in ((abs, 1), (pow, 2)):
            return self._operate(operator.pow if callee is pow else abs, *arguments)
        if callee is divmod:
            parts = [self._operate(each, *arguments) for each in (operator.floordiv, operator.mod)]
            return self._read(ir.Expr.build_tuple(parts, self._line))
        if callee is round:
            if count != 1 or call.kws:
                self._refuse(
                    "compiled code rounds to digits differently: write round(x * 100) / 100"
                )
            return self._call(operations.make_whole("rint"), *arguments)
        if callee is float and count == 1 and not isinstance(self._constant_of(*arguments), str):
            return self._call(operations.cast(True), *arguments, self._constant(np.float64))
        if callee in _BUILT_INS:
            return self._call(_BUILT_INS[callee], *arguments, **dict(call.kws))
        if callee is hash:
            self._refuse("a hash differs from one Python to another")
        if callee in (list, enumerate, zip, iter, map, filter):
            arguments = [self._wrapped(operations.ordered, each) for each in arguments]
        if callee in (list, set, sorted):
            arguments = [self._call(operations.as_numbers, each) for each in arguments]
        if callee in (range, slice, str, chr):
            arguments = [self._wrapped(operations.narrow, each) for each in arguments]
        result = ir.Expr.call(call.func, arguments, call.kws, self._line)
        return self._read(result) if callee in (min, max, next) else result

    def _math(self, callee: Any, arguments: list[Any]) -> Any:
        if callee is math.gcd:
            arguments = [self._call(operations.narrow, each) for each in arguments]
        elif callee is not math.ldexp:
            as_float = self._constant(np.float64)
            arguments = [self._call(operations.cast(True), each, as_float) for each in arguments]
        return self._call(operations.within_domain, self._call(callee, *arguments), *arguments)

    def _method(self, found: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        owner, name = found.value, found.attr
        if name in ("bit_count", "bit_length"):
            return self._call(operations.count_bits(name), owner)
        if name == "fill":
            return self._call(operations.store, owner, self._constant(...), *arguments)
        if name == "astype":
            return self._call(
                operations.cast(True), owner, *map(self._dtype, (*arguments, *keywords.values()))
            )
        if name in library.METHODS:
            return self._numpy(getattr(np, name), name, [owner, *arguments], keywords)
        if name == "pop":
            self._call(operations.ordered, owner)
        if name not in _LIST_METHODS:
            arguments = [self._wrapped(operations.narrow, each) for each in arguments]
        method = self._assign(ir.Expr.getattr(owner, name, self._line))
        return self._read(ir.Expr.call(method, arguments, list(keywords.items()), self._line))

    def _numpy(self, callee: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        most = getattr(callee, "nin", library.OUT_PLACES.get(name, math.inf))
        if "out" in keywords or len(arguments) > most:
            self._refuse(f"write a[:] = {name}(...), in place of its argument `out`")
        if callee in library.OPERATORS:
            return self._operate(library.OPERATORS[callee], *arguments)
        arguments, dtype = [*map(self._dtype, arguments)], None
        keywords = {key: self._dtype(argument) for key, argument in keywords.items()}
        if len(arguments) == library.DTYPE_PLACES.get(name, -2) + 1:
            dtype = arguments.pop()
        elif library.converts_its_result(name):
            dtype = keywords.pop("dtype", None)
        if name in ("array", "asarray") and dtype:
            return self._call(operations.cast(name == "array"), *arguments, dtype)
        result = self._without_dtype(callee, name, arguments, keywords)
        return self._call(operations.cast(False), result, dtype) if dtype else result

    def _without_dtype(
        self, callee: Any, name: str, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        whole = {"sum": stand_ins.total_of_array, "prod": stand_ins.product_of_array}
        if name in (*whole, "array") and len(arguments) == 1 and not keywords:
            if name == "array":
                return self._call(operations.as_array, *arguments)
            return self._call(whole[name], self._call(np.asarray, *arguments))
        if name == "argsort":
            keywords["kind"] = self._constant("mergesort")  # which keeps ties in order
        prepare = operations.hand_over(name)
        if name in library.AS_THEY_ARE:
            prepare = operations.narrow
        handed = [self._wrapped(prepare, each) for each in arguments]
        keywords = {key: self._wrapped(prepare, each) for key, each in keywords.items()}
        result = self._call(library.UNSET_ENTRIES.get(callee, callee), *handed, **keywords)
        if name in library.WRITERS:
            self._call(operations.store, arguments[0], self._constant(...), handed[0])
        return self._read(result)

    def _wrapped(self, wrapper: Any, argument: Any) -> Any:
        """Small constants stay as they are, since some functions need to know their values."""
        constant = self._constant_of(argument)
        is_plain = not isinstance(constant, np.ndarray | tuple) and constant is not _UNKNOWN
        if is_plain and not isinstance(_as_rules_have_it(constant), WideConstant):
            return argument
        return self._call(wrapper, argument)

    def _dtype(self, argument: Any) -> Any:
        """Numba takes `np.int64` for a dtype, but not `int`."""
        kind = self._constant_of(argument)
        return self._constant(_DTYPES[kind]) if type(kind) is type and kind in _DTYPES else argument

    def _functions_called(self) -> dict[int, Any]:
        """The definition of each, by its id."""
        calls = (each.value for each in self._all_statements() if _op_of(each) == "call")
        return {id(found): found for call in calls for found in self._definitions_of(call.func)}

    def _drop_unused_functions(self) -> None:
        """Some of those that are no longer called are unknown to Numba."""
        used = {
            id(found)
            for statement in self._all_statements()
            if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var))
            for variable in _variables_read_by(statement)
            for found in self._definitions_of(variable)
        }
        unused = self._called.keys() - used
        for statement in self._all_statements():
            if isinstance(statement, ir.Assign) and id(statement.value) in unused:
                statement.value = ir.Const(None, statement.loc)

    def _all_statements(self) -> Iterator[Any]:
        return (statement for block in self._ir.blocks.values() for statement in block.body)

    def _is_a_new_dict(self, variable: Any) -> bool:
        found = self._definition_of(variable)
        op = getattr(found, "op", None)
        return op == "build_map" or (op == "call" and self._constant_of(found.func) is dict)

    def _definitions_of(self, variable: Any) -> list[Any]:
        """Through copies, by which a value gets from one block to the next, and round a loop."""
        found, names = [], [variable.name]
        for name in names:
            for value in definitions(self._ir).get(name, ()):
                if not isinstance(value, ir.Var):
                    found.append(value)
                elif value.name not in names:
                    names.append(value.name)
        return found

    def _definition_of(self, variable: Any) -> Any:
        found = self._definitions_of(variable)
        return found[0] if len(found) == 1 else None

    def _constant_of(self, variable: Any) -> Any:
        return self._constant_in(self._definition_of(variable))

    def _constant_in(self, value: Any) -> Any:
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return value.value
        if getattr(value, "op", None) == "getattr":
            if isinstance(module := self._constant_of(value.value), ModuleType):
                return getattr(module, value.attr, _UNKNOWN)
        return _UNKNOWN

    def _constant(self, value: Any) -> Any:
        return self._assign(ir.Global("constant", value, self._line))

    def _read(self, value: Any) -> Any:
        return self._call(
            operations.read, value if isinstance(value, ir.Var) else self._assign(value)
        )

    def _call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        callee = self._constant(function)
        return self._assign(ir.Expr.call(callee, [*arguments], [*keywords.items()], self._line))

    def _assign(self, value: Any, target: Any = None) -> Any:
        if target is None:
            target = self._variable()
            definitions(self._ir)[target.name] = [value]
        self._statements.append(ir.Assign(value, target, self._line))
        return target

    def _variable(self) -> Any:
        return self._scope.redefine("$checked", self._line)

    def _refuse(self, problem: str) -> NoReturn:
        raise RuleError(self._place._replace(line=self._line.line).saying(problem))


def _op_of(statement: Any) -> str | None:
    is_expression = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)
    return statement.value.op if is_expression else None


def _variables_read_by(statement: Any) -> list[Any]:
    source = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(source, ir.Var):
        return [source]
    return source.list_vars() if isinstance(source, ir.Inst) else []


def _is_numpys_number(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, np.integer | np.floating | np.bool_)


def _as_rules_have_it(constant: Any, wide: bool = False) -> Any:
    """NumPy's numbers become Python's. One past 64 bits is WIDE, with all in its tuple."""
    if isinstance(constant, np.integer | np.floating | np.bool_):
        constant = constant.item()
    if type(constant) is int and (wide or not -(2**63) <= constant < 2**63):
        return WideConstant(constant)
    if isinstance(constant, tuple):
        wide = wide or any(type(_as_rules_have_it(n)) is WideConstant for n in _flat(constant))
        members = [_as_rules_have_it(member, wide) for member in constant]
        if any(map(operator.is_not, members, constant)):
            return getattr(type(constant), "_make", tuple)(members)
    return constant


def _flat(constant: Any) -> Iterator[Any]:
    for member in constant:
        yield from _flat(member) if isinstance(member, tuple) else [member]


def _check_that_it_is_set(name: str) -> Any:
    def emit(code: Code, is_set: Any) -> Any:
        said = f"{name} has not been given a value"
        code.raise_if(code.builder.not_(is_set), UnboundLocalError, said)
        return code.context.get_dummy_value()

    return operation(lambda _: Plan(types.none, emit))


def _read_before_set(function_ir: Any) -> dict[int, set[str]]:
    """For the id of each statement, the variables that it reads and that some path leaves unset."""
    blocks, saved = function_ir.blocks, set(_saved_by_comprehensions(function_ir.func_id.code))
    surely_set: dict[int, frozenset[str]] = {min(blocks): frozenset()}
    waiting, found = [min(blocks)], {}
    while waiting:
        label = waiting.pop()
        known = set(surely_set[label])
        for statement in blocks[label].body:
            found[id(statement)] = {
                variable.name
                for variable in _variables_read_by(statement)
                if not variable.is_temp and variable.name not in known
                if (variable.unversioned_name, statement.loc.line) not in saved
            }
            if isinstance(statement, ir.Assign):
                known.add(statement.target.name)
        for target in blocks[label].terminator.get_targets():
            merged = surely_set.get(target, frozenset(known)) & known
            if merged != surely_set.get(target):
                surely_set[target] = merged
                waiting.append(target)
    return found


def _saved_by_comprehensions(code: CodeType) -> Iterator[tuple[str, int | None]]:
    """From Python 3.12, a comprehension saves its variable's earlier value, even if it has none."""
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_FAST_AND_CLEAR" and step.positions:
            yield step.argval, step.positions.lineno
