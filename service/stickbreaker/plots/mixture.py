"""Pictures of a mixture: its clusters, its density, and rows scored against it."""

import math
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.fit import Fit
from stickbreaker.core.mixture.model.fitted import Cluster, Model
from stickbreaker.core.mixture.queries.scoring import Scores, score
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import COLOURS, GREY, INK, Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHAPES = "o^sDv"  # colours repeat after seven clusters, and shapes after five
MOST_CLUSTERS = 14
MOST_POINTS = 5000


def fitted(data: Matrix, names: list[str] | None, fit: Fit, level: float, canvas: Canvas) -> None:
    title = f"{marks.counted(len(fit.clusters), 'cluster')} among {marks.counted(len(data), 'row')}"
    if data.shape[1] == 1:
        axes, limits = _density(data, names, fit.model, level, canvas, title)
        edges = np.linspace(*limits, int(np.clip(2.5 * len(data) ** 0.5, 15, 90)))
        below, area = np.zeros(len(edges) - 1), np.isfinite(data).sum() * (edges[1] - edges[0])
        for number, style in _groups(fit.labels):
            heights = (
                below
                + np.histogram(data[np.minimum(fit.labels, MOST_CLUSTERS) == number, 0], edges)[0] / area
            )
            axes.stairs(
                heights,
                edges,
                baseline=below,
                fill=True,
                alpha=0.6,
                color=style["color"],
                label=style["label"],
            )
            below = heights
    else:
        axes, _ = _scatter(data, names, fit.labels, fit.clusters, level, canvas, title)
    _finish(axes)


def scored(
    data: Matrix, names: list[str] | None, model: Model, scores: Scores, level: float, canvas: Canvas
) -> None:
    odd = np.flatnonzero(scores.tail_probability < 1 - level)
    title = f"{marks.counted(len(data), 'row')}, {len(odd):,} with a tail probability below {1 - level:.3g}"
    if data.shape[1] == 1:
        axes, _ = _density(data, names, model, level, canvas, title)
        points = np.column_stack([data[:, 0], np.exp(scores.log_density)])
        _points(axes, points, scores.labels)
    else:
        clusters = [model.cluster(number, 0) for number in range(min(model.n_clusters, MOST_CLUSTERS))]
        axes, pair = _scatter(data, names, scores.labels, clusters, level, canvas, title)
        points = data[:, pair]
    rarest = odd[marks.largest(-scores.log_density[odd], 300)]
    limits = np.array([axes.get_xlim(), axes.get_ylim()])  # one that is off the scale is marked at its edge
    rings = points[rarest].clip(limits[:, 0], limits[:, 1]).T
    axes.plot(
        *rings,
        "o",
        color=INK,
        mfc="none",
        mew=0.9,
        ms=9,
        clip_on=False,
        scalex=False,
        scaley=False,
        label="anomaly",
    )
    _finish(axes)


def _name(names: list[str] | None, column: int) -> str:
    return marks.text(names[column], 44) if names else f"column {column + 1}"


def _limits(values: Floats, *others: Any) -> tuple[float, float]:
    """All the values, but for any so far out that the rest would be squeezed together."""
    values = values[np.isfinite(values)]
    if not len(values):
        return marks.span(0, *others)
    low, high = np.quantile(values[marks.spaced(len(values), 100_000)], [0.02, 0.98], method="nearest")
    reach = 2 * (high - low) if high > low else math.inf
    return marks.span(values[(low - reach <= values) & (values <= high + reach)], *others, margin=0.07)


def _groups(labels: Ints) -> list[tuple[int, dict[str, Any]]]:
    """The labels that occur, with the small clusters as one, and how each is drawn."""
    groups = []
    for number, size in enumerate(np.bincount(np.minimum(labels, MOST_CLUSTERS) + 1).tolist(), -1):
        name = {-1: "new", MOST_CLUSTERS: "others"}.get(number)
        colour, shape = (
            (GREY, "X") if name else (COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)])
        )
        if size:
            groups.append(
                (number, {"color": colour, "marker": shape, "label": f"{name or number} ({size:,})"})
            )
    return groups


def _points(axes: "Axes", points: Matrix, labels: Ints) -> None:
    size = float(np.clip(70 / len(points) ** 0.45, 1.6, 5))
    for number, style in _groups(labels):
        own = np.flatnonzero(np.minimum(labels, MOST_CLUSTERS) == number)
        shown = points[own[marks.spaced(len(own), max(20, MOST_POINTS * len(own) // len(points)))]]
        axes.plot(*shown.T, linestyle="", markersize=size, markeredgewidth=0, alpha=0.8, **style)


def _density(
    data: Matrix, names: list[str] | None, model: Model, level: float, canvas: Canvas, title: str
) -> tuple["Axes", tuple[float, float]]:
    main = model.cluster(0, 0)
    limits = _limits(data[:, 0], main.mean[0] + 2 * math.sqrt(main.covariance[0, 0]) * np.array([-1, 1]))
    grid = np.linspace(*limits, 500)
    scores = score(model, grid[:, None].copy(), level)
    axes = canvas.axes(title, _name(names, 0), "density")
    band = np.exp(scores.log_density_lower), np.exp(scores.log_density_upper)
    axes.fill_between(grid, *band, color=GREY, alpha=0.3, linewidth=0, label=f"{marks.percent(level)} band")
    axes.plot(grid, np.exp(scores.log_density), color=INK, linewidth=1.2, label="density")
    axes.set_xlim(limits)
    return axes, limits


def _scatter(
    data: Matrix,
    names: list[str] | None,
    labels: Ints,
    clusters: list[Cluster],
    level: float,
    canvas: Canvas,
    title: str,
) -> tuple["Axes", list[int]]:
    shown = [cluster for cluster in clusters[:MOST_CLUSTERS] if cluster.weight > 0.005 and cluster.size != 1]
    pair = _most_telling_pair(shown) if len(shown) > 1 else _first_varying_pair(data)
    which = f", on 2 of {data.shape[1]} columns" if data.shape[1] > 2 else ""
    axes = canvas.axes(f"{title}{which}", *(_name(names, column) for column in pair))
    _points(axes, data[:, pair], labels)
    angles, outlines = np.linspace(0, 2 * math.pi, 100), [np.empty((2, 0))]
    circle = math.sqrt(-2 * math.log1p(-level)) * np.array([np.cos(angles), np.sin(angles)])
    for number, cluster in enumerate(clusters[:MOST_CLUSTERS]):
        if any(cluster is each for each in shown):
            spreads, correlation = _shape(cluster.covariance[np.ix_(pair, pair)])
            tilted = np.array(
                [circle[0], correlation * circle[0] + math.sqrt(1 - correlation**2) * circle[1]]
            )
            outlines.append(cluster.mean[pair, None] + spreads[:, None] * tilted)
            axes.plot(*outlines[-1], color=COLOURS[number % len(COLOURS)], linewidth=1.2)
            if len(clusters) > len(COLOURS):
                box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
                axes.annotate(
                    str(number), tuple(cluster.mean[pair]), ha="center", va="center", fontsize=8, bbox=box
                )
    axes.plot([], [], color=GREY, linewidth=1.2, label=f"{marks.percent(level)} ellipse")
    x_limits, y_limits = (
        _limits(data[:, column], ends) for column, ends in zip(pair, np.hstack(outlines), strict=True)
    )
    axes.set(xlim=x_limits, ylim=y_limits)
    x, y = data[:, pair].T
    if (
        hidden := len(x)
        - ((x_limits[0] <= x) & (x <= x_limits[1]) & (y_limits[0] <= y) & (y <= y_limits[1])).sum()
    ):
        note = f"{hidden:,} missing or off the scale"
        canvas.figure.text(0.99, 0.02, note, color=GREY, fontsize=8, horizontalalignment="right")
    return axes, pair


def _shape(covariance: Matrix) -> tuple[Floats, float]:
    spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    return spreads, float(np.clip(covariance[0, 1] / spreads[0] / spreads[1], -0.999999, 0.999999))


def _first_varying_pair(data: Matrix) -> list[int]:
    is_flat = ~(np.fmax.reduce(data) > np.fmin.reduce(data))
    return sorted(np.argsort(is_flat, kind="stable")[:2].tolist())


def _most_telling_pair(clusters: list[Cluster]) -> list[int]:
    """The two columns on which the clusters overlap least, by the Mahalanobis distances between them."""
    means = np.array([cluster.mean for cluster in clusters])
    spreads = np.sqrt(np.mean([cluster.covariance.diagonal() for cluster in clusters], axis=0) + 1e-300)
    candidates = np.sort(marks.largest(np.ptp(means, axis=0) / spreads, 8)).tolist()

    def overlap(pair: tuple[int, int]) -> float:
        total, columns = 0.0, list(pair)
        for first, second in combinations(clusters[:8], 2):
            scale, r = _shape(
                first.covariance[np.ix_(pair, pair)] / 2 + second.covariance[np.ix_(pair, pair)] / 2
            )
            x, y = ((first.mean - second.mean)[columns] / scale).clip(-1e6, 1e6)
            distance = (x * x - 2 * r * x * y + y * y) / (1 - r * r)
            total += math.sqrt(first.weight * second.weight) / (1 + distance)
        return total

    return list(min(combinations(candidates, 2), key=overlap))


def _finish(axes: "Axes") -> None:
    if axes.get_ylabel() == "density":
        axes.set_ylim(bottom=0)
    axes.figure.subplots_adjust(right=0.8)
    legend = axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), title="cluster (rows)", alignment="left")
    for line in legend.get_lines():
        line.set_markersize(6)
