"""The posterior (Ferguson 1973; Pitman 1996). After K distinct values, the j-th seen n_j times,

    G = sum_j w_j delta(value_j) + w_0 G_0,
    (w_1, ..., w_K, w_0) ~ Dir(n_1 - discount, ..., n_K - discount, alpha + K discount),

where G_0 is a fresh process with concentration alpha + K discount. With no discount this is again a
Dirichlet process: DP(alpha + n, (alpha H + sum_j n_j delta(value_j)) / (alpha + n)).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.composite import Categorical, Component, Mixture, as_mixture, mix
from stickbreaker.core.dirichlet import LEAST_ALPHA, sample_dirichlet
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.draws import Block, DrawSize, Lists, Strings
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.sticks import Sticks
from stickbreaker.core.values import Tally, Values, join, kind_of, require_same_kind, tally, width_of


@dataclass(frozen=True)
class Posterior:
    """`atoms` has the observed and categorical values with their concentrations; `rest` is the base of G_0.

    `rest` is None when the atoms hold all the mass, as in the Bayesian bootstrap.
    """

    alpha: float
    atoms: Tally
    rest_alpha: float
    rest: Mixture | None
    discount: float

    @lazy
    def base(self) -> Mixture:
        """The mean of G, which is also the law of the next observation."""
        if not len(self.atoms.values):
            assert self.rest
            return self.rest
        total = float(self.atoms.counts.sum())
        parts = self.rest.components if self.rest else ()
        rest = [Component(self.rest_alpha * part.weight, part.distribution) for part in parts]
        return mix([*rest, Component(total, Categorical(self.atoms.values, self.atoms.counts / total))])

    @property
    def base_tail_index(self) -> float:
        return self.rest.tail_index if self.rest else math.inf

    def tails_effort(self, points: Floats) -> float:
        return 2 * len(points) * self.base.cdf_effort

    def tails(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean of G at or below, and above, each point."""
        if not len(points):
            return points, points
        with np.errstate(over="ignore"):  # a point too far to standardise is at infinity
            below, above = self.base.cdf(points), self.base.sf(points)
        return below / (below + above), above / (below + above)


def update(alpha: float, base: Distribution, data: Tally, discount: float = 0.0) -> Posterior:
    """Condition on `data`. With alpha 0 and no discount, `base` plays no part."""
    require_same_kind("observations", kind_of(data.values), "the base", base.kind)
    if discount > 0 and base.has_atoms:
        raise InputError(
            "discount",
            "With a discount the values alone do not tell the tables apart, unless the base is continuous "
            "or unseen. Drop the discount, or use such a base.",
        )
    atoms = Tally(data.values, data.counts - discount)
    if alpha == 0 and discount == 0:
        if data.n == 0:
            raise InputError("observations", "alpha 0, the Bayesian bootstrap, needs an observation.")
        return Posterior(float(data.n), atoms, 0.0, None, 0.0)

    rest, values, concentrations = [], [atoms.values], [atoms.counts]
    for part in as_mixture(base).components:
        if isinstance(part.distribution, Categorical):
            values.append(part.distribution.values)
            concentrations.append(max(alpha, LEAST_ALPHA) * part.weight * part.distribution.weights)
        else:
            rest.append(part)
    if len(values) > 1:
        atoms = tally(join(*values), np.concatenate(concentrations))
    rest_alpha = alpha * math.fsum(part.weight for part in rest) + discount * len(data.values)
    return Posterior(alpha + data.n, atoms, rest_alpha, mix(rest) if rest else None, discount)


@dataclass(frozen=True)
class PosteriorMeasures:
    """Draws of G: the known atoms with exact Dirichlet weights, then sticks from the rest of the base."""

    posterior: Posterior
    tolerance: float

    @lazy
    def sticks(self) -> Sticks | None:
        rest, alpha = self.posterior.rest, max(self.posterior.rest_alpha, LEAST_ALPHA)
        return Sticks(alpha, self.posterior.discount, rest, self.tolerance) if rest else None

    @lazy
    def size(self) -> DrawSize:
        known = self.posterior.atoms.values
        rest = self.sticks.size if self.sticks else DrawSize(1)
        numbers = len(known) * (1 + width_of(known)) + rest.numbers
        return DrawSize(numbers, strings=Strings(len(known), self.posterior.base.strings))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        known = self.posterior.atoms
        n_known = len(known.values)
        if self.sticks and n_known == 0:
            return self.sticks.sample(rng, n_draws)
        repeated = np.tile(known.values.T, n_draws).T
        if not self.sticks:
            return {
                "atoms": Lists.of_length(n_known, np.ascontiguousarray(repeated)),
                "weights": Lists.of_length(n_known, sample_dirichlet(rng, known.counts, n_draws).ravel()),
                "residual": np.zeros(n_draws),
            }
        shares = sample_dirichlet(rng.spawn(1)[0], np.append(known.counts, self.sticks.alpha), n_draws)
        block = self.sticks.share_out(rng, shares[:, -1])
        for name, heads in (("atoms", repeated), ("weights", shares[:, :-1].ravel())):
            tails = block[name]
            assert isinstance(tails, Lists)
            block[name] = _prepend(heads, n_known, tails)
        return block


def _prepend(heads: Values, length: int, tails: Lists) -> Lists:
    """Put the next `length` of `heads` in front of each list."""
    offsets: Ints = tails.offsets + length * np.arange(len(tails) + 1)
    runs = np.column_stack([np.full(len(tails), length), np.diff(tails.offsets)]).ravel()
    is_head = np.repeat(np.tile([True, False], len(tails)), runs)
    values = np.empty((offsets[-1], *heads.shape[1:]), heads.dtype)
    values[is_head], values[~is_head] = heads, tails.values
    return Lists(values, offsets)
