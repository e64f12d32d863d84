"""Credible intervals for statistics, and comparisons between samples."""

import math
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidateAs, ValidationInfo, model_validator
from typing_extensions import TypeAliasType

from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals.analysis import Analysis, analyse
from stickbreaker.core.functionals.statistics import Statistic, parse_statistic
from stickbreaker.core.values import kind_of, require_same_kind
from stickbreaker.schemas.bases import Base
from stickbreaker.schemas.fields import (
    FRESH_SEED,
    LARGEST_ALPHA,
    WHOLE,
    DataWarning,
    Level,
    Long,
    Name,
    Seed,
    Summary,
    whole,
)
from stickbreaker.schemas.files import CountColumn, FileForm, FileReply
from stickbreaker.schemas.measurements import PER_ROW, Cumulative, Measurements
from stickbreaker.schemas.model import Reply, Request, check_limit, example, limited, limits_of

Statistics = Annotated[
    list[Annotated[Statistic, ValidateAs(str, parse_statistic)]],
    Field(
        min_length=1,
        fail_fast=True,
        validate_default=True,
        description="`mean`, `std`, `median`, a percentile such as `p95`, or a share such as `above:200` "
        "or `below:200`.",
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
UsedCap = Annotated[float | None, Field(description="The cap that was applied; null if there was none.")]


class Simulated(Request):
    alpha: Annotated[float, Field(ge=0, le=LARGEST_ALPHA)] | None = Field(
        default=None,
        description="If omitted, the prior allows for what the sample has not shown, and `level` is met in "
        "repeated use. 0 is the plain Bayesian bootstrap. Above 0 it is the concentration of `base`.",
    )
    base: Base | None = Field(default=None, description="Needed when alpha is above 0.")
    cap: Cap | None = Field(
        default=None,
        description="Larger values are lowered to it: a number, or a pooled percentile such as p99.",
    )
    per: Literal["row", "unit"] = Field(
        default="row",
        description="What one observation is. With `unit` it is a unit's total, such as a user's revenue.",
    )
    level: Level = 0.95
    simulations: Annotated[int, whole(ge=1), WHOLE, limited("max_simulations")] = 4000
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


class StatisticsOptions(Simulated):
    statistics: Statistics = ["mean", "median"]  # type: ignore[list-item]  # noqa: RUF012


class StatisticsRequest(StatisticsOptions, Measurements):
    model_config = example(
        {
            "observations": [183, 192, 182, 183, 177, 185, 188, 188, 182, 185],
            "statistics": ["mean"],
            "seed": 1,
        }
    )

    @model_validator(mode="after")
    def _a_ratio_is_a_mean(self) -> Self:
        if self.denominators is not None and "statistics" not in self.model_fields_set:
            self.statistics = self.statistics[:1]
        return self

    def analysis(self) -> Analysis:
        return self.analysis_of({"": self})


class StatisticSummary(Summary):
    name: str


class StatisticsReply(Reply):
    n: Long
    seed: Long
    cap: UsedCap
    statistics: list[StatisticSummary]
    warnings: list[DataWarning]


class NamedSample(Measurements):
    name: Name


class CompareOptions(Simulated):
    baseline: Name | None = Field(default=None, description="A sample's name; the first if omitted.")
    statistics: Statistics = ["mean"]  # type: ignore[list-item]  # noqa: RUF012


class CompareRequest(CompareOptions):
    model_config = example(
        {
            "samples": [
                {"name": "A", "observations": [0, 20], "counts": [950, 50]},
                {"name": "B", "observations": [0, 20], "counts": [930, 70]},
            ],
            "seed": 1,
        }
    )

    samples: Annotated[list[NamedSample], Field(min_length=2, fail_fast=True), limited("max_items")]

    @model_validator(mode="after")
    def _named_once(self, info: ValidationInfo) -> Self:
        names = [sample.name for sample in self.samples]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise InputError(f"samples/{index}/name", "An earlier sample has this name. Use another.")
        if self.baseline is not None and self.baseline not in names:
            listed = ", ".join(name[:40] for name in names[:10])
            raise InputError("baseline", f"Use the name of a sample: {listed}.")
        total = sum(len(sample.observations) for sample in self.samples if sample.observations is not None)
        check_limit(limits_of(info), "max_observations", total, "samples", " observations in all")
        return self

    def analysis(self) -> Analysis:
        return self.analysis_of({f"samples/{index}/": sample for index, sample in enumerate(self.samples)})


class Comparison(Reply):
    """One statistic of one sample. What is against the baseline is null for the baseline itself."""

    statistic: str
    sample: str
    value: Summary = Field(description="The sample's own, with no pairing and no covariates.")
    difference: Summary | None = Field(description="This sample less the baseline.")
    ratio: Summary | None = Field(description="Null unless the baseline is positive in every simulation.")
    probability_greater: float | None
    probability_less: float | None
    probability_highest: float
    probability_lowest: float
    expected_loss: float | None = Field(
        description="The posterior mean of how far the highest sample is above this one, if there is a mean."
    )


class CompareReply(Reply):
    seed: Long
    baseline: str
    cap: UsedCap
    comparisons: list[Comparison]
    warnings: list[DataWarning]


class StatisticsForm(StatisticsOptions, FileForm):
    column: Name | None = Field(default=None, description="Needed if several columns hold numbers.")
    count_column: CountColumn = None
    unit_column: Name | None = Field(default=None, description="Whose each row is, such as a user.")
    weight_column: Name | None = Field(default=None, description="Survey or importance weights.")
    denominator_column: Name | None = Field(default=None, description="Makes `mean` a ratio of sums.")
    covariate_column: Name | None = Field(
        default=None, description="A value from before the experiment, which adjusts a comparison."
    )
    edge_column: Name | None = Field(
        default=None, description="In place of `column`: each bucket's upper edge. The last may be +Inf."
    )
    cumulative: Cumulative = False


class StatisticsFileReply(FileReply, StatisticsReply):
    pass


class CompareForm(CompareOptions, StatisticsForm):
    sample_column: Name | None = Field(default=None, description="Names each row's sample.")


class CompareFileReply(FileReply, CompareReply):
    pass
