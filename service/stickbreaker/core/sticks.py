"""Stick-breaking: G = sum_k w_k delta(atom_k), with atoms from H (Sethuraman 1994; Pitman and Yor 1997).

v_k ~ Beta(1 - discount, alpha + k discount),    w_k = v_k prod_{j<k} (1 - v_j).
"""

import math
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import kernel, lean
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.draws import Block, DrawSize, Lists, Strings
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy

DEFAULT_TOLERANCE = 1e-8
FINEST_TOLERANCE = sys.float_info.min  # below it, the mass left rounds to itself and stops falling
LARGEST_SHRINKING_ALPHA = 2.0**53  # above it, 1 - v rounds to 1
STRIDE = 2**19  # breaks in one compiled call
USUAL_ATOMS = 10_000  # what the default tolerance aims to stay under when there is a discount
NEGLIGIBLE = 1e-12  # the chance of passing the atom limit that is put up with


@dataclass(frozen=True)
class Sticks:
    """Breaking stops at `truncation` atoms if that is given, and otherwise at `tolerance`."""

    alpha: float
    discount: float
    base: Distribution
    tolerance: float = DEFAULT_TOLERANCE
    truncation: int | None = None

    @property
    def n_atoms(self) -> float:
        """The length of a typical draw."""
        return self.truncation or typical_atoms(self.alpha, self.discount, self.tolerance)

    @lazy
    def size(self) -> DrawSize:
        n_atoms, base = self.n_atoms, self.base
        return DrawSize(n_atoms * (1 + base.width) + 1, strings=Strings(n_atoms, base.strings))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        return self.share_out(rng, np.ones(n_draws))

    def share_out(self, rng: Generator, masses: Floats) -> Block:
        """One draw for each of `masses`, whose weights sum to that mass."""
        atoms_rng = rng.spawn(1)[0]
        weights, offsets = self._break(rng, masses.copy())
        return {
            "atoms": Lists(self.base.sample(atoms_rng, len(weights)), offsets),
            "weights": Lists(weights, offsets),
            "residual": weights[offsets[1:] - 1],
        }

    def _break(self, rng: Generator, left: Floats) -> tuple[Floats, Ints]:
        """The length of a draw is random, so it is found in strides, and asks for room after each."""
        tolerance = -1.0 if self.truncation else max(self.tolerance, FINEST_TOLERANCE)
        law = _Breaking(self.alpha, self.discount, tolerance, self.truncation or 2**62)
        weights = np.empty(len(left) * (self.truncation or math.ceil(1.1 * self.n_atoms + 8)))
        offsets, width = np.zeros(len(left) + 1, np.int64), 1 + self.base.width
        draw = end = 0
        while draw < len(left):
            work.check()
            if end == len(weights):
                weights = np.concatenate([weights, np.empty_like(weights)])
            draw, end, longest = _break_sticks(rng, law, left, weights[: end + STRIDE], offsets, draw, end)
            work.require_room(longest, end * width)
        return weights[:end], offsets


class _Breaking(NamedTuple):
    alpha: float
    discount: float
    tolerance: float
    most_atoms: int


@lean
def _break_once(rng: Generator, alpha: float, discount: float, k: int) -> tuple[float, float]:
    """v_k and 1 - v_k. With no discount, 1 - v = exp(-E / alpha) for an exponential E."""
    if discount > 0:
        taken = rng.beta(1 - discount, alpha + k * discount)
        return taken, 1 - taken
    decay = rng.standard_exponential() / alpha
    if alpha > 100:  # v is small, and 1 - exp would lose its digits
        taken = -math.expm1(-decay)
        return taken, 1 - taken
    kept = math.exp(-decay)
    return 1 - kept, kept


@lean
def _break_into(
    rng: Generator, weights: Floats, left: float, alpha: float, discount: float, tolerance: float, k: int
) -> tuple[int, float]:
    """Go on from break k until `weights` is full or `left` is within tolerance: (breaks, mass left)."""
    for index in range(len(weights)):
        if left <= tolerance:
            return index, left
        taken, kept = _break_once(rng, alpha, discount, k + index)
        weights[index] = left * taken
        left *= kept
    return len(weights), left


@kernel
def _break_sticks(
    rng: Generator, law: _Breaking, left: Floats, weights: Floats, offsets: Ints, draw: int, end: int
) -> tuple[int, int, int]:
    """Go on from `draw` and `weights[end]` until either runs out: (draw, end, the longest draw met).

    Each draw's mass `left` is kept as a product: found by subtraction it is often negative.
    """
    alpha, discount, tolerance, most_atoms = law
    longest = 0
    while draw < len(left) and end < len(weights):
        start = offsets[draw]
        free = weights[end : start + most_atoms - 1]
        breaks, left[draw] = _break_into(rng, free, left[draw], alpha, discount, tolerance, end - start + 1)
        end += breaks
        if end < len(weights):
            weights[end] = left[draw]
            draw, end = draw + 1, end + 1
            offsets[draw] = end
        longest = max(longest, end - start)
    return draw, end, longest


def typical_atoms(alpha: float, discount: float, tolerance: float) -> float:
    """About how many atoms reach `tolerance`: alpha log(1 / tolerance), or a power of it with a discount."""
    depth = -math.log(tolerance) / (1 - discount)
    return 2 + (alpha + discount) * depth * float(special.exprel(discount * depth))


def default_tolerance(alpha: float, discount: float) -> float:
    if discount == 0:
        return DEFAULT_TOLERANCE
    for tolerance in (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        if typical_atoms(alpha, discount, tolerance) <= 1.05 * USUAL_ATOMS:
            return tolerance
    raise InputError(
        "truncation",
        f"These sticks shrink so slowly that {USUAL_ATOMS:,} atoms leave over 1% of the mass. "
        "Set truncation, the number of atoms to draw.",
    )


@lru_cache(maxsize=256)
def finest_tolerance(alpha: float, discount: float, n_atoms: int) -> float:
    """A tolerance that `n_atoms` atoms reach with all but negligible probability.

    Markov's inequality on the s-th moment of the mass R left after k breaks, for the best s. With d the
    discount and (x)_k the rising factorial, the product of Beta moments telescopes:

        E R^s = (alpha/d + 1)_k / ((alpha + s)/d + 1)_k * (alpha + kd + 1)_s / (alpha + 1)_s.
    """
    breaks, discount = n_atoms - 1, max(discount, 1e-12)
    if breaks == 0 or alpha > LARGEST_SHRINKING_ALPHA:
        return 1.0
    order = (abs(alpha) + 1) * np.geomspace(1e-4, 1e6, 100)
    log_moment = (
        special.betaln((alpha + order) / discount + 1, breaks)
        - special.betaln(alpha / discount + 1, breaks)
        + special.betaln(alpha + 1, breaks * discount)
        - special.betaln(alpha + order + 1, breaks * discount)
    )
    return math.exp(min(0.0, ((log_moment - math.log(NEGLIGIBLE)) / order).min()))
