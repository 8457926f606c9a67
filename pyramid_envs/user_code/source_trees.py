"""A function's code, in a form that no comment, line number or version of Python changes."""

import ast
import dis
import linecache
from bisect import bisect_left
from functools import lru_cache
from types import CodeType
from typing import Any

from pyramid_envs.jit.cache_key import with_inner

_NOT_RUN = {"annotation", "returns", "decorator_list", "type_comment", "type_params", "kind", "ctx"}
_NO_STEPS = "PUSH_NULL", "EXTENDED_ARG", "NOP"


def source_tree(code: CodeType) -> list[Any] | None:
    """Its syntax tree as nested lists. None if its source is not to be had, or has been edited."""
    linecache.checkcache(code.co_filename)
    tree, compiled = _parsed("".join(linecache.getlines(code.co_filename)))
    twins = (x for x in compiled if (x.co_name, x.co_firstlineno) == _name_and_line(code))
    if not any(instructions(twin) == instructions(code) for twin in twins):
        return None
    # Several lambdas may share a line, and then stand for each other.
    return [_as_lists(node) for node in ast.walk(tree) if _place_of(node) == _name_and_line(code)]


def instructions(code: CodeType) -> list[Any]:
    """Its bytecode, without line numbers. It differs from one version of Python to the next."""

    def argument(step: dis.Instruction) -> Any:
        if isinstance(step.argval, CodeType):
            return instructions(step.argval)
        if isinstance(step.argval, frozenset):
            return sorted(map(repr, step.argval))
        return (
            bisect_left(offsets, step.argval) if step.opcode in dis.hasjrel else repr(step.argval)
        )

    # How a method is called depends on what else was compiled with the function.
    kept = [step for step in dis.get_instructions(code) if step.opname not in _NO_STEPS]
    offsets = [step.offset for step in kept]
    return [(step.opname.replace("METHOD", "ATTR"), argument(step)) for step in kept]


@lru_cache(16)
def _parsed(source: str) -> tuple[ast.AST, list[CodeType]]:
    try:
        tree = ast.parse(source)
        return tree, list(with_inner(compile(tree, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return ast.parse(""), []


def _name_and_line(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def _place_of(node: ast.AST) -> tuple[str, int] | None:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return node.name, [*node.decorator_list, node][0].lineno
    return ("<lambda>", node.lineno) if isinstance(node, ast.Lambda) else None


def _as_lists(node: Any) -> Any:
    if isinstance(node, list):
        return [_as_lists(each) for each in node if not _is_docstring(each)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = ((name, x) for name, x in ast.iter_fields(node) if name not in _NOT_RUN)
    return [
        type(node).__name__,
        *([name, _as_lists(x)] for name, x in fields if x not in (None, [])),
    ]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
