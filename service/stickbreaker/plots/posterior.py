"""Pictures of the posterior and the prediction."""

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.composite import as_mixture
from stickbreaker.core.dirichlet import beta_laws
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.posterior import Posterior
from stickbreaker.core.values import NUMBERS, Tally, kind_of
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREY, INK, ORANGE, SKY, Canvas

GRID = 500
FEW = 200  # observations, all of which the axis then holds


def band(posterior: Posterior, prior: Distribution, data: Tally, level: float, canvas: Canvas) -> None:
    title = f"The posterior after {marks.counted(data.n, 'observation')}"
    if not data.n:
        title = "The prior, before any observation"
    if posterior.base.kind != NUMBERS or not posterior.base.has_values:
        _masses(posterior, level, canvas, title)
        return
    ends: list[Floats] = [
        marks.bulk(posterior.base),
        marks.bulk(prior, 0.01) if prior.has_values else np.empty(0),
    ]
    limits = marks.span(*ends, data.values if data.n < FEW else [])
    grid = np.linspace(*limits, GRID)
    laws = beta_laws(posterior.alpha, *posterior.tails(grid), level)
    before = as_mixture(prior).between(np.full(GRID, -np.inf), grid) if prior.has_values else None
    beyond = data.n - int(np.diff(data.up_to(np.array(limits)))[0]) if data.n else 0
    note = f" ({marks.counted(beyond, 'observation')} off the axis)" * (beyond > 0)
    axes = canvas.axes(title, "value" + note, "cumulative probability")
    interval = f"{marks.percent(level)} pointwise band"
    axes.fill_between(grid, laws.lower, laws.upper, color=SKY, alpha=0.35, linewidth=0, label=interval)
    axes.plot(grid, laws.mean, color=BLUE, linewidth=1.8, label="posterior mean" if data.n else "mean")
    if before is not None and data.n:
        axes.plot(grid, before, "--", color=ORANGE, label="prior mean")
    if data.n:
        axes.plot(grid, data.up_to(grid) / data.n, color=INK, linewidth=0.8, label="the data")
        rug = data.values[marks.spaced(len(data.values), 300)]
        axes.plot(rug, np.full(len(rug), -0.025), "|", color=INK, markersize=6, markeredgewidth=0.6)
    axes.set_xlim(limits)
    marks.up_to_one(axes, -0.05, 1.22)
    axes.legend(loc="upper left", ncols=2, columnspacing=1, handlelength=1.4, borderaxespad=0.1)


def _masses(posterior: Posterior, level: float, canvas: Canvas, title: str) -> None:
    labels, shares, colours = _likeliest(posterior, posterior.atoms.counts, posterior.rest_alpha)
    shares /= shares.sum()
    laws = beta_laws(posterior.alpha, shares, 1 - shares, level)
    axes = canvas.axes(title, "mass")
    marks.bars(axes, labels, shares, [SKY if colour == BLUE else colour for colour in colours])
    marks.whiskers(axes, laws.lower, laws.upper, level)
    canvas.figure.legend(loc="lower right")


def _likeliest(posterior: Posterior, weights: Floats, new: float) -> tuple[list[str], Floats, list[str]]:
    """Bars for the likeliest known values, for all the other known ones, and for something new."""
    top = marks.largest(weights)
    rows = [(marks.text(posterior.atoms.values[index]), weights[index], BLUE) for index in top]
    if len(top) < len(weights):
        rows.append((f"{len(weights) - len(top):,} others", np.delete(weights, top).sum(), GREY))
    if posterior.rest:
        rows.append(("something new", new, ORANGE))
    labels, lengths, colours = zip(*rows, strict=True)
    return list(labels), np.array(lengths), list(colours)


def next_value(posterior: Posterior, probabilities: Floats, new_probability: float, canvas: Canvas) -> None:
    title = f"The next value is new with probability {new_probability:.3g}"
    values = posterior.atoms.values
    if kind_of(values) != NUMBERS:
        likeliest = _likeliest(posterior, probabilities, new_probability)
        marks.bars(canvas.axes(title, "probability"), *likeliest)
        return
    left, right = canvas.figure.subplots(1, 2, width_ratios=[9, 1])
    canvas.figure.subplots_adjust(left=0.12, right=0.91, bottom=0.13, top=0.9, wspace=0.08)
    marks.stems(left, values, probabilities, marks.span(values[[0, -1]]))
    left.set(title=title, xlabel="known value", ylabel="probability")
    right.bar(
        [0, 0], [new_probability, 1 - new_probability], bottom=[0, new_probability], color=[ORANGE, BLUE]
    )
    right.set(xticks=[], ylim=(0, 1))
    for label, middle, colour in (
        ("new", new_probability / 2, INK),
        ("known", (1 + new_probability) / 2, "white"),
    ):
        if 0.02 < middle < 0.98:
            right.text(0, middle, label, color=colour, ha="center", va="center", fontsize=8)
    right.yaxis.tick_right()
    right.spines[["left", "right"]].set_visible(False)
