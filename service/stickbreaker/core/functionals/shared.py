"""The prior that two compared samples share: half an observation at each of their pooled extremes.

On 0s and 1s that is Jeffreys' prior. A sample borrows the other's extreme less, the more of the other's
units pass its own, so that samples which plainly differ lend each other nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.functionals.estimate import Simulator
from stickbreaker.core.functionals.quantiles import among_atoms
from stickbreaker.core.functionals.samples import Sample
from stickbreaker.core.functionals.sums import Sums
from stickbreaker.core.functionals.unseen import SIDES, Unit, extreme, with_unit
from stickbreaker.core.harmonic import log_beta
from stickbreaker.core.values import Tally

SURPRISE = 0.01  # a lack of extremes that is less likely than this starts to count against a shared tail


@dataclass(frozen=True)
class Prior:
    """One sample's part: the units at its two ends, each with this concentration."""

    ends: list[Unit]
    concentration: float
    rival: Sums

    def applied(self, rng: Generator, sums: Sums, totals: Matrix, per_gamma: Floats) -> Floats:
        """The statistic, from the bootstrap's weighted sums and the weight that a gamma variate of 1 has."""
        shape = (2, len(per_gamma))
        is_half = self.concentration == 0.5
        gammas = (
            rng.standard_normal(shape) ** 2 / 2 if is_half else rng.standard_gamma(self.concentration, shape)
        )
        for gamma, unit in zip(gammas, self.ends, strict=True):
            totals = with_unit(totals, gamma * per_gamma, unit)
        return sums.statistic(totals)


class _Units(NamedTuple):
    concentrations: Floats
    sizes: Floats
    residuals: Floats


def prior_of(own: Sums, rival: Sums, sample: Sample, other: Sample) -> Prior:
    """Of a unit in both samples only the difference counts, since pairing cancels the rest."""
    # The rival's units are resized, so that twice the rows for each unit change nothing.
    resized = own.size / own.concentrations.sum() / (rival.size / rival.concentrations.sum())
    ours, theirs, sizes = own.residuals, resized * rival.residuals, resized * rival.sizes
    here, there = _in_both(sample.unit_numbers, other.unit_numbers)
    if len(here):
        ours, differences = ours.copy(), ours[here] - theirs[there]
        ours[here], theirs[there] = differences, -differences
    theirs += (rival.centre - own.centre) * sizes
    ends = _extremes(_Units(own.concentrations, own.sizes, ours), _Units(rival.concentrations, sizes, theirs))
    if own.is_rate:  # both outcomes can happen, even if neither sample has had both
        rate = own.centre * own.scale
        for end, bound in enumerate((0, 1)):
            if SIDES[end] * (residual := (bound - rate) / own.scale) > SIDES[end] * ends[end].residual:
                ends[end] = Unit(1.0, residual)
    # A difference within a unit is at the ends of both its samples, so each takes half as much of it.
    return Prior(ends, 0.5 - len(here) / len(ours) / 4, rival)


def _in_both(first: Ints | None, second: Ints | None) -> tuple[Ints, Ints]:
    """Where the numbers that are in both rising lists are in each."""
    if first is None or second is None:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    there = np.minimum(np.searchsorted(second, first), len(second) - 1)
    here = np.flatnonzero(second[there] == first)
    return here, there[here]


def quantiles_against(q: float, atoms: Tally, rivals: list[Tally], simulator: Simulator) -> Matrix:
    """Simulations of a quantile, in a row for each rival. The rows differ only where they reach an end."""
    places = Tally(np.arange(len(atoms.values) + 2.0), np.pad(atoms.counts, 1, constant_values=0.5))
    chosen = among_atoms(q, places, 0.5, simulator).simulations.astype(np.int64)
    rows = np.tile(atoms.values[(chosen - 1).clip(0, len(atoms.values) - 1)], (len(rivals), 1))
    for row, rival in zip(rows, rivals, strict=True):
        ends = _extremes(
            *(_Units(each.counts, np.ones(len(each.counts)), each.values) for each in (atoms, rival))
        )
        row[chosen == 0], row[chosen > len(atoms.values)] = (unit.residual for unit in ends)
    return rows


def _extremes(own: _Units, other: _Units) -> list[Unit]:
    """The lowest and the highest unit, each moved out towards the other's as far as that is believed."""
    ends = [extreme(own.sizes, own.residuals, side) for side in SIDES]
    is_constant = ends[0].residual == ends[1].residual  # then it has nothing of its own to go by
    for end, side in enumerate(SIDES):
        ours, theirs = ends[end], extreme(other.sizes, other.residuals, side)
        if side * theirs.residual > side * ours.residual:
            is_beyond = other.residuals > ours.residual if side > 0 else other.residuals < ours.residual
            counts = (own.concentrations, other.concentrations, other.concentrations[is_beyond])
            chance = 1.0 if is_constant else _chance_of_none(*(float(each.sum()) for each in counts))
            belief = min(1.0, chance / SURPRISE)
            ends[end] = Unit(
                *(mine + belief * (lent - mine) for mine, lent in zip(ours, theirs, strict=True))
            )
    return ends


def _chance_of_none(n_own: float, n_other: float, n_beyond: float) -> float:
    """That the `n_beyond` most extreme units all fell to the other sample, if the two have one law."""
    rest = max(n_other - n_beyond, 0) + 1
    both, alone = log_beta(np.array([rest + n_own, rest]), np.full(2, n_beyond))
    return math.exp(min(0.0, both - alone))
