"""The picture of why rows are odd: how often each column is to blame, and the oddest rows in words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.queries.reasons import Reasons
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREEN, GREY, RED, Canvas
from stickbreaker.plots.mixture.chart import SMALL
from stickbreaker.plots.mixture.panels import fitted_in

MOST_COLUMNS, MOST_ROWS = 12, 10


@dataclass(frozen=True)
class Explained:
    """Each array has an entry for each row of `table`, whose levels are the model's.

    `words` gives the reasons of some of those rows.
    """

    table: Table
    reasons: Reasons
    tail_probabilities: Floats
    row_numbers: Ints  # among the rows that were given
    words: Callable[[Ints], list[str]]


def blamed(explained: Explained, level: float, canvas: Canvas) -> None:
    table, tails, firsts = explained.table, explained.tail_probabilities, explained.reasons.columns[:, 0]
    judged = np.flatnonzero(firsts >= 0)
    odd, oddest = judged[tails[judged] < 1 - level], judged[marks.largest(-tails[judged], MOST_ROWS)]
    words = explained.words(oddest)
    canvas.title(
        f"{marks.counted(len(table), 'row')}, {len(odd):,} with a tail probability below {1 - level:.3g}"
    )
    _columns(canvas, explained, odd if len(odd) else oddest, "anomalies" if len(odd) else "the oddest rows")
    write = canvas.figure.text
    write(0.56, 0.865, "The oddest rows" + ", counted from 0" * (canvas.first_row is None), fontsize=9)
    numbers = explained.row_numbers + (canvas.first_row or 0)
    for line, (row, reason) in enumerate(zip(oddest, words, strict=True)):
        heading = f"row {numbers[row]:,}, tail probability {tails[row]:.2g}"
        write(0.56, 0.815 - 0.077 * line, heading, color=GREY, fontsize=SMALL)
        write(0.56, 0.783 - 0.077 * line, fitted_in(reason, 52), fontsize=SMALL)


def _columns(canvas: Canvas, explained: Explained, rows: Ints, whose: str) -> None:
    """How often each column is the first reason of one of these rows, and which way it was off."""
    offsets = (
        explained.table.cells[rows, explained.reasons.columns[rows, 0]] - explained.reasons.expected[rows, 0]
    )
    headings, columns = explained.table.headings, explained.reasons.columns[rows[offsets != 0], 0]
    is_high = offsets[offsets != 0] > 0
    is_level = np.array([heading.type == "category" for heading in headings])[columns]
    counts = np.bincount(columns, minlength=len(headings))
    shown = marks.largest(counts, min(MOST_COLUMNS, int(np.count_nonzero(counts))))
    names = [fitted_in(headings[column].name, 18) for column in shown]
    left = 0.05 + 0.0095 * max(map(len, names), default=0)
    axes = canvas.figure.add_axes((left, 0.16, 0.51 - left, 0.68))
    canvas.figure.text(0.04, 0.865, f"The first reason of {whose}", fontsize=9)
    before = np.zeros(len(shown))
    ways = (
        ("too low", BLUE, ~is_level & ~is_high),
        ("too high", RED, ~is_level & is_high),
        ("unusual", GREEN, is_level),
    )
    for label, colour, is_so in ways:
        if (lengths := np.bincount(columns[is_so], minlength=len(headings))[shown]).any():
            axes.barh(range(len(shown)), lengths, 0.7, before, color=colour, label=label)
            before = before + lengths
    axes.set_yticks(range(len(shown)), names)
    axes.set(xlim=(0, 1.05 * max(counts.max(), 1)), ylim=(max(len(shown), 5) - 0.4, -0.6))
    axes.set_xlabel("rows", fontsize=8, labelpad=1)
    axes.locator_params(axis="x", integer=True, nbins=5)
    axes.tick_params(labelsize=8)
    axes.tick_params(axis="y", length=0)
    if len(shown):
        canvas.figure.legend(loc="lower left", bbox_to_anchor=(0.03, 0), ncols=3, fontsize=8, handlelength=1)
