"""The options that statistics and comparisons share, and which of them go together."""

import math
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, ValidateAs
from typing_extensions import TypeAliasType

from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals.analysis import Analysis, analyse
from stickbreaker.core.functionals.statistics import Statistic, parse_statistic
from stickbreaker.core.values import kind_of, require_same_kind
from stickbreaker.schemas.bases import Base
from stickbreaker.schemas.fields import FRESH_SEED, LARGEST_ALPHA, WHOLE, Level, Seed, whole
from stickbreaker.schemas.measurements import PER_ROW, Measurements
from stickbreaker.schemas.requests import Request, limited

Statistics = Annotated[
    list[Annotated[Statistic, ValidateAs(str, parse_statistic)]],
    Field(
        min_length=1,
        fail_fast=True,
        validate_default=True,
        description="What to estimate: `mean`, `std`, `median`, a percentile such as `p95`, or a share such "
        "as `above:200` or `below:200`.",
    ),
    limited("max_items"),
]


NumberOrPercentile = TypeAliasType("NumberOrPercentile", float | str)


def _to_cap(given: Any) -> float | Statistic:
    with suppress(InputError, OverflowError):
        if isinstance(given, str) and (statistic := parse_statistic(given.strip())).kind == "quantile":
            return statistic
        if type(given) in (int, float) and math.isfinite(given):
            return float(given)
    raise InputError("", 'Use a finite number, or a percentile such as "p99".')


Cap = Annotated[float | Statistic, PlainValidator(_to_cap, json_schema_input_type=NumberOrPercentile)]


class Simulated(Request):
    alpha: Annotated[float, Field(ge=0, le=LARGEST_ALPHA)] | None = Field(
        default=None,
        description="The prior's weight. If omitted, the prior allows for what the sample has not shown, and "
        "`level` is met in repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the "
        "concentration of `base`.",
    )
    base: Base | None = Field(
        default=None,
        description='The prior guess at the distribution, such as {"type": "normal"}. Needed when alpha is '
        "above 0.",
    )
    cap: Cap | None = Field(
        default=None,
        description="A ceiling to which larger values are lowered: a number, or a percentile of the pooled "
        "samples such as `p99`.",
    )
    per: Literal["row", "unit"] = Field(
        default="row",
        description="What one observation is: a `row`, or the total of a `unit`, such as a user's revenue.",
    )
    level: Level = 0.95
    simulations: Annotated[int, whole(ge=1), WHOLE, limited("max_simulations")] = Field(
        default=4000,
        description="How many posterior draws to use where an answer is not exact. More give "
        "steadier digits.",
    )
    seed: Seed = FRESH_SEED
    statistics: Statistics

    def analysis_of(self, samples: dict[str, Measurements]) -> Analysis:
        """`samples` has each by its path in the request."""
        self._check_prior(samples)
        self._check_meaning(samples)
        given = {path: sample.as_given() for path, sample in samples.items()}
        return analyse(given, self.alpha, self.base, self.cap, self.level, per_unit=self.per == "unit")

    def _check_prior(self, samples: dict[str, Measurements]) -> None:
        if not self.alpha:
            if self.base:
                raise InputError(
                    "base", "A base has weight only with alpha above 0. Remove it, or raise alpha."
                )
            return
        extras = [
            path + name
            for path, each in samples.items()
            for name in (*PER_ROW, "edges")
            if getattr(each, name) is not None
        ]
        for field in extras + ["cap"] * (self.cap is not None):
            raise InputError(
                field,
                "This has no meaning with a base, which is a law of single values. Omit alpha and base.",
            )

    def _check_meaning(self, samples: dict[str, Measurements]) -> None:
        needs = {"denominators": ("mean",), "covariates": ("mean", "above", "below")}
        for name, kinds in needs.items():
            lacking = [path for path, sample in samples.items() if getattr(sample, name) is None]
            if len(lacking) == len(samples):
                continue
            if name == "covariates" and len(samples) == 1:
                raise InputError(name, "Covariates adjust a comparison, and have no meaning for one sample.")
            if lacking:
                raise InputError(lacking[0] + name, f"Give `{name}` for every sample, or for none.")
            for index, statistic in enumerate(self.statistics):
                if statistic.kind not in kinds:
                    advice = f"{statistic.name} has no meaning with `{name}`. Ask for the mean."
                    raise InputError(f"statistics/{index}", advice)
        kind = None
        for path, sample in samples.items():
            if sample.units is not None:
                require_same_kind(path + "units", kind_of(sample.units), "an earlier sample's", kind)
                kind = kind or kind_of(sample.units)
            elif self.per == "unit":
                raise InputError(path + "units", "With `per` set to unit, say whose each row is.")
