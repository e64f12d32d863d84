"""Credible intervals for statistics, and comparisons between samples."""

import math
from functools import partial

import numpy as np

from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.functionals.analysis import Analysis
from stickbreaker.core.functionals.caveats import caveats
from stickbreaker.core.functionals.comparison import compare
from stickbreaker.core.functionals.estimate import BATCH_VARIATES, Simulator
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.core.work import Operation
from stickbreaker.formats.csv.samples import SampleColumns, named_columns
from stickbreaker.formats.csv.spelling import as_typed, key_of, listed
from stickbreaker.plots import statistics as plots
from stickbreaker.schemas.model import check_limit
from stickbreaker.schemas.statistics import (
    CompareFileReply,
    CompareForm,
    CompareReply,
    CompareRequest,
    StatisticsFileReply,
    StatisticsForm,
    StatisticsReply,
    StatisticsRequest,
)
from stickbreaker.web.cost import PRICES, Cost
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan
from stickbreaker.web.uploads import Upload

jobs = Jobs("learning")


def _cost(analysis: Analysis, statistics: list[Statistic], simulations: int) -> Cost:
    samples, fillings = analysis.samples, 3 if analysis.buckets else 1
    variates = [each for statistic in statistics for each in analysis.variates(statistic)]
    rows = sum(len(sample.values) for sample in samples)
    batch = max(*variates, min(BATCH_VARIATES, simulations * max(variates)))
    cdf_values = sum(exact.cdf_values(statistic) for exact in analysis.exact for statistic in statistics)
    row_seconds = 1e-8 if analysis.exact else 1e-7 * (1 + analysis.is_paired * len(samples) / 20)
    seconds = len(statistics) * fillings * (3e-4 * len(samples) + row_seconds * rows)
    preparing = Cost(seconds + PRICES[Operation.CDF] * cdf_values, 32 * batch + 100 * rows)
    seconds = PRICES[Operation.VARIATE] * simulations * sum(variates)
    memory = (
        8 * simulations * (fillings * (1 + analysis.is_paired) * len(samples) + (8 if analysis.exact else 20))
    )
    return preparing + Cost(seconds, memory, field="simulations", size=simulations)


def _used(cap: float) -> float | None:
    return cap if math.isfinite(cap) else None


@jobs.post("/posterior/statistics", StatisticsReply)
def posterior_statistics(request: StatisticsRequest) -> Plan:
    """Say how sure a mean, a spread, a percentile or a share is.

    By default the interval allows for what the sample has not shown. With alpha 0 it is the plain Bayesian
    bootstrap's.
    """
    analysis = request.analysis()
    n = analysis.samples[0].n

    def answer() -> Answer:
        simulator = Simulator(request.seed, 0, request.simulations)
        rows, shown, warnings = [], list[plots.Panel](), list[Caveat]()
        for statistic in request.statistics:
            (estimate,) = analysis.estimates(statistic, simulator)
            rows.append({"name": statistic.name, **vars(estimate.summary)})
            warnings += caveats(analysis, 0, statistic, estimate, "")
            plots.keep(shown, statistic, [estimate])
        fields = {
            "n": n,
            "seed": request.seed,
            "cap": _used(analysis.cap),
            "statistics": rows,
            "warnings": warnings,
        }
        return Answer(fields, partial(plots.posteriors, shown, n, request.level))

    return Plan(answer, _cost(analysis, request.statistics, request.simulations))


@jobs.post("/posterior/compare", CompareReply)
def posterior_compare(request: CompareRequest) -> Plan:
    """Say whether one sample beats another, and by how much.

    There is one comparison for each statistic and sample. Samples that share `units` are paired.
    """
    analysis, names = request.analysis(), [sample.name for sample in request.samples]
    baseline = 0 if request.baseline is None else names.index(request.baseline)

    def answer() -> Answer:
        simulator = Simulator(request.seed, 0, request.simulations)
        rows, shown, warnings = [], list[plots.Panel](), list[Caveat]()
        for statistic in request.statistics:
            estimates = analysis.estimates(statistic, simulator)
            comparisons = compare(estimates, baseline, request.level)
            for place, name in enumerate(names):
                rows.append({"statistic": statistic.name, "sample": name, **vars(comparisons[place])})
                warnings += caveats(analysis, place, statistic, estimates[place], name)
            plots.keep(shown, statistic, estimates, comparisons)
        fields = {
            "seed": request.seed,
            "baseline": names[baseline],
            "cap": _used(analysis.cap),
            "comparisons": rows,
            "warnings": warnings,
        }
        return Answer(fields, partial(plots.compared, shown, names, baseline, request.level))

    return Plan(answer, _cost(analysis, request.statistics, request.simulations))


@jobs.post_file("/posterior/statistics/csv", StatisticsFileReply)
def posterior_statistics_csv(form: StatisticsForm, upload: Upload) -> Plan:
    """Say how sure the statistics of a file's column are."""
    file = upload.read(*named_columns(form))
    columns = SampleColumns.read(file, form)
    kept = file.skip(columns.is_missing)
    return posterior_statistics(upload.request(StatisticsRequest, **columns.sample(np.flatnonzero(kept))))


@jobs.post_file("/posterior/compare/csv", CompareFileReply)
def posterior_compare_csv(form: CompareForm, upload: Upload) -> Plan:
    """Compare the samples in a file.

    Samples are sorted by name, so the order of the rows never picks the baseline.
    """
    file = upload.read(*named_columns(form), form.sample_column)
    columns = SampleColumns.read(file, form)
    codes, names = file.labels("sample_column", form.sample_column)
    kept = file.skip(columns.is_missing | (codes < 0))
    check_limit(upload.limits, "max_items", len(names), "sample_column", " samples")
    if len(names) < 2:
        raise InputError("sample_column", "This column names only one sample. A comparison needs two.")
    if len({key_of(name).strip(".") for name in names.to_pylist()}) < len(names):
        message = f"Some of these samples differ only in case or punctuation: {listed(names.to_pylist())}."
        file.caveats.append(Caveat("similar_names", message))
    samples = []
    for code, name in sorted(enumerate(names.to_pylist()), key=lambda pair: pair[1]):
        if not len(rows := np.flatnonzero(kept & (codes == code))):
            raise InputError("file", f"The sample {name[:40]!r} has no row with a value. Remove its rows.")
        samples.append({"name": name, **columns.sample(rows)})
    baseline = form.baseline and as_typed(form.baseline)
    return posterior_compare(upload.request(CompareRequest, samples=samples, baseline=baseline))
