"""What comes next: the predictive rule, and whole futures drawn from it.

P(next = value_j) = (n_j - discount + alpha H({value_j})) / (alpha + n)
"""

from dataclasses import dataclass

from numpy.random import Generator

from stickbreaker.core.arrays import Floats
from stickbreaker.core.choice import Ladder, ladder_of
from stickbreaker.core.draws import Block, DrawSize, Lists, Strings
from stickbreaker.core.lazy import lazy
from stickbreaker.core.marginal import mass_elsewhere
from stickbreaker.core.posterior import Posterior
from stickbreaker.core.restaurant import seat
from stickbreaker.core.urn import serve
from stickbreaker.core.values import join


def next_value(posterior: Posterior) -> tuple[Floats, float]:
    """The probability that each known value comes next, and that none of them does."""
    known, rest, rest_alpha = posterior.atoms, posterior.rest, posterior.rest_alpha
    if not len(known.values):
        return known.counts, 1.0
    total = known.counts.sum() + rest_alpha
    if rest is None:
        return known.counts / total, 0.0
    probabilities = (known.counts + rest_alpha * rest.pmf(known.values)) / total
    return probabilities, float(rest_alpha * mass_elsewhere(rest, known.values) / total)


@dataclass(frozen=True)
class Futures:
    """The next `steps` values, each conditioned on those before it: the urn, started from the posterior."""

    posterior: Posterior
    steps: int

    @lazy
    def _old_tables(self) -> Ladder:
        return ladder_of(self.posterior.atoms.counts)

    @lazy
    def size(self) -> DrawSize:
        base = self.posterior.base
        return DrawSize(self.steps * base.width, strings=Strings(self.steps, base.strings))

    def sample(self, rng: Generator, n_draws: int) -> Block:
        posterior, known = self.posterior, self.posterior.atoms.values
        tables, offsets = seat(
            rng, n_draws, self.steps, posterior.rest_alpha, posterior.discount, self._old_tables
        )
        dishes = known
        if posterior.rest and offsets[-1]:
            dishes = join(known, posterior.rest.sample(rng.spawn(1)[0], offsets[-1]))
        return {"values": Lists.of_length(self.steps, serve(dishes, tables, offsets, len(known)))}
