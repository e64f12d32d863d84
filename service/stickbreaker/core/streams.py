"""Random streams: the ground that the seed promise stands on.

A seed names a family of independent streams. A job numbers the pieces of its work (blocks of draws,
chains, samples) in a way that depends on the law alone, and piece b always reads stream b. So no
result depends on who computes a piece, or when, or on which other pieces are computed.
"""

import secrets

import numba
from numpy.random import SFC64, Generator, SeedSequence


class _Stream(Generator):
    _numba_type_ = numba.typeof(Generator(SFC64(0)))  # or Numba works it out, slowly, at every call


def stream(seed: int, number: int = 0) -> Generator:
    """Stream `number` of `seed`. Its `spawn` gives further streams, independent of all the others."""
    # SeedSequence joins a key's 32-bit words. A key of fixed width keeps stream 2**32 + 5
    # from being a child of stream 5.
    return _Stream(SFC64(SeedSequence(seed, spawn_key=divmod(number, 2**32))))


def fresh_seed() -> int:
    """A seed that every JSON parser reads exactly."""
    return secrets.randbits(53)
