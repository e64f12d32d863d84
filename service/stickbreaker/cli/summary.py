"""A reply for a person at a terminal: its plain fields as lines, and its lists of objects as tables."""

from collections.abc import Sequence, Sized
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stickbreaker.cli.parser import printable
from stickbreaker.core.summary import Summary
from stickbreaker.formats.json_out import BulkList, Previewed
from stickbreaker.plots.marks import rounded
from stickbreaker.schemas.results import DrawList, Reply, brief

MOST_ROWS, MOST_RANKED, MOST_DRAWS, MOST_PREVIEWED = 20, 8, 3, 8
PROSE = "description"  # the field that wraps, however long it is


def show(reply: Reply) -> None:
    console, lines, tables = Console(), Table.grid(padding=(0, 2)), []
    lines.add_column(style="dim", no_wrap=True)
    for name in reply.names():
        value = vars(reply)[name]  # in which no table has been made whole
        if value is None or name == "warnings" or (isinstance(value, Sized) and not len(value)):
            continue
        if isinstance(value, Previewed):
            tables.append((_label(name), list(map(_as_data, value.preview(MOST_PREVIEWED))), len(value)))
        elif isinstance(value, Sequence) and is_dataclass(value[0]):
            tables.append((_label(name), [_cells(item) for item in _leading(value)], len(value)))
        else:
            lines.add_row(_label(name), _text(value))
    console.print(lines)
    for name, shown, count in tables:
        if shown:
            console.print()
            console.print(
                _table(name + f" ({len(shown)} of {count:,})" * (len(shown) < count), shown, console)
            )


def _leading(items: Sequence[Any]) -> Sequence[Any]:
    if ranked_by := getattr(items[0], "ranked_by", None):
        return sorted(items, key=attrgetter(ranked_by), reverse=True)[:MOST_RANKED]
    return items[: MOST_DRAWS if isinstance(items, DrawList) else MOST_ROWS]


def _as_data(line: dict[str, Any]) -> dict[str, Any]:
    """A table's whole numbers may be years or codes, so their digits are not grouped."""
    return {name: str(cell).lower() if isinstance(cell, int) else cell for name, cell in line.items()}


def _label(name: str) -> str:
    return name.replace("_", " ")


def _words(value: Any) -> str:
    if isinstance(value, Summary):
        return "{} ({} to {})".format(*rounded(value.median, value.lower, value.upper))
    if is_dataclass(value) and not isinstance(value, BulkList):
        fields = (
            (name, each) for name, each in vars(value).items() if each is not None and brief(each) != "[]"
        )
        return ", ".join(f"{_label(name)} {_words(each)}" for name, each in fields)
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}" if abs(value) < 10**12 else str(value)  # a seed is for copying
    return "" if value is None else value if isinstance(value, str) else brief(value)


def _text(value: Any) -> Text:
    return Text(printable(_words(value)), overflow="fold")


def _cells(item: Any) -> dict[str, Any]:
    """Names come first, a description last, and details are left out."""
    shown = [field for field in vars(item).items() if field[0] not in getattr(item, "details", ())]
    shown.sort(key=lambda field: (field[0] == PROSE, not isinstance(field[1], str)))
    return {_label(name): value for name, value in shown}


def _table(title: str, rows: list[dict[str, Any]], console: Console) -> Table:
    """A row for each item, or a column for each where that would be too wide."""
    is_named = isinstance(next(iter(rows[0].values())), str)
    grid = [
        [Text(printable(name)) for name in rows[0]],
        *([_text(cell) for cell in row.values()] for row in rows),
    ]
    if not is_named:
        grid = [[Text(str(number) if number >= 0 else ""), *line] for number, line in enumerate(grid, -1)]
    layouts = [grid, [list(column) for column in zip(*grid, strict=True)]]
    widths = [
        sum(3 + max(cell.cell_len for cell in column) for column in zip(*each, strict=True))
        for each in layouts
    ]
    head, *body = layouts[PROSE not in rows[0] and widths[0] > console.width and widths[1] < widths[0]]
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for cell in head:
        table.add_column(cell, overflow="fold")
    for line in body:
        table.add_row(*line)
    return table
