"""What NumPy's functions mean in a rule, whether it is compiled or plain. Methods go by name.

NumPy computes in the type of an array, where 100 + 50 can be -106. So unless it is listed here, a
function is given its arrays as int64 or float64.
"""

import operator
from typing import Any

import numpy as np

# These do to each entry what Python's operator does to a number.
OPERATORS: dict[Any, Any] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.floor_divide: operator.floordiv,
    np.remainder: operator.mod,
    np.power: operator.pow,
    np.left_shift: operator.lshift,
    np.right_shift: operator.rshift,
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.bitwise_xor: operator.xor,
    np.invert: operator.invert,
    np.negative: operator.neg,
    np.positive: operator.pos,
    np.absolute: abs,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
}
# On arrays of truths, these give truths. The others count them as 0 and 1.
LOGICAL = {operator.and_, operator.or_, operator.xor, operator.invert, operator.mul}
TWO_MASKS_ADDED = "NumPy adds two arrays of truths as `or`: write |, or make one astype(np.int64)"

# These only make, move, view or pick entries, and so get arrays as they are.
AS_THEY_ARE = frozenset(
    """all amax amin any argmax argmin argsort argwhere array array_split asarray ascontiguousarray
    atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_to copy count_nonzero delete diag
    diagonal dsplit empty empty_like expand_dims eye finfo flatnonzero flatten flip fliplr flipud
    hsplit identity iinfo item max min moveaxis ndenumerate ndim nditer nonzero ones ones_like ravel
    repeat reshape roll rot90 shape size sort split squeeze swapaxes take transpose tril triu unique
    view vsplit zeros zeros_like""".split()
)
# These change their first argument. They get a copy, which is then stored.
WRITERS = frozenset({"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"})
# The place of the argument `out`, where a function that is no ufunc has one.
OUT_PLACES = {"around": 2, "clip": 3, "dot": 2, "outer": 2, "round": 2}
# The place of the argument `dtype`. The result is made without it, and then converted.
DTYPE_PLACES = {"arange": 3, "array": 1, "asarray": 1, "full": 2, "full_like": 2, "sum": 2}
# With entries up to this size, what compiled code adds or multiplies stays within an int64.
LARGEST_ENTRY = {
    **dict.fromkeys("cumsum diff ediff1d nancumsum nansum ptp sum trace".split(), 2**40),
    **dict.fromkeys("convolve correlate cross dot kron lcm outer square vdot".split(), 2**20),
    **dict.fromkeys("cumprod nancumprod nanprod polyval prod vander".split(), 1),
}
# These methods are the functions of their names. The others get their array as it is.
METHODS = frozenset("argsort clip cumprod cumsum dot mean prod put std sum trace var".split())
# What stands in for each function that would leave entries unset.
UNSET_ENTRIES: dict[Any, Any] = {np.empty: np.zeros, np.empty_like: np.zeros_like}


def converts_its_result(name: str) -> bool:
    return name in DTYPE_PLACES or name not in AS_THEY_ARE


def could_overflow(name: str) -> str:
    return f"{name} could overflow with numbers above {LARGEST_ENTRY[name]:,}: write it as a loop"


def holds_only(kind: np.dtype[Any]) -> str:
    span = np.iinfo(kind)
    return f"{kind} holds only whole numbers from {span.min:,} to {span.max:,}"
