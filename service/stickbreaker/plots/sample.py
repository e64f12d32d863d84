"""Pictures of draws from the prior."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.composite import as_mixture
from stickbreaker.core.restaurant import Restaurant
from stickbreaker.core.sticks import Sticks
from stickbreaker.core.streams import stream
from stickbreaker.core.urn import Urn
from stickbreaker.core.values import NUMBERS, STRINGS, Tally, kind_of, tally
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, COLOURS, GREY, INK, ORANGE, SKY, Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VISIBLE = 0.001
NEARLY_ALL = 0.99
TITLE_LETTERS = 66  # about what fits on a line
MOST_WIDE_BARS, MOST_THIN_BARS = 60, 300
GRID = 400


def _broken(draw: dict[str, Any]) -> Tally:
    """The atoms of a draw. A last atom that took much unbroken mass would mislead, so it is left out."""
    stop = -1 if draw["residual"] > VISIBLE and len(draw["atoms"]) > 1 else None
    broken = tally(draw["atoms"][:stop], draw["weights"][:stop])
    return broken if len(broken.counts) else tally(draw["atoms"], draw["weights"])  # the rest may weigh 0


def _holding(weights: Floats) -> str:
    """How few atoms hold nearly all the mass. A draw's length says only where the breaking was stopped."""
    held = np.cumsum(-np.sort(-weights))
    count = min(int(np.searchsorted(held, NEARLY_ALL)) + 1, len(held))
    share = math.floor(1000 * held[count - 1] + 1e-9) / 1000
    if count < len(held):
        share = min(share, 0.999)
    amount = marks.percent(share) if share else "under 0.1%"
    words = f"{marks.counted(count, 'atom')} hold{'s' * (count == 1)} {amount} of the mass"
    return words + ", and the rest is unbroken" * bool(held[-1] < NEARLY_ALL)


def _title(words: str, law: Sticks | Restaurant | Urn) -> str:
    process = marks.process(law.alpha, law.discount)
    return f"{words}: {process}" if len(words + process) <= TITLE_LETTERS else f"{words}:\n{process}"


def _axes(canvas: Canvas, title: str, x_label: str, y_label: str = "") -> "Axes":
    """One panel, with room for a title of two lines."""
    axes = canvas.axes(title, x_label, y_label)
    canvas.figure.subplots_adjust(top=0.88)
    return axes


def sticks(law: Sticks, canvas: Canvas) -> None:
    draws = canvas.required_draws(12)
    first = _broken(draws[0])
    title = _title(_holding(first.counts), law)
    if law.base.kind == NUMBERS:
        _sticks_on_a_line(law, canvas, first, draws, title)
    elif law.base.kind == STRINGS or first.values.shape[1] == 1:
        top = marks.largest(first.counts)
        masses = law.base.pmf(first.values[top])
        axes = _axes(canvas, title, "weight")
        marks.bars(axes, first.values[top], first.counts[top])
        if law.base.has_atoms:
            axes.plot(masses, range(len(top)), "D", color=ORANGE, label="base mass")
            axes.legend(loc="lower right")
    else:
        cloud, top = law.base.sample(stream(0), 1500), marks.largest(first.counts, 1500)
        axes = _axes(canvas, title, "coordinate 1", "coordinate 2")
        atoms, areas = first.values[top], 1500 * first.counts[top] / max(first.counts.max(), 0.05) ** 0.5
        axes.set(xlim=marks.span(cloud[:, 0], atoms[:, 0]), ylim=marks.span(cloud[:, 1], atoms[:, 1]))
        axes.plot(*cloud.T[:2], ".", color=GREY, alpha=0.3, markersize=2, label="the base", zorder=0)
        axes.scatter(atoms[:, 0], atoms[:, 1], s=areas, color=BLUE, alpha=0.6, linewidths=0)
        axes.plot([], [], "o", color=BLUE, alpha=0.6, label="atoms, with area for weight")
        axes.legend(loc="upper right")


def _wash(label: str) -> dict[str, Any]:
    return {"color": ORANGE, "alpha": 0.35, "linewidth": 0, "label": label, "zorder": 0}


def _sticks_on_a_line(law: Sticks, canvas: Canvas, first: Tally, draws: list[Any], title: str) -> None:
    limits = marks.span(marks.bulk(law.base), first.values[first.counts > 0.02])
    grid = np.linspace(*limits, GRID)
    base = as_mixture(law.base)
    density, base_cdf = base.between(grid[:-1], grid[1:]), base.between(np.full(GRID, -np.inf), grid)
    left, right = canvas.figure.subplots(1, 2, width_ratios=[3, 2])
    canvas.figure.subplots_adjust(left=0.13, right=0.98, bottom=0.13, top=0.88, wspace=0.3)
    marks.stems(left, first.values, first.counts, limits, "atoms")
    top, middles = left.get_ylim()[1], grid[1:] / 2 + grid[:-1] / 2
    if 0 < np.count_nonzero(density) < 50 and law.base.has_atoms:  # its masses are what the weights average
        broken = float(first.counts.sum())
        heights, label = broken * density[density > 0], "base mass" + ", scaled" * (broken < NEARLY_ALL)
        left.bar(middles[density > 0], heights, 8 * (grid[1] - grid[0]), **_wash(label))
        top = max(top, 1.08 * heights.max())
    else:
        shape = 0.8 * top * density / max(density.max(), 1e-300)
        left.fill_between(middles, shape, **_wash("base density, scaled"))
    left.set(title=title, xlabel="value", ylabel="weight")
    left.ticklabel_format(axis="y", scilimits=(-4, 7))
    marks.up_to_one(left, 0, 1.15 * top)
    left.legend(loc="upper left", ncols=2, columnspacing=1, borderaxespad=0.2)

    def cdf(atoms: Tally) -> Floats:
        """Unbroken mass is shown as what it is on average: the base."""
        return atoms.up_to(grid) + (1 - float(atoms.counts.sum())) * base_cdf

    right.step(grid, cdf(first), where="post", color=BLUE, label="this draw", zorder=3)
    for draw in draws[1:]:
        label = "others" * (draw is draws[1])
        right.step(grid, cdf(_broken(draw)), where="post", color=SKY, linewidth=0.7, alpha=0.6, label=label)
    right.plot(grid, base_cdf, "--", color=ORANGE, label="base", zorder=4)
    right.set(xlabel="value", ylabel="cumulative probability", xlim=limits)
    marks.up_to_one(right, -0.01, 1.18)
    tight = {"handlelength": 1.1, "handletextpad": 0.4, "columnspacing": 0.8, "borderaxespad": 0.2}
    right.legend(loc="upper left", ncols=3, fontsize=8, **tight)
    for axes in (left, right):
        marks.whole_ticks(axes.xaxis, first.values)


def tables(law: Restaurant, canvas: Canvas) -> None:
    """A bar for each table, unless there are too many, or the smallest would not show beside the largest."""
    sizes, expected = -np.sort(-canvas.required_draws(1)[0]["sizes"]), law.expected_clusters
    words = f"{marks.counted(law.n, 'customer')} at {marks.counted(len(sizes), 'table')}"
    title = _title(f"{words} ({expected:,.{int(expected < 100)}f} expected)", law)
    if len(sizes) <= MOST_WIDE_BARS or max(len(sizes), sizes[0]) <= MOST_THIN_BARS:
        axes = _axes(canvas, title, "table, by size", "customers")
        if len(sizes) <= MOST_WIDE_BARS:
            axes.bar(np.arange(1, len(sizes) + 1), sizes, color=BLUE)
        else:
            axes.stairs(sizes, np.arange(len(sizes) + 1) + 0.5, fill=True, color=BLUE)
        margin = 0.2 + 0.01 * len(sizes)  # so that the first bar stands clear of the axis
        axes.set_xlim(0.5 - margin, max(len(sizes), 8) + 0.5 + margin)
        axes.locator_params(integer=True)
    else:
        axes = _axes(canvas, title, "table, by size (log scale)", "customers (log scale)")
        ranks = np.unique(np.geomspace(1, len(sizes), marks.COLUMNS).round().astype(int))
        marks.logarithmic(axes)
        axes.plot(ranks, sizes[ranks - 1], "o-", color=BLUE, markersize=3, linewidth=0.8)
        axes.set_ylim(0.8 * sizes[-1], max(1.3 * sizes[0], 3 * sizes[-1]))


def urn_path(law: Urn, canvas: Canvas) -> None:
    draw = canvas.required_draws(1)[0]
    sizes = np.bincount(draw["assignments"])
    shown = marks.spaced(law.n, 2000)
    values, seats = draw["values"][shown], draw["assignments"][shown]
    title = f"{marks.counted(law.n, 'value')} from {marks.counted(len(sizes), 'table')}"
    usual = (
        marks.bulk(law.base, 0.01) if law.base.kind == NUMBERS else np.empty(0)
    )  # even one table gets a scale
    step_label = "step" if len(shown) == law.n else f"step ({len(shown):,} shown)"
    axes = _axes(canvas, _title(title, law), step_label, "value")
    if kind_of(values) == STRINGS:
        common = tally(values)
        names = common.values[marks.largest(common.counts)]
        rows = {name: row for row, name in enumerate(names)}
        values = np.array([rows.get(value, len(names)) for value in values], float)
        labels = [*names, "all others"][: int(values.max()) + 1]
        marks.bars(axes, labels, np.zeros(len(labels)))
        axes.set(ylabel="", xlim=marks.span(1, law.n))
    else:
        axes.set_ylabel("value" if values.ndim == 1 else "coordinate 1")
        values = values.reshape(len(values), -1)[:, 0]
        axes.set_ylim(marks.span(values, usual))
        marks.whole_ticks(axes.yaxis, values)
    colours = np.full(len(sizes), GREY)
    colours[marks.largest(sizes, len(COLOURS))] = COLOURS[: len(sizes)]
    area = float(np.clip(4000 / len(shown), 4, 30))
    axes.scatter(shown + 1, values, area, colours[seats], linewidths=0)
    if len(shown) == law.n <= 500:
        firsts = np.unique(seats, return_index=True)[1]
        ring = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.7, "label": "opens a table"}
        axes.scatter(firsts + 1, values[firsts], 3.5 * area, **ring)  # type: ignore[arg-type]
    if len(sizes) > len(COLOURS):
        axes.plot([], [], "o", color=GREY, markersize=4, label="smaller tables")
    if axes.get_legend_handles_labels()[0]:
        canvas.figure.legend(
            loc="lower right", ncols=2, columnspacing=0.6, handletextpad=0, borderaxespad=0.2
        )
    axes.locator_params(axis="x", integer=True)


def masses(alpha: float, cells: dict[str, Any], level: float, canvas: Canvas) -> None:
    n_cells = len(cells["label"])
    draws = np.array([draw["masses"] for draw in canvas.first_draws(500)]).reshape(-1, n_cells)
    title = f"Masses of {marks.counted(n_cells, 'cell')}: {marks.process(alpha)}"
    if n_cells == 3 and len(draws):
        _simplex(canvas, title, cells, draws)
    elif n_cells <= 24:
        axes = canvas.axes(title, "mass")
        marks.bars(axes, cells["label"], cells["mean"], SKY)
        axes.containers[0].set_label("mean")
        marks.whiskers(axes, cells["lower"], cells["upper"], level)
        rows = np.arange(n_cells) + np.linspace(0.12, 0.32, len(draws[:40]))[:, None]
        axes.plot(
            draws[:40].ravel(), rows.ravel(), ".", color=BLUE, markersize=4, label="draws" * bool(len(draws))
        )
        canvas.figure.legend(loc="lower right", ncols=3, columnspacing=0.8, handlelength=1, borderaxespad=0.2)
        axes.xaxis.label.set(x=0, horizontalalignment="left")
    else:
        axes, shown = canvas.axes(title, "cell number", "mass"), marks.spaced(n_cells)
        for draw in draws[:1]:
            marks.stems(
                axes, np.arange(1.0, n_cells + 1), draw, marks.span(1, n_cells, margin=0.01), "one draw"
            )
        band = cells["lower"][shown], cells["upper"][shown]
        axes.fill_between(
            shown + 1, *band, color=ORANGE, alpha=0.3, lw=0, label=f"{marks.percent(level)} interval"
        )
        axes.plot(shown + 1, cells["mean"][shown], color=INK, linewidth=1, label="mean")
        axes.set_ylim(0, 1.15 * max(draws[:1].max(initial=0), band[1].max(), cells["mean"].max()))
        axes.legend(loc="upper right", ncols=3)


def _simplex(canvas: Canvas, title: str, cells: dict[str, Any], draws: Floats) -> None:
    corners = np.array([[0, 0], [0.5, 0.75**0.5], [1, 0]])
    axes = canvas.axes(title)
    axes.plot(*corners[[0, 1, 2, 0]].T, color=GREY, linewidth=1)
    label = marks.counted(len(draws), "draw")
    axes.plot(*(draws @ corners).T, "o", color=BLUE, alpha=0.55, markersize=4, mew=0, label=label)
    axes.plot(*(cells["mean"] @ corners), "D", color=ORANGE, markeredgecolor=INK, label="mean")
    for (x, y), name in zip(corners, cells["label"], strict=True):
        axes.text(x, y + (0.05 if y else -0.05), f"all in {marks.text(name)}", ha="center", va="center")
    axes.set(xlim=(-0.4, 1.4), ylim=(-0.05, 0.97), aspect="equal")
    axes.axis("off")
    axes.legend(loc="upper right")
