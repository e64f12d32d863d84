"""The surface that a job's picture is drawn on.

Pictures only call methods of the figure that they are handed, so Matplotlib, which is slow to import,
is left until the first one is asked for.
"""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from stickbreaker.core import work
from stickbreaker.core.draws import Block, Draws
from stickbreaker.core.errors import InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.plots.narrow import make_narrow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#B8A000",
)
INK, GREY = "#222222", "#8A8A8A"
MOST_DRAWS = 500
MOST_NUMBERS = 200_000
_STYLE = {
    "text.parse_math": False,  # users' labels stay text
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 7),
    "legend.frameon": False,
    "legend.fontsize": 9,
    "agg.path.chunksize": 10_000,
    "svg.fonttype": "none",
    "svg.hashsalt": "stickbreaker",  # the same request gives the same bytes
}
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's settings and font cache are global


@dataclass
class Canvas:
    """`columns` names the data's columns, where the request did. `first_row` is the number that the first
    row is known by, if rows are not counted from 0.

    Only one picture at a time can use Matplotlib, from its first touch of `figure` to the end of `turn`. So
    a picture computes what it shows before it starts to draw.
    """

    draws: Draws | None
    turn: ExitStack
    columns: list[str] = field(default_factory=list)
    first_row: int | None = None

    @lazy
    def figure(self) -> "Figure":
        from matplotlib import style
        from matplotlib.figure import Figure

        while not _ONE_AT_A_TIME.acquire(timeout=0.05):
            work.check()
        self.turn.callback(_ONE_AT_A_TIME.release)
        work.check()
        self.turn.enter_context(style.context(["default", _STYLE]))  # and so nothing of a matplotlibrc
        self.turn.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a PNG shows a box; an SVG keeps the text
        return Figure(figsize=(7.2, 4.4), dpi=150)

    def axes(self, title: str, x_label: str = "", y_label: str = "") -> "Axes":
        """One panel that fills the picture."""
        self.figure.subplots_adjust(left=0.12, right=0.97, bottom=0.13, top=0.9)
        return self.figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)

    def title(self, title: str) -> None:
        """A title over several panels."""
        self.figure.suptitle(title, x=0.04, y=0.965, horizontalalignment="left", fontsize=11)

    def first_draws(self, most: int) -> list[dict[str, Any]]:
        """Up to `most` of the draws that were asked for, each as a mapping from field to value."""
        if self.draws is None:
            return []
        draws = few(self.draws, most)
        blocks = map(draws.block, draws.block_numbers)
        return [dict(zip(block, draw, strict=True)) for block in blocks for draw in _rows(block)]

    def required_draws(self, most: int) -> list[dict[str, Any]]:
        if draws := self.first_draws(most):
            return draws
        raise InputError("draws", "This picture shows a draw. Use 1 or more.")


def _rows(block: Block) -> Iterator[list[Any]]:
    columns = list(block.values())
    return ([column[number] for column in columns] for number in range(len(columns[0])))


Picture = Callable[[Canvas], None]


def few(draws: Draws, most: int = MOST_DRAWS) -> Draws:
    """As many of the draws as any picture shows."""
    size = draws.sampler.size
    affordable = max(1, int(MOST_NUMBERS / (1 + size.numbers + size.labels)))
    return replace(draws, count=min(draws.count, most, affordable))


def render(
    picture: Picture, draws: Draws | None, *, is_svg: bool, is_narrow: bool = False
) -> Iterator[bytes]:
    options: dict[str, Any] = (
        {"metadata": {"Date": None}} if is_svg else {"pil_kwargs": {"compress_level": 2}}
    )
    with ExitStack() as turn:
        picture(canvas := Canvas(draws, turn))
        if is_narrow:
            make_narrow(canvas.figure)
        work.check()
        options["dpi"] = canvas.figure.dpi
        canvas.figure.savefig(image := io.BytesIO(), format="svg" if is_svg else "png", **options)
    yield image.getvalue()


def figure_of(picture: Picture, draws: Draws | None) -> "Figure":
    """The picture, for a caller to change or save. It is no figure of pyplot's, so it opens no window."""
    with ExitStack() as turn:
        picture(canvas := Canvas(draws, turn))
        canvas.figure.savefig(image := io.BytesIO(), format="png", dpi=100)  # which also makes the ticks
    vars(canvas.figure)["_repr_png_"] = (
        image.getvalue
    )  # for a notebook that has not loaded Matplotlib's backend
    return canvas.figure
