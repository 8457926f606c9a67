"""Random streams for compiled code: SplitMix64, started from a `SeedSequence`."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyramid_envs.io.checks import whole_number
from pyramid_envs.jit.decorators import entry, rule

STREAM = np.dtype([("state", np.uint64)], align=True)
Seed: TypeAlias = int | np.random.SeedSequence | None

_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


class Stream(Protocol):
    """One record of an array of STREAM."""

    state: Any


def sequence(seed: Seed, *purpose: int) -> np.random.SeedSequence:
    """The part of `seed` kept for one purpose. No seed means a fresh one."""
    if not isinstance(seed, np.random.SeedSequence):
        entropy = None if seed is None else whole_number("seed", seed, 0)
        return np.random.SeedSequence(entropy, spawn_key=purpose)
    return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, *purpose))


def new_streams(seed: Seed, count: int, *purpose: int) -> NDArray[Any]:
    return sequence(seed, *purpose).generate_state(count, np.uint64).view(STREAM)


@rule
def mixed(bits: Any) -> Any:
    """A uint64 in which each bit depends on all of these."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(32))


@rule
def _next_32_bits(stream: Stream) -> Any:
    stream.state += _STEP
    return np.int64(mixed(stream.state) >> np.uint64(32))


@rule
def below(stream: Stream, limit: int) -> int:
    """A number from 0 to limit - 1, each within 2**-32 of its fair chance."""
    return (_next_32_bits(stream) * limit) >> 32


@rule
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return _next_32_bits(stream) / 2.0**32


def split(stream: NDArray[Any], count: int) -> NDArray[Any]:
    """New streams, from an array of one, which moves on."""
    stream["state"] += _STEP
    return mixed(mixed(stream["state"]) + np.arange(count, dtype=np.uint64)).view(STREAM)


def draw_uniforms(streams: NDArray[Any]) -> NDArray[np.float64]:
    """A number in [0, 1) from each stream."""
    uniforms = np.empty(len(streams))
    _draw_uniforms(streams, uniforms)
    return uniforms


@entry
def _draw_uniforms(streams: NDArray[Any], uniforms: NDArray[Any]) -> None:
    for row in range(len(uniforms)):
        uniforms[row] = uniform(streams[row])
