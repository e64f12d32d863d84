"""Pictures of the posteriors of statistics."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.functionals.comparison import Comparison
from stickbreaker.core.functionals.estimate import MOST_SHOWN, Estimate
from stickbreaker.core.functionals.statistics import Statistic
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREY, INK, ORANGE, SKY, Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 6
MOST_SAMPLES = 12


@dataclass(frozen=True)
class Panel:
    statistic: Statistic
    estimates: list[Estimate]
    comparisons: list[Comparison]


def keep(
    panels: list[Panel],
    statistic: Statistic,
    estimates: list[Estimate],
    comparisons: list[Comparison] | None = None,
) -> None:
    """Keep as much of a statistic's simulations as a picture can use."""
    if len(panels) < MOST_PANELS:
        few = [
            Estimate((each.simulations if each.own is None else each.own)[:MOST_SHOWN].copy(), each.summary)
            for each in estimates
        ]
        panels.append(Panel(statistic, few, comparisons or []))


def _range(estimates: list[Estimate]) -> tuple[float, float]:
    """Every interval, and the tails as far as they do not squeeze it."""
    low, high = marks.span([[each.summary.lower, each.summary.upper] for each in estimates], margin=1)
    ends = [
        np.quantile(each.simulations, [0.0005, 0.9995], method="nearest").clip(low, high)
        for each in estimates
    ]
    return marks.span(ends, [[each.summary.lower, each.summary.upper] for each in estimates])


def _histogram(simulations: Floats, limits: tuple[float, float]) -> tuple[Floats, Floats]:
    """Heights that peak at 1, and edges. Bins are narrow where there are only a few values."""
    inside = simulations[(limits[0] <= simulations) & (simulations <= limits[1])]
    if len(np.unique(inside)) > 25:
        own = marks.span(inside, margin=0.001)
        counts, edges = np.histogram(inside, np.linspace(*own, 41))
    else:
        counts, edges = np.histogram(inside, np.linspace(*limits, 80))
    return counts / max(counts.max(), 1), edges


def _axis_label(statistic: Statistic, canvas: Canvas) -> str:
    column = marks.text(canvas.columns[0]) if canvas.columns else ""
    if statistic.is_share:
        side = "above" if statistic.kind == "above" else "at or below"
        return f"share {f'of {column} ' * bool(column)}{side} {statistic.at:g}"
    return marks.text(statistic.name) + f" of {column}" * bool(column)


def _tidy(axes: "Axes", limits: tuple[float, float], n_columns: int) -> None:
    axes.set_xlim(limits)
    axes.locator_params(axis="x", nbins=7 // n_columns + 1)
    axes.spines["left"].set_visible(False)
    if limits[1] - limits[0] < 1e-3 * abs(limits[0]):  # Matplotlib writes an offset where the label would be
        axes.xaxis.labelpad = 13


def posteriors(panels: list[Panel], n: int, level: float, canvas: Canvas) -> None:
    n_columns = len(panels) if len(panels) < 4 else math.ceil(len(panels) / 2)
    n_rows = math.ceil(len(panels) / n_columns)
    canvas.figure.subplots_adjust(left=0.04, right=0.96, bottom=0.15, top=0.8, hspace=0.75, wspace=0.2)
    canvas.title(
        f"Posterior medians and {marks.percent(level)} intervals from {marks.counted(n, 'observation')}"
    )
    for number, panel in enumerate(panels, 1):
        summary, limits = panel.estimates[0].summary, _range(panel.estimates)
        axes = canvas.figure.add_subplot(n_rows, n_columns, number)
        axes.stairs(*_histogram(panel.estimates[0].simulations, limits), fill=True, color=SKY)
        axes.plot([summary.lower, summary.upper], [-0.06, -0.06], color=INK, linewidth=2)
        axes.plot(summary.median, -0.06, "o", color=BLUE, markeredgecolor="white", markersize=8)
        median, lower, upper = marks.rounded(summary.median, summary.lower, summary.upper)
        axes.set(xlabel=_axis_label(panel.statistic, canvas), yticks=[], ylim=(-0.14, 1.03))
        title = f"{median} ({lower} to {upper})"
        title = title if len(title) * n_columns < 85 else f"{median}\n({lower} to\n{upper})"
        axes.set_title(title, fontsize=8 if "\n" in title else 9.5, loc="center")
        _tidy(axes, limits, n_columns)


def compared(panels: list[Panel], names: list[str], baseline: int, level: float, canvas: Canvas) -> None:
    panels = panels[:3]
    chances = np.array([comparison.probability_highest for comparison in panels[0].comparisons])
    chances[baseline] = 2
    rows = np.sort(marks.largest(chances, MOST_SAMPLES))
    gap = "\n" if len(rows) < 8 else " "
    labels = [marks.text(names[row], 18) + f"{gap}(baseline)" * (int(row) == baseline) for row in rows]
    omitted = f" ({len(rows)} of {len(names)} samples)" if len(rows) < len(names) else ""
    canvas.title(
        f"Posteriors, {marks.percent(level)} intervals, and chances of passing the baseline{omitted}"
    )
    left = 0.04 + 0.0115 * max(len(line) for label in labels for line in label.split("\n"))
    canvas.figure.subplots_adjust(left=left, right=0.97, bottom=0.13, top=0.9, wspace=0.15)
    for number, panel in enumerate(panels, 1):
        limits = _range([panel.estimates[row] for row in rows])
        axes = canvas.figure.add_subplot(1, len(panels), number)
        for place, row in enumerate(rows):
            summary, chance = panel.estimates[row].summary, panel.comparisons[row].probability_greater
            heights, edges = _histogram(panel.estimates[row].simulations, limits)
            colour = ORANGE if row == baseline else SKY
            axes.stairs(place - 0.7 * heights, edges, baseline=place, fill=True, color=colour, alpha=0.8)
            axes.plot([summary.lower, summary.upper], [place, place], color=INK, linewidth=2)
            axes.plot(summary.median, place, "o", color=INK, markeredgecolor="white")
            if chance is not None and (difference := panel.comparisons[row].difference):
                right: dict[str, Any] = {
                    "transform": axes.get_yaxis_transform(),
                    "horizontalalignment": "right",
                }
                axes.text(1, place - 0.12, f"{chance:.1%}" if chance < 0.9995 else ">99.9%", **right)
                if len(rows) < 5:  # pairs and covariates show only in the difference
                    note = "difference {} to {}".format(*marks.rounded(difference.lower, difference.upper))
                    axes.text(1, place + 0.05, note, verticalalignment="top", fontsize=8, **right)
        axes.axvline(panel.estimates[baseline].summary.median, color=GREY, linewidth=0.8, linestyle=":")
        axes.set_yticks(range(len(rows)), labels if number == 1 else [""] * len(rows))
        axes.tick_params(axis="y", length=0)
        axes.set(xlabel=_axis_label(panel.statistic, canvas), ylim=(len(rows) - 0.75, -0.8))
        _tidy(axes, limits, len(panels))
