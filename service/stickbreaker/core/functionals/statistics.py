"""Statistics by name, and what a sample can and cannot say about each."""

import math
import re
from dataclasses import dataclass

from stickbreaker.core.composite import require_values
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.functionals import quantiles
from stickbreaker.core.functionals.estimate import Estimate, Simulator
from stickbreaker.core.functionals.moments import Moments
from stickbreaker.core.lazy import lazy
from stickbreaker.core.posterior import Posterior, update
from stickbreaker.core.values import NUMBERS, Tally

_DECIMAL = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"


@dataclass(frozen=True)
class Statistic:
    """`name` is as the caller wrote it. A quantile has `q`, and a share has `threshold`."""

    name: str
    q: float | None = None
    threshold: float | None = None


def parse_statistic(name: str) -> Statistic:
    if name in ("mean", "std", "median"):
        return Statistic(name, q=0.5 if name == "median" else None)
    if re.fullmatch(f"p{_DECIMAL}", name):
        if not 1e-15 < (q := float(name[1:] + "e-2")) < 1:
            raise InputError("", "Use a percentile strictly between p0 and p100.")
        return Statistic(name, q=q)
    if re.fullmatch(f"above:[-+]?{_DECIMAL}(?:[eE][-+]?[0-9]{{1,3}})?", name):
        return Statistic(name, threshold=float(name.removeprefix("above:")))
    raise InputError("", "Use mean, std, median, a percentile such as p95, or a share such as above:200.")


@dataclass(frozen=True)
class Sample:
    """One sample's posterior. `label` names it in caveats."""

    posterior: Posterior
    n: int
    is_bootstrap: bool
    label: str = ""

    @lazy
    def _moments(self) -> Moments:
        return Moments(self.posterior)

    def preparing_seconds(self, statistic: Statistic) -> float:
        """The work before the first simulation."""
        rest = self.posterior.rest
        return 1e-4 + len(self.posterior.atoms.values) * (
            1e-6 * rest.cdf_effort if rest and statistic.q else 1e-8
        )

    def variates(self, statistic: Statistic) -> float:
        """The work of one simulation."""
        if statistic.q is not None:
            return quantiles.quantile_variates(self.posterior)
        return 4 if statistic.threshold is not None else self._moments.variates

    def estimate(self, statistic: Statistic, level: float, simulator: Simulator) -> Estimate:
        if statistic.q is not None:
            return quantiles.quantile(statistic.q, self.posterior, level, simulator)
        if statistic.threshold is not None:
            return quantiles.share_above(statistic.threshold, self.posterior, level, simulator)
        return (self._moments.mean if statistic.name == "mean" else self._moments.std)(level, simulator)

    def caveats(self, statistic: Statistic, estimate: Estimate, level: float) -> list[Caveat]:
        found, subject = [], f"{statistic.name} of {self.label}" if self.label else statistic.name
        if self.is_bootstrap and statistic.q is not None:
            # The true quantile lies beyond all n observations with probability max(q, 1 - q)^n.
            needed = math.ceil(math.log((1 - level) / 2) / math.log1p(-min(statistic.q, 1 - statistic.q)))
            if self.n < needed:
                message = (
                    f"The {subject} may well lie beyond the observed range, which the interval cannot leave. "
                    f"It needs {needed:,} observations and has {self.n:,}. Or set alpha above 0, with a base."
                )
                found.append(Caveat("tail_unsupported", message))
        if estimate.summary.lower == estimate.summary.upper:
            message = (
                f"The interval for the {subject} has no width. That comes from equal or too few "
                "observations, and does not make the value certain."
            )
            found.append(Caveat("degenerate", message))
        return found


def observe(alpha: float, base: Distribution, data: Tally, label: str = "") -> Sample:
    posterior = update(alpha, base, data)
    if posterior.rest:
        require_values(posterior.rest, "A statistic with alpha above 0")
    if posterior.base.kind != NUMBERS:
        raise InputError("base", f"Statistics need numbers, but the values are {posterior.base.kind}.")
    return Sample(posterior, data.n, alpha == 0, label)
