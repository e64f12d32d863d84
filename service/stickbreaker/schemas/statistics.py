"""Credible intervals for statistics, and comparisons between samples."""

from typing import Annotated, Self

from pydantic import Field, ValidateAs, ValidationInfo, model_validator

from stickbreaker.core.errors import InputError
from stickbreaker.core.functionals.statistics import Sample, Statistic, observe, parse_statistic
from stickbreaker.schemas.arrays import Numbers
from stickbreaker.schemas.bases import Base
from stickbreaker.schemas.fields import (
    FRESH_SEED,
    WHOLE,
    AlphaOrZero,
    DataWarning,
    Level,
    Long,
    Name,
    Seed,
    Summary,
    whole,
)
from stickbreaker.schemas.files import CountColumn, FileForm, FileReply
from stickbreaker.schemas.model import Reply, Request, check_limit, example, limited, limits_of
from stickbreaker.schemas.parts import Observed, base_or_unseen

Statistics = Annotated[
    list[Annotated[Statistic, ValidateAs(str, parse_statistic)]],
    Field(
        min_length=1,
        fail_fast=True,
        validate_default=True,
        description="`mean`, `std`, `median`, a percentile such as `p95`, or a share such as `above:200`.",
    ),
    limited("max_items"),
]


class Measurements(Observed):
    observations: Annotated[Numbers, limited("max_observations")] | None = Field(
        default=None, description="Numbers, in any order. Optional only with alpha above 0."
    )


class Simulated(Request):
    alpha: AlphaOrZero = 0.0
    base: Base | None = Field(default=None, description="Needed when alpha is above 0.")
    level: Level = 0.95
    simulations: Annotated[int, whole(ge=1), WHOLE, limited("max_simulations")] = 4000
    seed: Seed = FRESH_SEED

    def sample_of(self, data: Measurements, label: str = "") -> Sample:
        return observe(self.alpha, base_or_unseen(self.alpha, self.base), data.tally(), label)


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


class StatisticSummary(Summary):
    name: str


class StatisticsReply(Reply):
    n: Long
    seed: Long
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

    def each_sample(self) -> list[Sample]:
        samples = []
        for index, sample in enumerate(self.samples):
            try:
                samples.append(self.sample_of(sample, sample.name))
            except InputError as error:
                within = f"samples/{index}/" if error.field in NamedSample.names else ""
                raise InputError(within + error.field, error.advice) from None
        return samples


class Comparison(Reply):
    """One statistic of one sample. What is against the baseline is null for the baseline itself."""

    statistic: str
    sample: str
    value: Summary
    difference: Summary | None
    ratio: Summary | None = Field(description="Null unless the baseline is positive in every simulation.")
    probability_greater: float | None
    probability_less: float | None
    probability_highest: float
    probability_lowest: float


class CompareReply(Reply):
    seed: Long
    baseline: str
    comparisons: list[Comparison]
    warnings: list[DataWarning]


class StatisticsForm(StatisticsOptions, FileForm):
    column: Name | None = Field(default=None, description="Needed if several columns hold numbers.")
    count_column: CountColumn = None


class StatisticsFileReply(FileReply, StatisticsReply):
    pass


class CompareForm(CompareOptions, StatisticsForm):
    sample_column: Name | None = Field(default=None, description="Names each row's sample.")


class CompareFileReply(FileReply, CompareReply):
    pass
