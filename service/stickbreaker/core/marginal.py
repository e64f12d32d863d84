"""The definition (Ferguson 1973): on any partition, (G(A_1), ..., G(A_k)) ~ Dir(alpha H(A_1), ...)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.composite import Categorical, as_mixture, require_numbers
from stickbreaker.core.dirichlet import LEAST_ALPHA, BetaLaws, beta_laws, sample_dirichlet
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.draws import Block, DrawSize, Lists
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.values import NOTHING, Tally, Values, distinct, join, kind_of, require_same_kind

NAMED_IN_A_LABEL = 8


@dataclass(frozen=True)
class Marginal:
    """A partition of the space. `measure` finds each cell's base mass, from about `cdf_values` CDF values."""

    alpha: float
    labels: list[str]
    counts: Floats
    measure: Callable[[], Floats]
    cdf_values: float = 0

    @lazy
    def masses(self) -> Floats:
        return self.measure()

    def laws(self, level: float) -> BetaLaws:
        before = np.append(0.0, np.cumsum(self.masses)[:-1])
        after = np.append(np.cumsum(self.masses[::-1])[-2::-1], 0.0)
        others = np.where(self.masses > 0.5, before + after, 1 - self.masses)
        return beta_laws(self.alpha, self.masses, others, level)

    @property
    def size(self) -> DrawSize:
        return DrawSize(numbers=len(self.labels))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        masses = sample_dirichlet(rng, max(self.alpha, LEAST_ALPHA) * self.masses, n_draws)
        return {"masses": Lists.of_length(len(self.masses), masses.ravel())}


def by_edges(alpha: float, base: Distribution, edges: Floats, data: Tally = NOTHING) -> Marginal:
    """The cells (-inf, e_1], (e_1, e_2], ..., (e_k, inf)."""
    require_numbers(base, "edges")
    bounds = np.concatenate([[-np.inf], edges, [np.inf]])
    labels = [f"({low}, {high}]" for low, high in pairwise(_names(bounds))]
    labels[-1] = labels[-1].replace("]", ")")
    counts, cdf_values = np.diff(data.up_to(bounds)), 4 * len(bounds) * base.cdf_effort
    return Marginal(
        alpha, labels, counts, partial(as_mixture(base).between, bounds[:-1], bounds[1:]), cdf_values
    )


def by_groups(alpha: float, base: Distribution, groups: list[Values], data: Tally = NOTHING) -> Marginal:
    """A cell for each group, and a last one for everything else."""
    for number, group in enumerate(groups):
        require_same_kind(f"groups/{number}", kind_of(group), "the first group", kind_of(groups[0]))
    require_same_kind("groups", kind_of(groups[0]), "the base or data", base.kind)
    listed = join(*groups)
    members, index = distinct(listed)
    listed_cells = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    cells = np.empty(len(members), np.int64)
    cells[index] = listed_cells
    if len(clashes := np.flatnonzero(cells[index] != listed_cells)):
        name = _names(listed[clashes[:1]])[0][:80]
        raise InputError(f"groups/{listed_cells[clashes[0]]}", f"{name} is in two groups. Keep it in one.")
    measure = partial(_group_masses, base, members, cells)
    counts = np.bincount(cells, data.at(members))
    labels = [*map(_group_label, groups), "everything else"]
    return Marginal(
        alpha, labels, np.append(counts, data.n - counts.sum()), measure, pmf_effort(base, members)
    )


def _group_masses(base: Distribution, members: Values, cells: Ints) -> Floats:
    return np.append(np.bincount(cells, as_mixture(base).pmf(members)), mass_elsewhere(base, members))


def by_values(alpha: float, base: Distribution) -> Marginal:
    """A cell for each value of a categorical base, in the order given."""
    only, *others = as_mixture(base).components
    if others or not isinstance(only.distribution, Categorical):
        raise InputError("edges", "Give edges or groups. Only a categorical base needs neither.")
    values = only.distribution.values
    _, index = distinct(values)
    firsts = np.sort(np.unique(index, return_index=True)[1])
    masses = np.bincount(index, only.distribution.weights).astype(float)[index[firsts]]
    return Marginal(alpha, _names(values[firsts]), np.zeros(len(masses)), masses.copy)


def pmf_effort(base: Distribution, points: Values) -> float:
    """About how many CDF values the mass at these points, and elsewhere, takes to find."""
    return 8 * len(points) * base.cdf_effort if base.has_atoms else 0


def mass_elsewhere(base: Distribution, points: Values) -> float:
    """H of everything but these distinct points; exactly 0 if they hold all of it."""
    total = 0.0
    for part in as_mixture(base).components:
        law = part.distribution
        if isinstance(law, Categorical):
            is_listed = Tally(points, np.ones(len(points))).at(law.values) > 0
            total += part.weight * law.weights[~is_listed].sum()
        elif law.has_atoms:  # on the integers: add up the gaps between the points
            whole = points[points == np.floor(points)]
            gaps = as_mixture(law).between(np.append(-np.inf, whole), np.append(whole - 1, np.inf))
            total += part.weight * gaps.sum()
        else:
            total += part.weight
    return total


def _names(values: Values) -> list[str]:
    if values.dtype == object:
        return list(values)
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def _group_label(group: Values) -> str:
    more = len(group) - NAMED_IN_A_LABEL
    return ", ".join(_names(group[:NAMED_IN_A_LABEL])) + (f" and {more:,} more" if more > 0 else "")
