"""Any file or data frame as a table. A file's format goes by its name, and is never guessed."""

import gzip
import io
import re
import zlib
from dataclasses import replace
from pathlib import PurePosixPath

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.formats.tables.batches import read_frame
from stickbreaker.formats.tables.delimited import read_delimited
from stickbreaker.formats.tables.ipc import read_arrow
from stickbreaker.formats.tables.json_lines import read_json_lines
from stickbreaker.formats.tables.parquet import read_parquet
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.separators import given_separator
from stickbreaker.formats.tables.source import File, Frame, Options
from stickbreaker.formats.tables.spelling import MARKS
from stickbreaker.formats.tables.table import Table
from stickbreaker.formats.tables.text import codec_of, read_text
from stickbreaker.formats.tables.workbook import read_workbook
from stickbreaker.limits import Limits

FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), "Arrow"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".jsonl", ".ndjson"), "JSON Lines"),
    ".gz": "gzip",
}
_SEND = "Send CSV, Parquet, Arrow, xlsx or JSON Lines."
# First bytes serve only to word a refusal: the pattern, the format that reads such a file, and the advice.
_SIGNATURES = (
    (rb"PAR1[\x15\x00]", "Parquet", "a Parquet file. End its name in .parquet."),
    (rb"ARROW1\0|\xff\xff\xff\xff", "Arrow", "an Arrow file. End its name in .arrow."),
    (rb"\x1f\x8b", "gzip", "compressed with gzip. End its name in .gz, once, as in data.csv.gz."),
    (rb"PK\x03\x04", "xlsx", "a zip archive or a workbook. Unzip it, or end a workbook's name in .xlsx."),
    (rb"\xd0\xcf\x11\xe0", None, "an old or password-protected Office file. Save it as plain xlsx."),
    (rb"FEA1\0", None, "a Feather file of version 1. Save it as version 2."),
    (rb"\x89PNG", None, f"a PNG picture. {_SEND}"),
    (rb"\xff\xd8\xff", None, f"a JPEG picture. {_SEND}"),
    (rb"```", None, "Markdown. Remove the lines of backticks around the table."),
    (rb"%PDF-", None, f"a PDF document. {_SEND}"),
    (rb"SQLite format 3\0", None, f"an SQLite database. {_SEND}"),
    (rb"\x93NUMPY", None, f"a NumPy array. {_SEND}"),
    (rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf", None, "compressed, but not with gzip. Use .gz."),
    (rb"(?i)\s{0,99}<(!doctype html|html|\?xml)[ >]", None, f"HTML or XML. {_SEND}"),
    (rb'\s{0,99}\[\s{0,99}\{\s{0,99}"', None, "one JSON list. Send JSON Lines: an object a line, as .jsonl."),
    (rb'\{ ?"[^"\n]{0,99}" ?:', "JSON Lines", "JSON. If it has an object a line, end its name in .jsonl."),
)


def open_table(source: File | Frame, options: Options, wanted: list[str], limits: Limits) -> Table:
    """`wanted` has the caller's names of columns, which help to find the header."""
    given_separator(options)  # these two also shape a reply in CSV, so they are checked for any format
    codec_of(options.encoding)
    if isinstance(source, File):
        table = _read_file(source, options, wanted, Room(limits))
    else:
        _refuse_unused(options, "a data frame")
        table = read_frame(source, Room(limits))
    if len(table.cells) == len(table.indexes) or not len(table):
        raise InputError("file", "The file has no rows of data.")
    if max(map(len, table.header or [""])) > limits.max_string_bytes:
        advice = "A column's name is over the limit `max_string_bytes`. Shorten it, or set header to false."
        raise OverLimitError("file", advice)
    table.missing, table.mark = options.missing or (), MARKS.get(options.decimal or "")
    table.dialect = replace(table.dialect, decimal=options.decimal)
    return table


def _read_file(file: File, options: Options, wanted: list[str], room: Room) -> Table:
    name, content = PurePosixPath(file.name.strip().lower()), file.content
    if name.suffix == ".gz":
        _refuse_other_format(content, "gzip")
        name, content = PurePosixPath(name.stem), _gunzipped(content, room)
    form = FORMATS.get(name.suffix, "CSV")
    _refuse_other_format(content, form if form != "gzip" else "CSV")
    _refuse_unused(options, form)
    if form == "Parquet":
        return read_parquet(content, room)
    if form == "Arrow":
        return read_arrow(content, room)
    if form == "xlsx":
        return read_workbook(content, options, wanted, room)
    text = read_text(content, options.encoding)
    return (
        read_json_lines(text, room) if form == "JSON Lines" else read_delimited(text, options, wanted, room)
    )


def _refuse_other_format(content: bytes, form: str) -> None:
    for signature, own_form, advice in _SIGNATURES:
        if own_form != form and re.match(signature, content):
            raise InputError("file", f"This is not {form}, as its name would have it, but {advice}")


def _refuse_unused(options: Options, form: str) -> None:
    if options.sheet is not None and form != "xlsx":
        raise InputError("sheet", f"Only a workbook has sheets, and this is {form}. Remove this.")
    for field, is_given in (("skip_rows", options.skip_rows), ("header", options.header is False)):
        if is_given and form not in ("CSV", "xlsx"):
            raise InputError(field, f"This has no meaning for {form}, which names its columns. Remove it.")


def _gunzipped(content: bytes, room: Room) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while piece := file.read1(2**20):
                room.hold_text(unpacked.tell() + len(piece))
                unpacked.write(piece)
    except (OSError, EOFError, zlib.error):
        raise InputError(
            "file", "This is not a whole gzip file: it is damaged, cut short or plain."
        ) from None
    return unpacked.getvalue()
