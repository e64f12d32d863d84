"""Statistics under a prior that the caller gave: alpha with a base, or the plain Bayesian bootstrap."""

from dataclasses import dataclass, replace

from stickbreaker.core.composite import require_values
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals import quantiles
from stickbreaker.core.functionals.estimate import Estimate, Simulator
from stickbreaker.core.functionals.moments import Moments
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.lazy import lazy
from stickbreaker.core.posterior import Posterior, update
from stickbreaker.core.values import NUMBERS, Tally


@dataclass(frozen=True)
class Exact:
    posterior: Posterior

    @lazy
    def _moments(self) -> Moments:
        return Moments(self.posterior)

    def cdf_values(self, statistic: Statistic) -> float:
        """How many values of the base's CDF come before the first simulation."""
        rest = self.posterior.rest
        return (
            len(self.posterior.atoms.values) * rest.cdf_effort if rest and statistic.kind == "quantile" else 0
        )

    def variates(self, statistic: Statistic) -> float:
        """The work of one simulation."""
        if statistic.kind == "quantile":
            return quantiles.quantile_variates(self.posterior)
        return 4 if statistic.is_share else self._moments.variates

    def estimate(self, statistic: Statistic, level: float, simulator: Simulator) -> Estimate:
        if statistic.kind == "quantile":
            found = quantiles.quantile(statistic.at, self.posterior, level, simulator)
        elif statistic.is_share:
            found = quantiles.share(statistic, self.posterior, level, simulator)
        else:
            found = (self._moments.mean if statistic.kind == "mean" else self._moments.std)(level, simulator)
        return replace(found, effective_size=self.posterior.alpha, is_exact=True)


def observe(alpha: float, base: Distribution, data: Tally) -> Exact:
    posterior = update(alpha, base, data)
    if posterior.rest:
        require_values(posterior.rest, "A statistic with alpha above 0")
    if posterior.base.kind != NUMBERS:
        raise InputError("base", f"Statistics need numbers, but the values are {posterior.base.kind}.")
    return Exact(posterior)
