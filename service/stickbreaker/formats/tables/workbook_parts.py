"""Unpacking the parts of a workbook that one sheet needs, and measuring what its cells would take.

Calamine holds a sheet as a full rectangle, copies a shared string into each cell that uses it, and ends the
process if memory runs out. So it is handed a new archive, of nothing but parts that were measured here.
"""

import io
import re
import zipfile
from collections.abc import Callable
from typing import IO
from xml.parsers import expat

from stickbreaker.core.errors import InputError, OverLimitError
from stickbreaker.formats.tables.room import Room
from stickbreaker.formats.tables.spelling import key_of, listed, quoted

BOOK, LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
STRINGS, STYLES, ROOT = "xl/sharedstrings.xml", "xl/styles.xml", "_rels/.rels"
PIECE_BYTES = 2**18
LONGEST_TAG = 2**22  # expat reads an unfinished tag again with each piece
DEEPEST = 64
_REFERENCE = re.compile(r"([A-Za-z]{1,3})([0-9]{1,9})")


def unpack_sheet(content: bytes, sheet: str | None, room: Room) -> tuple[str, io.BytesIO]:
    """The sheet's name, and an uncompressed workbook that has only that sheet."""
    packed, unpacked, survey = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO(), _Survey(room)
    parts = _parts_of(packed)
    with zipfile.ZipFile(unpacked, "w") as archive:

        def copy(path: str) -> None:
            part = parts.pop(path)
            room.hold_xml(unpacked.tell() + part.file_size)  # at once, if it admits to its size
            with (
                _opened(packed, part) as source,
                archive.open(part.filename, "w", force_zip64=True) as target,
            ):
                feed = survey.new_part(path)
                while piece := source.read(PIECE_BYTES):
                    room.hold_xml(unpacked.tell() + len(piece))
                    feed(piece)
                    target.write(piece)

        for path in (BOOK, LINKS, *(each for each in (ROOT, STYLES, STRINGS) if each in parts)):
            copy(path)
        name = _chosen(survey, sheet)
        target = survey.targets[survey.sheets[name]].lower()
        copy(target[1:] if target.startswith("/") else "xl/" + target.removeprefix("xl/"))
    unpacked.seek(0)
    return name, unpacked


def list_sheets(content: bytes, room: Room) -> list[str]:
    """The names of the sheets, hidden ones last. Only the part that lists them is unpacked."""
    packed, survey, size = zipfile.ZipFile(io.BytesIO(content)), _Survey(room), 0
    with _opened(packed, _parts_of(packed)[BOOK]) as source:
        feed = survey.new_part(BOOK)
        while piece := source.read(PIECE_BYTES):
            room.hold_xml(size := size + len(piece))
            feed(piece)
    return sorted(survey.sheets, key=lambda name: name in survey.hidden)


def _parts_of(packed: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    return {part.filename.replace("\\", "/").lower(): part for part in packed.infolist()}


def _opened(packed: zipfile.ZipFile, part: zipfile.ZipInfo) -> IO[bytes]:
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("a method whose output zipfile does not bound")
    return packed.open(part)


def _chosen(survey: "_Survey", sheet: str | None) -> str:
    """By name, or by position from 1; or else the first that is in view."""
    names = list(survey.sheets)
    if sheet is None:
        return [*(name for name in names if name not in survey.hidden), *names][0]
    found = [name for name in names if key_of(name) == key_of(sheet)]
    found += [name for number, name in enumerate(names, 1) if str(number) == sheet.strip()]
    if not found:
        raise InputError("sheet", f"No sheet is named {quoted(sheet)}. There are {listed(names)}.")
    return found[0]


class _Survey:
    """Watches the XML of each part go by: the names of sheets, the farthest cell, and all text."""

    def __init__(self, room: Room) -> None:
        self.sheets: dict[str, str] = {}  # the id of each one's link
        self.targets: dict[str, str] = {}  # the path of each link
        self.hidden: set[str] = set()
        self._room = room
        self._lengths: list[int] = []  # of the shared strings
        self._longest = self._n_declared = self._text_bytes = 0
        self._row = self._cell_row = self._column = self._n_rows = self._n_columns = 0
        self._n_tags = self._depth = self._value_start = 0
        self._has_strings = self._is_shared = self._is_in_string = False
        self._index = ""  # of the shared string in the cell at hand

    def new_part(self, path: str) -> Callable[[bytes], None]:
        """A function that takes the part's pieces in turn."""
        parser = self._parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._text, self._refuse_doctype
        self._has_strings, self._row, self._column, stalled = path == STRINGS, 0, 0, 0

        def feed(piece: bytes) -> None:
            nonlocal stalled
            before = self._n_tags
            parser.Parse(piece)
            stalled = stalled + len(piece) if self._n_tags == before else 0
            if stalled > LONGEST_TAG:
                raise OverLimitError("file", "Unpacked, this workbook has megabytes in one cell or tag.")
            self._room.check_shape(0, self._n_columns)
            n_cells = max(self._n_rows * self._n_columns, self._n_declared, len(self._lengths))
            self._room.hold_cells(self._text_bytes, n_cells, self._n_rows)

        return feed

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("a workbook declares no entities")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._n_tags += 1
        self._depth += 1
        tag = name.rpartition(":")[2]
        if self._depth > DEEPEST or (self._is_in_string and tag == "si"):
            raise ValueError("no workbook is nested so")
        if tag == "c":
            self._is_shared = attributes.get("t") == "s"
            reference = attributes.get("r")
            self._cell_row, self._column = _place(reference) if reference else (self._row, self._column + 1)
        elif tag in ("v", "is", "f"):  # a cell with only a style takes no room
            self._n_rows = max(self._n_rows, self._cell_row, 1)
            self._n_columns = max(self._n_columns, self._column)
            self._index, self._value_start = "", self._parser.CurrentByteIndex + len(name) + 2
        elif tag == "row":
            self._row = int(attributes.get("r", self._row + 1))
        elif tag == "si" and self._has_strings:
            self._lengths.append(0)
            self._is_in_string = True
        elif tag == "sst":  # Calamine reserves what this declares
            self._n_declared = max(self._n_declared, int(attributes.get("uniqueCount") or 0))
        elif tag == "sheet":
            link = [value for key, value in attributes.items() if key.endswith(":id")]
            self.sheets.setdefault(attributes["name"], link[0])
            if attributes.get("state", "visible") != "visible":
                self.hidden.add(attributes["name"])
        elif tag == "Relationship":
            self.targets.setdefault(attributes["Id"], attributes["Target"])

    def _text(self, text: str) -> None:
        if self._is_in_string:
            self._lengths[-1] += len(text.encode())
            self._longest = max(self._longest, self._lengths[-1])
        elif self._is_shared:
            self._index = self._index[:20] + text

    def _end(self, name: str) -> None:
        self._depth -= 1
        tag = name.rpartition(":")[2]
        if tag == "v" and self._is_shared:  # an index that is not plain digits may be read as any other
            index = self._index
            is_plain = index.isdigit() and self._parser.CurrentByteIndex - self._value_start == len(index)
            self._text_bytes += self._lengths[int(index)] if is_plain else self._longest
        elif tag == "row":
            self._column = 0
        elif tag == "si":
            self._is_in_string = False


def _place(reference: str) -> tuple[int, int]:
    """Row 7 and column 2, for `B7`."""
    if not (found := _REFERENCE.fullmatch(reference)):
        raise ValueError("not a cell's reference")
    column = 0
    for letter in found[1]:
        column = 26 * column + (ord(letter) & 31)
    return int(found[2]), column
