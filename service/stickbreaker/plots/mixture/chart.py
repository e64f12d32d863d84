"""The segment chart: a line for each cluster, and a panel for each of the most relevant columns."""

import textwrap
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.fit import Fit
from stickbreaker.core.mixture.segments import Profile, describe
from stickbreaker.core.mixture.segments.wording import percent, span_text
from stickbreaker.plots import marks
from stickbreaker.plots.canvas import BLUE, GREY, INK, Canvas
from stickbreaker.plots.mixture.choice import telling_columns
from stickbreaker.plots.mixture.scales import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINES, MOST_PANELS = 16, 5
LEVEL_COLOURS = ("#F0C566", "#66C5AB", "#9AD2F1", "#E0AFCA", "#E69E66")  # tints, to be written on
OTHERS_COLOUR = "#DDDDDD"
SMALL = 7  # points
LETTERS = 120  # of that size, across the picture


def segment_chart(table: Table, fit: Fit, weights: Floats | None, canvas: Canvas, title: str) -> None:
    """The first line is the whole table's."""
    columns, clusters = _panel_columns(table, fit), fit.clusters[:MOST_LINES]
    part = Table(tuple(table.headings[column] for column in columns), table.cells[:, columns])
    (whole,), _ = describe(part, np.zeros(len(table), np.int64), weights, np.ones(1), diagonal=True)
    masses = np.bincount(fit.labels, None if weights is None else weights / weights.max())
    shares = masses[:MOST_LINES] / masses.sum()

    canvas.title(title + f": the {len(clusters)} largest" * (len(clusters) < len(fit.clusters)))
    left, right = 0.19 + 0.0105 * max(len(f"{len(table):,}"), 4), 0.98
    key_height = 0.17 * any(heading.type == "category" for heading in part.headings)
    layout = {
        "left": left,
        "right": right,
        "bottom": max(0.12, 0.07 + key_height),
        "top": 0.83,
        "wspace": 0.14,
    }
    panels = canvas.figure.subplots(1, len(columns), squeeze=False, gridspec_kw=layout)[0]
    room = LETTERS * (right - left) / (1.14 * len(columns) - 0.14)
    for place, (axes, column) in enumerate(zip(panels, columns, strict=True)):
        profiles = [whole.profile[place], *(cluster.profile[column] for cluster in clusters)]
        _frame(axes, profiles[0].name, len(profiles), room)
        if profiles[0].type == "category":
            _shares(axes, profiles, shares, room)
        else:
            _ranges(axes, profiles, _scale(part, place, profiles, shares), room)
    _names(panels[0], [len(table), *(cluster.size for cluster in clusters)], [1, *shares], left)
    _footnote(canvas, part, len(table.headings), len(clusters))


def _panel_columns(table: Table, fit: Fit) -> list[int]:
    """The best category gets a panel if it is a third as relevant as the first column."""
    columns = fit.columns
    chosen = telling_columns(table, columns, list(range(len(columns))), MOST_PANELS)
    categories = [place for place, column in enumerate(columns) if column.type == "category"]
    best = max(categories, key=lambda place: columns[place].relevance, default=chosen[0])
    if best not in chosen and columns[best].relevance > columns[chosen[0]].relevance / 3:
        chosen[-1] = best
    return chosen


def letters(text: str, room: float) -> int:
    """How many letters like those of this text fit where `room` ordinary ones would."""
    widths = [
        1.8 if letter in "MW" or letter >= "\u2e80" else 1 + letter.isupper() / 4 for letter in text[:99]
    ]
    return int(room * len(widths) / sum(widths)) if text else int(room)


def _frame(axes: "Axes", name: str, n_lines: int, room: float) -> None:
    width = letters(name, 0.9 * room)
    words = marks.text(name, 4 * width)
    first, *rest = textwrap.wrap(words if len(words) <= width else words.replace("_", " "), width) or [""]
    axes.set_title(f"{first}\n{marks.text(' '.join(rest), width)}".strip(), fontsize=8, pad=4)
    axes.set(yticks=[], ylim=(n_lines - 0.5, -0.5))
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    axes.tick_params(labelsize=SMALL, length=2, pad=2, color=GREY)
    axes.axhline(0.5, color=GREY, linewidth=0.6)


def _names(axes: "Axes", sizes: list[int], shares: list[float], left: float) -> None:
    lines = [("all", f"{sizes[0]:,}", "100%")]
    for number, (size, share) in enumerate(zip(sizes[1:], shares[1:], strict=True)):
        lines.append((str(number), f"{size:,}", percent(share).replace("under ", "<").replace("over ", ">")))
    columns = zip(("cluster", "rows", "share"), *lines, strict=True)
    for place, (heading, *cells) in zip((0.095, left - 0.08, left - 0.015), columns, strict=True):
        write = partial(axes.annotate, ha="right", fontsize=8, textcoords="offset points")
        write(heading, (place, 1), (0, 4), xycoords=("figure fraction", "axes fraction"), color=GREY)
        for line, cell in enumerate(cells):
            write(cell, (place, line), (0, 0), xycoords=("figure fraction", "data"), va="center")


def _footnote(canvas: Canvas, shown: Table, n_columns: int, n_clusters: int) -> None:
    count = len(shown.headings)
    which = f"The {count} most telling" if n_clusters > 1 else count
    notes = [f"{which} of {n_columns:,} columns."] * (count < n_columns)
    notes += [f"All {count} columns."] * (count == n_columns > 1)
    if any(heading.type != "category" for heading in shown.headings):
        notes.append("Dots are medians; lines and the grey band hold the middle 80%.")
    canvas.figure.text(0.04, 0.02, " ".join(notes), color=GREY, fontsize=SMALL)


def _scale(table: Table, column: int, profiles: list[Profile], shares: Floats) -> Scale:
    """It holds every range, but for that of a tiny cluster far from the rest."""
    scale = Scale.of(table.headings[column], table.cells[:, column])
    ends = [
        places
        for profile, share in zip(profiles, [1, *shares], strict=True)
        if profile.range and len(places := scale.place(profile.range))
        if share >= 0.02 or scale.limits[0] <= places[0] <= places[2] <= scale.limits[1]
    ]
    return replace(scale, limits=marks.span(*ends, margin=0.08)) if ends else scale


def _ranges(axes: "Axes", profiles: list[Profile], scale: Scale, room: float) -> None:
    scale.along(axes, room)
    if scale.kind == "log":
        axes.set_xlabel("log scale", fontsize=SMALL, color=GREY, labelpad=1)
    low, high = scale.limits
    for line, profile in enumerate(profiles):
        note, is_left = f"{profile.missing:.0%} missing" * (profile.missing >= 0.1), False
        if profile.range:
            lower, median, upper = scale.place(profile.range).clip(low, high)
            colour, is_left = BLUE if line else INK, median - low > high - median
            if line == 0:
                axes.axvspan(lower, upper, color=GREY, alpha=0.13, linewidth=0)
                axes.axvline(median, color=GREY, linewidth=0.6)
            axes.plot([lower, upper], [line, line], color=colour, linewidth=2, solid_capstyle="butt")
            shape = {low: "<", high: ">"}.get(median, "o")
            axes.plot(median, line, shape, color=colour, markersize=5.5, mec="white", mew=0.6, clip_on=False)
            if shape != "o":  # off the scale, so it is written out
                note = marks.text(span_text(profile.type, *[profile.range.median] * 2), int(room) - 2)
        if note:
            axes.annotate(
                note,
                (low if is_left else high, line),
                (0, 2.5 if profile.range else -2),
                textcoords="offset points",
                ha="left" if is_left else "right",
                fontsize=SMALL - 1,
                color=GREY,
            )


def _shares(axes: "Axes", profiles: list[Profile], shares: Floats, room: float) -> None:
    """Stacked bars of the levels that fill most of the lines."""
    filled: defaultdict[str, float] = defaultdict(float)
    for profile, share in zip(profiles[1:], shares, strict=True):
        for level, part in profile.levels.items():
            filled[level] += part * share**0.5
    levels = sorted(filled, key=lambda level: -filled[level])[: len(LEVEL_COLOURS)]
    bars = [
        (
            marks.text(level, letters(level, room - 1)),
            colour,
            np.array([each.levels.get(level, 0) for each in profiles]),
        )
        for level, colour in zip(levels, LEVEL_COLOURS, strict=False)
    ]
    missing = np.array([profile.missing for profile in profiles])
    bars.append(("(others)", OTHERS_COLOUR, 1 - missing - sum(parts for _, _, parts in bars)))
    bars.append(("(missing)", "white", missing))
    starts, handles, names = np.zeros(len(profiles)), [], []
    for name, colour, parts in bars:
        if parts.max() < 0.005:
            continue
        edge = GREY if colour == "white" else "white"
        handles.append(
            axes.barh(range(len(parts)), parts, 0.72, starts, color=colour, ec=edge, linewidth=0.4)
        )
        names.append(name)
        for line, (profile, part) in enumerate(zip(profiles, parts, strict=True)):
            words = _commonest_other(profile, levels, part * room) if colour == OTHERS_COLOUR else name
            if 0 < len(words) <= letters(words, part * room):
                axes.text(starts[line] + part / 2, line, words, ha="center", va="center", size=SMALL - 0.5)
        starts = starts + parts
    axes.set(xticks=[], xlim=(0, 1))
    axes.spines["bottom"].set_visible(False)
    tight = {
        "handlelength": 0.9,
        "handletextpad": 0.4,
        "labelspacing": 0.1,
        "borderpad": 0,
        "borderaxespad": 0,
    }
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(0, 0), fontsize=SMALL, **tight)


def _commonest_other(profile: Profile, coloured: list[str], room: float) -> str:
    """A level with no colour of its own is named where it holds a quarter of a cluster."""
    for level, share in profile.levels.items():
        if level not in coloured and share >= 0.25 and (length := letters(level, room) - 5) > 2:
            return f"{share:.0%} {marks.text(level, length)}"
    return ""
