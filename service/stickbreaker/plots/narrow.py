"""Laying a finished picture out again for a phone, on which the wide one's text would be half its size."""

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

WIDTH, DPI = 3.8, 240  # inches: shown 330 pixels wide, text of 10 points is 12 pixels high
HEIGHT_OF_ONE, HEIGHT_OF_EACH, HEIGHT_OF_TITLE = 3.3, 1.85, 0.4
LEGEND_HEIGHT = 0.3
TITLE_LETTERS, TITLE_POINTS = 40, 10


def make_narrow(figure: "Figure") -> None:
    """Stack the panels and wrap the titles. A picture that places its own text or panels stays wide."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    panels, title = figure.axes, figure.get_suptitle()
    if any(text.get_text() != title for text in figure.texts) or not all(map(_is_in_grid, panels)):
        return
    height = HEIGHT_OF_ONE if len(panels) == 1 else HEIGHT_OF_TITLE + HEIGHT_OF_EACH * len(panels)
    figure.set(size_inches=(WIDTH, height), dpi=DPI)
    grid = figure.add_gridspec(len(panels), 1)
    for place, axes in enumerate(panels):
        axes.set_subplotspec(grid[place])
        if heading := axes.get_title("left"):
            axes.set_title(_wrapped(heading), loc="left", fontsize=TITLE_POINTS)
        _repeat_row_names(axes, panels[0])
    for text in figure.texts:
        _retitle(figure, text)
    below = LEGEND_HEIGHT / height * bool(figure.legends)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, below, 1, 1 - below)))


def _is_in_grid(axes: "Axes") -> bool:
    return axes.get_subplotspec() is not None


def _wrapped(title: str) -> str:
    return textwrap.fill(title, TITLE_LETTERS)


def _retitle(figure: "Figure", title: "Text") -> None:
    """Given no height, a title has room made for it."""
    figure.suptitle(_wrapped(title.get_text()), x=0.02, horizontalalignment="left", fontsize=TITLE_POINTS)


def _repeat_row_names(axes: "Axes", first: "Axes") -> None:
    """Side by side, panels with the same rows have their names only on the first."""
    labels = axes.get_yticklabels()
    if labels and not any(label.get_text() for label in labels) and len(labels) == len(first.get_yticks()):
        axes.set_yticks(first.get_yticks(), [label.get_text() for label in first.get_yticklabels()])
