"""What a sample cannot say about a statistic."""

import math
from collections.abc import Iterator

from stickbreaker.core.errors import Caveat
from stickbreaker.core.functionals.analysis import Analysis
from stickbreaker.core.functionals.estimate import Estimate
from stickbreaker.core.functionals.statistics import Statistic

FEWEST_UNITS = {"mean": 15, "std": 30}  # with fewer, the shape of the law is a guess
FEWEST_CLUSTERS = 15  # and with fewer than this, so is a design effect
FEWEST_BEYOND = 10  # simulations past each end of an interval
MOST_LEANING = {"mean": 0.7, "std": 0.8}  # standard errors, by which one more extreme value may move it


def caveats(
    analysis: Analysis, place: int, statistic: Statistic, estimate: Estimate, label: str
) -> Iterator[Caveat]:
    subject, sample = f"{statistic.name} of {label}" if label else statistic.name, analysis.samples[place]
    summary, size, is_default = estimate.summary, estimate.effective_size, analysis.alpha is None
    has = f"{sample.n:,}" if sample.is_plain else f"what is worth {size:,.0f}"
    is_moment = statistic.kind in ("mean", "std")

    if statistic.kind == "quantile" and not analysis.alpha:
        # The true quantile lies beyond all n observations with probability max(q, 1 - q)^n.
        rarer = min(statistic.at, 1 - statistic.at)
        if size < (needed := math.ceil(math.log((1 - analysis.level) / 2) / math.log1p(-rarer))):
            there = "where the interval is a guess" if is_default else "which the interval cannot leave"
            yield Caveat(
                "tail_unsupported",
                f"The {subject} may well lie beyond the observed range, {there}. "
                f"It needs {needed:,} observations and has {has}. Or set alpha above 0, with a base.",
            )
    if (
        is_default
        and is_moment
        and sample.values.min() == sample.values.max()
        and sample.denominators is None
    ):
        as_rate = " It is read as a rate of 0s and 1s." * analysis.support.is_binary
        yield Caveat(
            "degenerate",
            f"The {subject} rests on equal observations, which cannot show how far others lie.{as_rate}",
        )
    elif summary.lower == summary.upper and (is_moment or not is_default):
        yield Caveat(
            "degenerate",
            f"The interval for the {subject} has no width. That comes from equal or too few "
            "observations, and does not make the value certain.",
        )
    elif is_default and _rests_on_few(analysis, place, statistic, size):
        noun = "observations" if sample.units is None else "units"
        yield Caveat(
            "few_observations",
            f"The {subject} rests on few {noun}, or on a few that outweigh the rest. "
            "Its interval holds if their law is about normal, which so few cannot show.",
        )
    elif is_moment and estimate.leaning > MOST_LEANING[statistic.kind]:
        yield Caveat(
            "heavy_tail",
            f"The {subject} leans on a few extreme values, and rarer ones could put it outside its interval. "
            "Collect more data, set `cap`, or ask for a percentile.",
        )
    if buckets := analysis.buckets.get(place):
        if buckets.reaches_open_cell(statistic, summary, analysis.cap):
            zeros = " Those up to an edge of 0 are taken to be 0." * bool(buckets.edges[0] == 0)
            message = f"The {subject} depends on values beyond the outermost edges, which are a guess.{zeros}"
            yield Caveat("open_bucket", f"{message} Add edges further out.")
        if buckets.may_be_whole:
            yield Caveat(
                "whole_edges",
                f"The {subject} takes the values to vary smoothly between whole edges. If they are whole "
                "numbers, such as ratings, send them as `observations` with `counts`.",
            )


def about_simulations(simulations: int, level: float) -> Iterator[Caveat]:
    if simulations < (needed := math.ceil(FEWEST_BEYOND / ((1 - level) / 2) - 1e-6)):
        message = (
            f"{simulations:,} simulations are too few to find the ends at this level. Use {needed:,} or more."
        )
        yield Caveat("few_simulations", message)


def _rests_on_few(analysis: Analysis, place: int, statistic: Statistic, size: float) -> bool:
    """A share or a quantile assumes nothing of the law, unless its design effect has to be estimated."""
    sample = analysis.samples[place]
    if statistic.kind == "std" or (statistic.kind == "mean" and not analysis.support.is_binary):
        return size < FEWEST_UNITS[statistic.kind]
    return (
        sample.units is not None
        and sample.sizes.sum() ** 2 < FEWEST_CLUSTERS * (sample.sizes**2).sum()
        and len(sample.sizes) < sample.n
    )
