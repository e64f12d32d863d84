"""From abundances to a forecaster, by the method asked for."""

import math
from dataclasses import dataclass
from typing import Literal

from stickbreaker.core.abundances import Abundances
from stickbreaker.core.errors import Caveat
from stickbreaker.core.novelty import flexible, pitman_yor, plausibility, rates
from stickbreaker.core.novelty.forecast import Forecaster

Method = Literal["flexible", "pitman_yor"]


@dataclass(frozen=True)
class Discovery:
    """`alpha` and `discount` are the Pitman-Yor fit's, whichever method forecasts."""

    data: Abundances
    method: Method
    alpha: float
    discount: float
    forecaster: Forecaster
    data_caveats: list[Caveat]

    def caveats(self, horizons: list[int]) -> list[Caveat]:
        """The data's warnings, and one for a horizon that is out of the sample's reach.

        Without a law for the rates, that reach is about n log n (Orlitsky, Suresh and Wu 2016); small samples
        get the 4n that is back-tested. Whoever asks for Pitman-Yor has chosen such a law.
        """
        reach = math.floor(self.data.n * max(4.0, math.log(self.data.n)))
        if self.method == "pitman_yor" or max(horizons, default=0) <= reach:
            return self.data_caveats
        message = (
            f"This sample says little about more than {reach:,} further observations. Past that, the "
            "forecast assumes that kinds too rare to have shown follow the trend of the rest, and its "
            "interval can miss. Collect more data, or forecast less far."
        )
        return [*self.data_caveats, Caveat("long_horizon", message)]


def learn(
    data: Abundances, method: Method, alpha: float | None = None, discount: float | None = None
) -> Discovery:
    process = pitman_yor.learn(data, alpha, discount)
    verdict = plausibility.check(rates.low_counts(data))
    forecaster: Forecaster = process
    if method == "flexible":
        forecaster = flexible.learn(data, process.alpha, verdict.n_removed)
    caveats = process.caveats + verdict.caveats
    return Discovery(data, method, process.alpha, process.discount, forecaster, caveats)
