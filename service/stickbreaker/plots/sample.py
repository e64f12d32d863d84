"""Pictures of draws from the prior."""

from typing import Any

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

VISIBLE = 0.001
GRID = 400


def _broken(draw: dict[str, Any]) -> Tally:
    """The atoms of a draw. A last atom that took much unbroken mass would mislead, so it is left out."""
    stop = -1 if draw["residual"] > VISIBLE and len(draw["atoms"]) > 1 else None
    return tally(draw["atoms"][:stop], draw["weights"][:stop])


def sticks(law: Sticks, canvas: Canvas) -> None:
    draws = canvas.required_draws(12)
    first = _broken(draws[0])
    title = (
        f"A draw of {marks.counted(len(draws[0]['atoms']), 'atom')}: {marks.process(law.alpha, law.discount)}"
    )
    if (residual := draws[0]["residual"]) > VISIBLE:
        title += f"; {residual:.1%} is unbroken"
    if law.base.kind == NUMBERS:
        _sticks_on_a_line(law, canvas, first, draws, title)
    elif law.base.kind == STRINGS or first.values.shape[1] == 1:
        top = marks.largest(first.counts)
        masses = law.base.pmf(first.values[top])
        axes = canvas.axes(title, "weight")
        marks.bars(axes, first.values[top], first.counts[top])
        if law.base.has_atoms:
            axes.plot(masses, range(len(top)), "D", color=ORANGE, label="base mass")
            axes.legend(loc="lower right")
    else:
        cloud, top = law.base.sample(stream(0), 1500), marks.largest(first.counts, 1500)
        axes = canvas.axes(title, "coordinate 1", "coordinate 2")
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
    canvas.figure.subplots_adjust(left=0.12, right=0.98, bottom=0.13, top=0.9, wspace=0.3)
    marks.stems(left, first.values, first.counts, limits, "atoms")
    top = left.get_ylim()[1]
    shape = 0.8 * top * density / max(density.max(), 1e-300)
    middles = grid[1:] / 2 + grid[:-1] / 2
    if np.count_nonzero(shape) < 50 and law.base.has_atoms:
        left.bar(middles[shape > 0], shape[shape > 0], 8 * (grid[1] - grid[0]), **_wash("base mass, scaled"))
    else:
        left.fill_between(middles, shape, **_wash("base density, scaled"))
    left.set(title=title, xlabel="value", ylabel="weight", ylim=(0, 1.15 * top))
    left.legend(loc="upper left", ncols=2, columnspacing=1)

    def cdf(atoms: Tally) -> Floats:
        """Unbroken mass is shown as what it is on average: the base."""
        return atoms.up_to(grid) + (1 - float(atoms.counts.sum())) * base_cdf

    for draw in draws[1:]:
        right.step(
            grid,
            cdf(_broken(draw)),
            color=SKY,
            linewidth=0.7,
            alpha=0.6,
            label="other draws" * (draw is draws[1]),
        )
    right.step(grid, cdf(first), color=BLUE, label="this draw")
    right.plot(grid, base_cdf, "--", color=ORANGE, label="base")
    right.set(xlabel="value", ylabel="cumulative probability", xlim=limits, ylim=(-0.01, 1.01))
    corner = "upper left" if base_cdf[len(grid) // 3] < 0.45 else "lower right"
    right.legend(loc=corner, handlelength=1.2, borderaxespad=0.2, fontsize=8)


def tables(law: Restaurant, canvas: Canvas) -> None:
    sizes, expected = -np.sort(-canvas.required_draws(1)[0]["sizes"]), law.expected_clusters
    title = f"{marks.counted(law.n, 'customer')} at {marks.counted(len(sizes), 'table')}"
    title += f" ({expected:,.{int(expected < 100)}f} expected): {marks.process(law.alpha, law.discount)}"
    axes = canvas.axes(title, "table, by size", "customers")
    if len(sizes) <= 60:
        axes.bar(np.arange(1, len(sizes) + 1), sizes, color=BLUE)
        axes.set_xlim(0.3, max(len(sizes), 8) + 0.7)
        axes.locator_params(integer=True)
    else:
        ranks = np.unique(np.geomspace(1, len(sizes), marks.COLUMNS).round().astype(int))
        marks.logarithmic(axes)
        axes.plot(ranks, sizes[ranks - 1], "o-", color=BLUE, markersize=3, linewidth=0.8)


def urn_path(law: Urn, canvas: Canvas) -> None:
    draw = canvas.required_draws(1)[0]
    sizes = np.bincount(draw["assignments"])
    shown = marks.spaced(law.n, 2000)
    values, seats = draw["values"][shown], draw["assignments"][shown]
    title = f"{marks.counted(law.n, 'value')} from {marks.counted(len(sizes), 'table')}"
    step_label = "step" if len(shown) == law.n else f"step ({len(shown):,} shown)"
    axes = canvas.axes(f"{title}: {marks.process(law.alpha, law.discount)}", step_label, "value")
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
        axes.set_ylim(marks.span(values))
    colours = np.full(len(sizes), GREY)
    colours[marks.largest(sizes, len(COLOURS))] = COLOURS[: len(sizes)]
    area = float(np.clip(4000 / len(shown), 4, 30))
    axes.scatter(shown + 1, values, area, colours[seats], linewidths=0)
    if len(shown) == law.n <= 500:
        firsts = np.unique(seats, return_index=True)[1]
        ring = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.7, "label": "opens a table"}
        axes.scatter(firsts + 1, values[firsts], 3.5 * area, **ring)  # type: ignore[arg-type]
        canvas.figure.legend(loc="lower right")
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
