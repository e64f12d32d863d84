"""Pictures of the number of tables."""

import math
from typing import Any

import numpy as np

from stickbreaker.core import count_laws
from stickbreaker.core.cluster_counts import Room
from stickbreaker.core.novelty.discovery import Discovery
from stickbreaker.core.novelty.forecast import Forecast
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREY, INK, ORANGE, SKY, Canvas

PAST_POINTS, FUTURE_POINTS = 80, 14


def table_count(n: int, room: Room, law: dict[str, Any], level: float, canvas: Canvas) -> None:
    title = f"Tables among {marks.counted(n, 'customer')}: {marks.process(law['alpha'], law['discount'])}"
    counts, heights = law["support"], law["probabilities"]
    if counts is None:
        reach = 4.5 * math.sqrt(law["variance"]) + 2
        counts = np.linspace(max(1, law["mean"] - reach), min(n, law["mean"] + reach), 150).round()
        counts, cdf = np.unique(counts), count_laws.approximate_cdf([room], np.ones(1), n - 1)
        width = max(1, int(counts[-1] - counts[0]) // 300)
        heights = np.array([cdf(count - 1) - cdf(count - 1 - width) for count in counts]) / width
    visible = np.flatnonzero(heights > 1e-3 * heights.max())
    shown = visible[0] + marks.spaced(visible[-1] - visible[0] + 1)
    counts, heights = counts[shown], heights[shown]
    inside = (law["lower"] <= counts) & (counts <= law["upper"])
    label = f"{marks.percent(level)} interval: {law['lower']:,} to {law['upper']:,}"
    axes = canvas.axes(
        title, "number of tables", "probability" + ", approximately" * (law["support"] is None)
    )
    if len(counts) <= 80:
        axes.bar(counts[inside], heights[inside], color=BLUE, label=label)
        axes.bar(counts[~inside], heights[~inside], color=SKY)
        axes.set_xlim(counts[0] - 1.5, counts[-1] + 1.5)
    else:
        axes.fill_between(counts, heights, color=SKY, linewidth=0)
        axes.fill_between(counts[inside], heights[inside], color=BLUE, linewidth=0, label=label)
    axes.axvline(law["mean"], ymax=0.88, color=ORANGE, linewidth=2, label=f"mean {law['mean']:,.1f}")
    axes.set_ylim(0, 1.18 * heights.max())
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.legend(loc="upper right", ncols=2, borderaxespad=0)


def discovery_curve(discovery: Discovery, forecasts: list[Forecast], level: float, canvas: Canvas) -> None:
    n, k = discovery.data.n, discovery.data.k
    last = max([1, *(forecast.future for forecast in forecasts)])
    is_long = last > 30 * n
    ahead = (
        np.geomspace(n, n + last, FUTURE_POINTS)
        if is_long
        else n + last * np.linspace(0, 1, FUTURE_POINTS) ** 2
    )
    futures = np.unique((ahead - n).round().clip(0, last))
    curve = [discovery.forecaster.forecast(int(future), level) for future in futures]
    means, lower, upper = k + np.array([[each.expected_new, each.lower, each.upper] for each in curve]).T
    name = f"distinct {marks.text(canvas.columns[0])}" if canvas.columns else "kinds"
    is_flexible = discovery.method == "flexible"
    model = "flexible forecast" if is_flexible else marks.process(discovery.alpha, discovery.discount)
    title = f"{marks.counted(k, 'kind')} so far: {model}"
    past = np.unique(np.geomspace(max(1, n / 1000), n, PAST_POINTS).round())
    rarefied = [discovery.data.rarefied(size) for size in past]
    axes = canvas.axes(title, "observations", name)
    axes.plot(past, rarefied, color=GREY, label="the data, shuffled")
    label = f"{marks.percent(level)} interval"
    axes.fill_between(n + futures, lower, upper, color=SKY, alpha=0.4, linewidth=0, label=label)
    axes.plot(n + futures, means, color=BLUE, label="forecast")
    for each in forecasts[:20]:
        axes.plot([n + each.future] * 2, [k + each.lower, k + each.upper], "_-", color=BLUE, linewidth=1)
    axes.plot(n, k, "o", color=INK, label="now")
    if is_long:
        marks.logarithmic(axes)
    else:
        axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(loc="upper left" if is_long else "lower right")
