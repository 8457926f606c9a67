"""Writes out each loop over a short tuple, such as one of directions, once for each member.

LLVM then computes with constants, which settles most checks, and the processor learns each copy's
branches apart. The copies are made after typing, and share their statements.
"""

from typing import Any

from numba import types

from pyramid_envs.jit.numba_internals import ir, ir_utils

_MOST_MEMBERS = 8
_MOST_STATEMENTS = 2_500  # of a loop as it is written out: more would slow compiling

Blocks = dict[int, Any]  # of Numba's intermediate representation, by label


def unroll_tuples(blocks: Blocks, kinds: dict[str, Any]) -> None:
    """Inner loops first. `kinds` has the type of each variable."""
    while loop := _next_loop(blocks, kinds):
        _write_out(blocks, *loop)


def _next_loop(blocks: Blocks, kinds: dict[str, Any]) -> tuple[int, list[int], int] | None:
    """The label of a loop's head, those of all its blocks, and its tuple's length."""
    loops = ir_utils.compute_cfg_from_blocks(blocks).loops().values()
    for loop in sorted(loops, key=lambda loop: (len(loop.body), loop.header)):
        members = _members_gone_through(blocks[loop.header], kinds)
        size = members * sum(len(blocks[label].body) for label in loop.body)
        if 0 < members <= _MOST_MEMBERS and size <= _MOST_STATEMENTS:
            return loop.header, sorted(loop.body), members
    return None


def _members_gone_through(head: Any, kinds: dict[str, Any]) -> int:
    """By the loop that has this head. 0 unless it takes one step through a tuple, begun before."""
    steps = [kinds[step.value.name] for step in head.find_exprs("iternext")]
    if (
        len(steps) != 1
        or any(head.find_exprs("getiter"))
        or not isinstance(head.terminator, ir.Branch)
    ):
        return 0
    return len(steps[0].container) if isinstance(steps[0], types.UniTupleIter) else 0


def _write_out(blocks: Blocks, head: int, body: list[int], members: int) -> None:
    """Where a copy would go back to its head, it goes on to the next copy's."""
    originals, unused = {label: blocks[label] for label in body}, max(blocks) + 1
    labels = {label: label for label in body}
    for _ in range(members):
        following = {label: unused + place for place, label in enumerate(body)}
        for label, block in originals.items():
            blocks[labels[label]] = _redirected(block, labels | {head: following[head]})
        labels, unused = following, unused + len(body)
    last = blocks[labels[head]] = originals[head].copy()  # which finds no member left
    last.body[-1] = ir.Jump(last.terminator.falsebr, last.terminator.loc)


def _redirected(block: Any, labels: dict[int, int]) -> Any:
    copy, end = block.copy(), block.terminator
    targets = [labels.get(target, target) for target in end.get_targets()]
    if isinstance(end, ir.Branch):
        copy.body[-1] = ir.Branch(end.cond, *targets, end.loc)
    elif isinstance(end, ir.Jump):
        copy.body[-1] = ir.Jump(*targets, end.loc)
    return copy
