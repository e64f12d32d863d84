"""Marks that several pictures use. Each draws no more than a picture can show, however much it is given."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.distributions import Distribution
from stickbreaker.core.errors import InputError
from stickbreaker.core.streams import stream
from stickbreaker.core.values import Values
from stickbreaker.plots.canvas import BLUE, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

COLUMNS = 900  # about one for each pixel across a panel
MOST_BARS = 16
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def text(label: Any, length: int = 26) -> str:
    """A user's label or value on one short line, without the control characters that SVG forbids."""
    if isinstance(label, np.ndarray):
        label = f"({', '.join(f'{number:.3g}' for number in label[:8])})"
    elif isinstance(label, float):
        label = f"{label:.10g}"
    shown = "".join(letter if letter.isprintable() else " " for letter in label[: length + 1])
    return shown if len(shown) <= length else shown[: length - 1] + "…"


def process(alpha: float, discount: float = 0) -> str:
    return f"alpha {alpha:,.{4 if alpha < 1000 else 7}g}" + (f", discount {discount:.3g}" if discount else "")


def percent(level: float) -> str:
    return f"{100 * level:.4g}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def rounded(*numbers: float) -> list[str]:
    """The numbers, with enough digits to tell the largest from the smallest."""
    size, width = max(map(abs, numbers)), max(numbers) - min(numbers)
    if width == 0 or not 1e-4 < size < 1e12:
        return [f"{number:.6g}" for number in numbers]
    return [f"{number:,.{min(12, max(0, 1 - math.floor(math.log10(width))))}f}" for number in numbers]


def span(*numbers: Any, margin: float = 0.05) -> tuple[float, float]:
    """Axis limits that hold all of these numbers, and have a width that Matplotlib can divide."""
    every = np.concatenate([np.ravel(part) for part in numbers])
    low, high = float(every.min()), float(every.max())
    if max(-low, high) > 1e300:
        raise InputError("", "Values beyond 1e300 cannot be drawn. Ask for JSON, or change the units.")
    pad = margin * (high - low)
    if high - low <= 1e-13 * max(-low, high, 1e-270):
        pad = 0.05 * abs(high) if abs(high) > 1e-270 else 1.0
    return low - pad, high + pad


def logarithmic(axes: "Axes") -> None:
    """Both axes. Matplotlib's own labels for them are mathematics, which is switched off."""
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda tick, _: _power_of_ten(round(math.log10(tick))))
        axis.set_minor_formatter(partial(_between_powers, axis))


def _between_powers(axis: "Axis", tick: float, _: int) -> str:
    """An axis that spans few powers of ten also names the 2s and 5s, or under one power every digit."""
    low, high = axis.get_view_interval()
    exponent = math.floor(math.log10(tick))
    digit = round(tick / 10**exponent)
    if exponent < 0 or high > 300 * low or (high > 10 * low and digit not in (2, 5)):
        return ""
    return f"{digit * 10**exponent:,}" if exponent < 4 else f"{digit}·{_power_of_ten(exponent)}"


def _power_of_ten(exponent: int) -> str:
    return f"{10**exponent:,}" if 0 <= exponent < 4 else "10" + str(exponent).translate(_RAISED)


def whole_ticks(axis: "Axis", values: Floats) -> None:
    """No tick falls between whole numbers, if the values are all whole."""
    if (values == np.floor(values)).all():
        axis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def up_to_one(axes: "Axes", low: float, high: float) -> None:
    """A vertical axis of probabilities. What lies above 1 is room for a legend, and has no ticks."""
    axes.set_ylim(low, high)
    if high > 1:
        axes.set_yticks(np.linspace(0, 1, 6))
        axes.spines["left"].set_bounds(low, 1)


def bulk(base: Distribution, tail: float = 0.002) -> Floats:
    """Where nearly all of a law on numbers lies. Tails that would squeeze its body to a sliver are cut."""
    sample = base.sample(stream(0), 4000)
    low, first, third, high = np.quantile(sample, [tail, 0.25, 0.75, 1 - tail], method="nearest")
    if base.has_atoms:
        return np.array([low, high])
    with np.errstate(over="ignore"):
        return np.array([max(low, first - 8 * (third - first)), min(high, third + 8 * (third - first))])


def spaced(n: int, most: int = COLUMNS) -> Ints:
    """At most `most` indices below n, evenly spread."""
    return np.linspace(0, n - 1, min(n, most)).astype(np.int64)


def largest(weights: Floats | Ints, most: int = MOST_BARS) -> Ints:
    """The indices of the largest weights, largest first."""
    top = np.argpartition(-weights, most)[:most] if len(weights) > most else np.arange(len(weights))
    return top[np.lexsort((top, -weights[top]))]


def stems(
    axes: "Axes", places: Floats, heights: Floats, limits: tuple[float, float], label: str = ""
) -> None:
    """A line up from each place: the tallest, where several fall on one pixel."""
    low, high = limits
    inside = np.flatnonzero((low <= places) & (places <= high))
    columns = ((places[inside] - low) / (high - low) * COLUMNS).astype(np.int64)
    tallest = np.zeros(COLUMNS + 1)
    np.maximum.at(tallest, columns, heights[inside])
    shown = inside[heights[inside] == tallest[columns]]
    shown = shown[np.unique(columns[heights[inside] == tallest[columns]], return_index=True)[1]]
    axes.vlines(places[shown], 0, heights[shown], color=BLUE, linewidth=1.2, label=label)
    dotted = shown if len(shown) < 200 else shown[heights[shown] > 0.01 * tallest.max()]
    if len(dotted) < 200:
        axes.plot(places[dotted], heights[dotted], "o", color=BLUE, markersize=3, clip_on=False)
    axes.set(xlim=limits, ylim=(0, 1.08 * tallest.max() or 1))


def bars(axes: "Axes", labels: Values | list[str], lengths: Floats, colours: Any = BLUE) -> None:
    """Labelled horizontal bars, from the top down."""
    names = [text(label) for label in labels]
    axes.barh(range(len(names)), lengths, height=0.7, color=colours)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 4) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.figure.subplots_adjust(left=max(0.11, 0.04 + 0.0115 * max(map(len, names))))


def whiskers(axes: "Axes", lower: Floats, upper: Floats, level: float) -> None:
    """An interval on each of the bars."""
    axes.hlines(range(len(lower)), lower, upper, color=INK, linewidth=1.4, label=f"{percent(level)} interval")
