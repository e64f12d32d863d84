"""Credible intervals for statistics, and comparisons between samples."""

import math
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field, ValidationInfo, model_validator

from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.functionals.analysis import Analysis
from stickbreaker.core.functionals.caveats import about_simulations, caveats
from stickbreaker.core.functionals.comparison import compare
from stickbreaker.core.functionals.estimate import Simulator
from stickbreaker.core.lazy import lazy
from stickbreaker.formats.tables.spelling import alike, as_typed, listed
from stickbreaker.jobs.job import job
from stickbreaker.jobs.sample_columns import SampleColumns, named_columns
from stickbreaker.jobs.tables import CountColumn, FileForm, FileReply, Upload
from stickbreaker.limits import check_limit
from stickbreaker.plots import statistics as plots
from stickbreaker.schemas.fields import Long, Name, UsedSeed
from stickbreaker.schemas.measurements import Cumulative, Measurements
from stickbreaker.schemas.requests import example, limited, limits_of
from stickbreaker.schemas.results import (
    DataWarning,
    Reply,
    Result,
    Warnings,
    warnings_of,
)
from stickbreaker.schemas.statistics import Simulated, Statistics
from stickbreaker.schemas.summary import Summarised, Summary

UsedCap = Annotated[float | None, Field(description="The cap that was applied; null if there was none.")]


def _used(cap: float) -> float | None:
    return cap if math.isfinite(cap) else None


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

    @lazy
    def analysis(self) -> Analysis:
        return self.analysis_of({"": self})


class StatisticSummary(Summary):
    """The posterior of one statistic."""

    name: str = Field(description="The statistic, as it was asked for.")


class StatisticsReply(Reply):
    n: Long = Field(
        description="How many observations there were, with `counts` applied; or with `per` set to unit, how "
        "many units."
    )
    seed: UsedSeed
    cap: UsedCap
    statistics: list[StatisticSummary] = Field(
        description="The posterior of each statistic, in the order asked for."
    )
    warnings: Warnings


@job("/posterior/statistics", "learning", StatisticsRequest, StatisticsReply)
def posterior_statistics(request: StatisticsRequest) -> StatisticsReply:
    """Say how sure a mean, a spread, a percentile or a share is.

    By default the interval allows for what the sample has not shown. With alpha 0 it is the plain Bayesian
    bootstrap's.
    """
    analysis, simulator = request.analysis, Simulator(request.seed, 0, request.simulations)
    n, rows, shown, warnings = analysis.samples[0].n, [], list[plots.Panel](), list[DataWarning]()
    for statistic in request.statistics:
        (estimate,) = analysis.estimates(statistic, simulator)
        rows.append(StatisticSummary(name=statistic.name, **vars(estimate.summary)))
        warnings += warnings_of(caveats(analysis, 0, statistic, estimate, ""))
        plots.keep(shown, statistic, [estimate])
    if any(statistic.kind in ("mean", "std") for statistic in request.statistics):
        warnings += warnings_of(about_simulations(request.simulations, request.level))
    reply = StatisticsReply(
        n=n, seed=request.seed, cap=_used(analysis.cap), statistics=rows, warnings=warnings
    )
    return reply.drawn_by(partial(plots.posteriors, shown, n, request.level))


class NamedSample(Measurements):
    """One of the samples that are compared."""

    name: Name = Field(description="The sample's name, which no other has.")


class CompareOptions(Simulated):
    baseline: Name | None = Field(
        default=None,
        description="The name of the sample that the others are set against. The first if omitted.",
    )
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

    samples: Annotated[list[NamedSample], Field(min_length=2, fail_fast=True), limited("max_items")] = Field(
        description="The samples to compare: two or more."
    )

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

    @lazy
    def analysis(self) -> Analysis:
        return self.analysis_of({f"samples/{index}/": sample for index, sample in enumerate(self.samples)})


class Comparison(Result):
    """One statistic of one sample. What is against the baseline is null for the baseline itself."""

    statistic: str = Field(description="The statistic, as it was asked for.")
    sample: str = Field(description="The sample's name.")
    value: Summarised = Field(description="The sample's own statistic, with no pairing and no covariates.")
    difference: Summarised | None = Field(
        description="This sample's statistic less the baseline's. Null for the baseline."
    )
    ratio: Summarised | None = Field(
        description="This sample's statistic over the baseline's. Null for the baseline, or unless the "
        "baseline is positive in every simulation."
    )
    probability_greater: float | None = Field(
        description="The probability that it is above the baseline's. Null for the baseline."
    )
    probability_less: float | None = Field(
        description="The probability that it is below the baseline's. Null for the baseline."
    )
    probability_highest: float = Field(
        description="The probability that this sample is the highest of all. Ties are shared equally."
    )
    probability_lowest: float = Field(
        description="The probability that this sample is the lowest of all. Ties are shared equally."
    )
    expected_loss: float | None = Field(
        description="The posterior mean of how far the highest sample is above this one, if there is a mean."
    )


class CompareReply(Reply):
    seed: UsedSeed
    baseline: str = Field(description="The name of the sample that the others were set against.")
    cap: UsedCap
    comparisons: list[Comparison] = Field(
        description="An entry for each statistic and sample, statistic by statistic."
    )
    warnings: Warnings


@job("/posterior/compare", "learning", CompareRequest, CompareReply)
def posterior_compare(request: CompareRequest) -> CompareReply:
    """Say whether one sample beats another, and by how much.

    There is one comparison for each statistic and sample. Samples that share `units` are paired.
    """
    analysis, simulator = request.analysis, Simulator(request.seed, 0, request.simulations)
    names = [sample.name for sample in request.samples]
    baseline = 0 if request.baseline is None else names.index(request.baseline)
    rows, shown, warnings = [], list[plots.Panel](), list[DataWarning]()
    for statistic in request.statistics:
        estimates = analysis.estimates(statistic, simulator, baseline)
        comparisons = compare(estimates, baseline, request.level)
        for place, name in enumerate(names):
            rows.append(Comparison(statistic=statistic.name, sample=name, **vars(comparisons[place])))
            warnings += warnings_of(caveats(analysis, place, statistic, estimates[place], name))
        plots.keep(shown, statistic, estimates, comparisons)
    warnings += warnings_of(about_simulations(request.simulations, request.level))
    return CompareReply(
        seed=request.seed,
        baseline=names[baseline],
        cap=_used(analysis.cap),
        comparisons=rows,
        warnings=warnings,
    ).drawn_by(partial(plots.compared, shown, names, baseline, request.level))


class StatisticsForm(StatisticsOptions, FileForm):
    column: Name | None = Field(
        default=None, description="The column of measured numbers. Needed if several columns hold numbers."
    )
    count_column: CountColumn = None
    unit_column: Name | None = Field(
        default=None, description="A column that says whose each row is, such as a user."
    )
    weight_column: Name | None = Field(default=None, description="A column of survey or importance weights.")
    denominator_column: Name | None = Field(
        default=None, description="A column of denominators, which makes `mean` a ratio of sums."
    )
    covariate_column: Name | None = Field(
        default=None, description="A column of values from before the experiment, which adjust a comparison."
    )
    edge_column: Name | None = Field(
        default=None,
        description="In place of `column`: a column with each bucket's upper edge. The last may be +Inf.",
    )
    cumulative: Cumulative = False


class StatisticsFileReply(FileReply, StatisticsReply):
    pass


class CompareForm(CompareOptions, StatisticsForm):
    sample_column: Name | None = Field(
        default=None,
        description="The column that names each row's sample. Needed if several columns are left to choose "
        "from.",
    )


class CompareFileReply(FileReply, CompareReply):
    pass


@posterior_statistics.from_table(StatisticsForm, StatisticsFileReply)
def read_posterior_statistics(form: StatisticsForm, upload: Upload) -> StatisticsRequest:
    """Say how sure the statistics of a file's column are.

    A file with one column of numbers needs nothing else; otherwise name the `column`.
    """
    file = upload.read(*named_columns(form))
    columns = SampleColumns.read(file, form)
    kept = file.skip(columns.is_missing)
    return upload.request(StatisticsRequest, **columns.sample(np.flatnonzero(kept)))


@posterior_compare.from_table(CompareForm, CompareFileReply)
def read_posterior_compare(form: CompareForm, upload: Upload) -> CompareRequest:
    """Compare the samples in a file.

    A file with a column of names and a column of numbers needs nothing else; otherwise name the
    `sample_column` and the `column`. Samples are sorted by name, so the order of the rows never picks the
    baseline.
    """
    file = upload.read(*named_columns(form), form.sample_column)
    columns = SampleColumns.read(file, form)
    codes, names = file.labels("sample_column", form.sample_column)
    kept = file.skip(columns.is_missing | (codes < 0))
    check_limit(upload.limits, "max_items", len(names), "sample_column", " samples")
    if len(names) < 2:
        raise InputError("sample_column", "This column names only one sample. A comparison needs two.")
    if similar := alike(names.to_pylist()):
        message = f"These samples have nearly the same names, and were kept apart: {listed(similar)}."
        file.caveats.append(Caveat("similar_names", message))
    samples = []
    for code, name in sorted(enumerate(names.to_pylist()), key=lambda pair: pair[1]):
        if not len(rows := np.flatnonzero(kept & (codes == code))):
            raise InputError("file", f"The sample {name[:40]!r} has no row with a value. Remove its rows.")
        samples.append({"name": name, **columns.sample(rows)})
    baseline = form.baseline and as_typed(form.baseline)
    return upload.request(CompareRequest, samples=samples, baseline=baseline)
