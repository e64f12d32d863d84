"""The axis for a column: plain, logarithmic or of dates, with as many round ticks as there is room for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import ColumnType, Heading
from stickbreaker.plots import marks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Ticks = dict[float, str]  # by place

MOST_TICKS = 8
DATE_STEPS = {"s": (1, 10), "m": (1, 10), "h": (1, 6), "D": (1, 2, 7, 14), "M": (1, 3, 6)}


@dataclass(frozen=True)
class Scale:
    """Values are drawn at their `place`. On a log scale, all up to `floor` are drawn there, and read as 0."""

    name: str
    limits: tuple[float, float]  # of places
    kind: ColumnType | Literal["log"]
    floor: float = 0.0
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, heading: Heading, *parts: Floats) -> Self:
        """A scale for all these values. It is logarithmic if none is negative and they are very skewed."""
        values = np.concatenate([_sample(part) for part in parts])
        positive = values[values > 0]
        if heading.type != "date" and len(positive) >= 10 and values.min() >= 0:
            low, median, high = np.quantile(positive, [0.05, 0.5, 0.95], method="nearest")
            if high - median > 4 * (median - low) and high > 20 * low:
                floor = max(positive.min(), low / 10) / 3 if values.min() == 0 else 0
                scale = cls(heading.name, (0, 1), "log", floor)
                return replace(scale, limits=limits_of(*map(scale.place, parts)))
        return cls(heading.name, limits_of(*parts), heading.type)

    def place(self, values: Any) -> Floats:
        if self.kind != "log":
            return np.asarray(values)
        return np.asarray(np.log10(np.maximum(values, self.floor or np.finfo(float).tiny)))

    def label(self) -> str:
        return f"{marks.text(self.name, 30)} (log scale)" if self.kind == "log" else marks.text(self.name, 42)

    def along(self, axes: "Axes", room: float) -> None:
        """Make this the horizontal axis, which has room for so many letters."""
        low, high = self.limits
        for ticks in self._choices():
            gap = np.diff(sorted(ticks)).min(initial=high - low) / (high - low)
            if len(ticks) < 2 or max(map(len, ticks.values())) + 1.5 <= room * gap:
                break
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(self.limits)
        for place, label in zip(ticks, axes.get_xticklabels(), strict=True):
            before, overhang = room * (place - low) / (high - low), len(label.get_text()) / 2 - 2.5
            if len(ticks) == 1 and overhang > min(before, room - before):  # it would leave the panel
                label.set_horizontalalignment("left" if before < room / 2 else "right")

    def up(self, axes: "Axes") -> int:
        """Make this the vertical axis, and give the length of its longest label."""
        ticks = next(self._choices())
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set_ylim(self.limits)
        return max(map(len, ticks.values()), default=0)

    def _choices(self) -> Iterator[Ticks]:
        """Ever coarser ticks, down to one."""
        if self.kind == "category":
            yield {float(place): level for place, level in enumerate(self.levels)}
            return
        low, high = self.limits
        if self.kind == "log":
            choices = _powers(low, high, self.floor)
        elif self.kind == "date" and max(-low, high) < 1e7:
            choices = _dates(low, high)
        else:
            choices = _multiples(low, high, is_whole=self.kind == "integer")
        last: list[tuple[float, str]] = []
        for every in choices:
            ticks = [(place, label) for place, label in every.items() if low <= place <= high]
            if len(ticks) < 2:
                break
            if len(last := ticks) <= MOST_TICKS:
                yield dict(ticks)
        if last:
            yield dict([last[0], last[-1]])
        yield dict(sorted(last or ticks, key=lambda tick: abs(2 * tick[0] - low - high))[:1])


def _sample(values: Floats) -> Floats:
    present = values[np.isfinite(values)]
    return present[marks.spaced(len(present), 20_000)]


def limits_of(*parts: Floats) -> tuple[float, float]:
    """All the values, but for any so far out that the rest would be squeezed together."""
    sample = np.concatenate([_sample(part) for part in parts])
    if not len(sample):
        return marks.span(0)
    low, high = np.quantile(sample, [0.02, 0.98], method="nearest")
    reach = 2 * (high - low) or math.inf
    return marks.span(*(part[(low - reach <= part) & (part <= high + reach)] for part in parts), margin=0.07)


def _round_steps(exponent: int) -> Iterator[Decimal]:
    return (Decimal(digit).scaleb(power) for power in count(exponent) for digit in (1, 2, 5))


def _multiples(low: float, high: float, is_whole: bool) -> Iterator[Ticks]:
    exponent = math.floor(math.log10(high - low)) - 1
    for step in _round_steps(max(exponent, 0) if is_whole else exponent):
        ticks = [
            step * each for each in range(math.ceil(Decimal(low) / step), int(Decimal(high) // step) + 1)
        ]
        may_be_years = is_whole and 1800 < low < high < 2200
        yield {float(tick): f"{tick:f}" if may_be_years else _number(tick, step) for tick in ticks}


def _powers(low: float, high: float, floor: float) -> Iterator[Ticks]:
    zero = {math.log10(floor): "0"} if floor else {}
    low = math.log10(floor) + 0.4 if floor else low
    exponents = range(math.floor(low), math.ceil(high) + 1)
    for digits, stride in [((1, 3), 1), *(((1,), stride) for stride in range(1, 1000))]:
        ticks = [
            Decimal(digit).scaleb(power) for power in exponents if power % stride == 0 for digit in digits
        ]
        gap = 0.4 * stride * (stride > 1)
        yield zero | {float(tick.log10()): _number(tick, tick) for tick in ticks if tick.log10() >= low + gap}


def _number(tick: Decimal, step: Decimal) -> str:
    """Steps of thousands and more are abbreviated, as in 20k."""
    if not tick or not -6 < tick.adjusted() < 15:
        return f"{tick.normalize():e}" if tick else "0"
    groups = min(tick.adjusted() // 3, (step.adjusted() + 1) // 3) if step >= 1000 else 0
    return f"{tick.scaleb(-3 * groups).normalize():,f}{['', 'k', 'M', 'B', 'T'][groups]}"


def _dates(low: float, high: float) -> Iterator[Ticks]:
    ends = (np.array([low, high]) * 86_400).astype("datetime64[s]")
    steps = [(unit, step) for unit, sizes in DATE_STEPS.items() for step in sizes]
    for unit, step in [*steps, *(("Y", digit * 10**power) for power in range(6) for digit in (1, 2, 5))]:
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
        if last - first <= 4 * MOST_TICKS * step:
            start = first - (first + 1970 * (unit == "Y")) % step
            moments = np.arange(start, last + 1, step).astype(f"datetime64[{unit}]")
            places = moments.astype("datetime64[s]").astype(np.int64) / 86_400
            shown = moments.astype("datetime64[m]") if unit == "h" else moments
            yield {
                place: str(each).replace("T", " ") for place, each in zip(places.tolist(), shown, strict=True)
            }
