"""Credible intervals for statistics, and comparisons between samples."""

from functools import partial

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.functionals.comparison import compare
from stickbreaker.core.functionals.estimate import BATCH_VARIATES, Estimate, Simulator
from stickbreaker.core.functionals.statistics import Sample, Statistic
from stickbreaker.core.work import Operation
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


def _cost(samples: list[Sample], statistics: list[Statistic], simulations: int) -> Cost:
    variates = [sample.variates(statistic) for sample in samples for statistic in statistics]
    values = sum(len(sample.posterior.atoms.values) for sample in samples)
    batch = max(*variates, min(BATCH_VARIATES, simulations * max(variates)))
    seconds = sum(sample.preparing_seconds(statistic) for sample in samples for statistic in statistics)
    preparing = Cost(seconds, 32 * (batch + values))
    seconds, memory = (
        PRICES[Operation.VARIATE] * simulations * sum(variates),
        8 * simulations * (len(samples) + 8),
    )
    return preparing + Cost(seconds, memory, field="simulations", size=simulations)


@jobs.post("/posterior/statistics", StatisticsReply)
def posterior_statistics(request: StatisticsRequest) -> Plan:
    """Say how sure a mean, a spread, a percentile or a share is.

    With alpha 0, the default, this is the Bayesian bootstrap.
    """
    sample = request.sample_of(request)

    def answer() -> Answer:
        simulator = Simulator(request.seed, 0, request.simulations)
        rows, shown, warnings = [], list[plots.Panel](), list[Caveat]()
        for statistic in request.statistics:
            estimate = sample.estimate(statistic, request.level, simulator)
            rows.append({"name": statistic.name, **vars(estimate.summary)})
            warnings += sample.caveats(statistic, estimate, request.level)
            plots.keep(shown, statistic, [estimate])
        fields = {"n": sample.n, "seed": request.seed, "statistics": rows, "warnings": warnings}
        return Answer(fields, partial(plots.posteriors, shown, sample.n, request.level))

    return Plan(answer, _cost([sample], request.statistics, request.simulations))


@jobs.post("/posterior/compare", CompareReply)
def posterior_compare(request: CompareRequest) -> Plan:
    """Say whether one sample beats another, and by how much.

    There is one comparison for each statistic and sample. Each sample has its own posterior, from the
    same prior.
    """
    samples, names = request.each_sample(), [sample.name for sample in request.samples]
    baseline = 0 if request.baseline is None else names.index(request.baseline)
    cost = _cost(samples, request.statistics, request.simulations)
    is_long = cost.seconds > 0.003

    def answer() -> Answer:
        def estimate_of(statistic: Statistic, index: int) -> Estimate:
            simulator = Simulator(request.seed, index, request.simulations)
            return samples[index].estimate(statistic, request.level, simulator)

        rows, shown, warnings = [], list[plots.Panel](), list[Caveat]()
        for statistic in request.statistics:
            estimates = work.map(partial(estimate_of, statistic), range(len(samples)), worth_threads=is_long)
            comparisons = compare(estimates, baseline, request.level)
            for sample, estimate, comparison in zip(samples, estimates, comparisons, strict=True):
                rows.append({"statistic": statistic.name, "sample": sample.label, **vars(comparison)})
                warnings += sample.caveats(statistic, estimate, request.level)
            plots.keep(shown, statistic, estimates, comparisons)
        fields = {
            "seed": request.seed,
            "baseline": names[baseline],
            "comparisons": rows,
            "warnings": warnings,
        }
        return Answer(fields, partial(plots.compared, shown, names, baseline, request.level))

    return Plan(answer, cost)


@jobs.post_file("/posterior/statistics/csv", StatisticsFileReply)
def posterior_statistics_csv(form: StatisticsForm, upload: Upload) -> Plan:
    """Say how sure the statistics of a file's column are."""
    file = upload.read(form.column, form.count_column)
    values, counts = file.numbers("column", form.column), file.counts("count_column", form.count_column)
    kept = file.skip(np.isnan(values) | np.isnan(counts))
    data = {"observations": values[kept], "counts": counts[kept] if form.count_column else None}
    return posterior_statistics(upload.request(StatisticsRequest, **data))


@jobs.post_file("/posterior/compare/csv", CompareFileReply)
def posterior_compare_csv(form: CompareForm, upload: Upload) -> Plan:
    """Compare the samples in a file.

    Samples are sorted by name, so the order of the rows never picks the baseline.
    """
    file = upload.read(form.column, form.sample_column, form.count_column)
    values = file.numbers("column", form.column)
    codes, names = file.labels("sample_column", form.sample_column)
    counts = file.counts("count_column", form.count_column)
    kept = file.skip(np.isnan(values) | np.isnan(counts) | (codes < 0))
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
        weights = counts[rows] if form.count_column else None
        samples.append({"name": name, "observations": values[rows], "counts": weights})
    baseline = form.baseline and as_typed(form.baseline)
    return posterior_compare(upload.request(CompareRequest, samples=samples, baseline=baseline))
