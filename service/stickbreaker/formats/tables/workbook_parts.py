"""Unpacking the parts of a workbook that one sheet needs, and measuring what its cells would take.

Calamine holds a sheet as a full rectangle, copies a shared string into each cell that uses it, and ends the
process if memory runs out. So it is handed a new archive, of nothing but parts that were measured here.
"""

import io
import re
import zipfile
from collections.abc import Callable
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
    parts = {part.filename.replace("\\", "/").lower(): part for part in packed.infolist()}
    with zipfile.ZipFile(unpacked, "w") as archive:

        def copy(path: str) -> None:
            part = parts.pop(path)
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("a method whose output zipfile does not bound")
            with packed.open(part) as source, archive.open(part.filename, "w", force_zip64=True) as target:
                feed = survey.new_part()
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
        self._row = self._column = self._n_rows = self._n_columns = self._text_bytes = self._n_strings = 0
        self._n_tags = self._depth = 0
        self._is_shared = self._is_in_string = False
        self._index = ""  # of the shared string in the cell at hand
        self._columns: dict[str, int] = {}

    def new_part(self) -> Callable[[bytes], None]:
        parser, stalled = expat.ParserCreate(), 0
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._text, self._refuse_doctype

        def feed(piece: bytes) -> None:
            nonlocal stalled
            before = self._n_tags
            parser.Parse(piece)
            stalled = stalled + len(piece) if self._n_tags == before else 0
            if stalled > LONGEST_TAG:
                raise OverLimitError("file", "Unpacked, this workbook has megabytes in one cell or tag.")
            self._hold()

        return feed

    def _hold(self) -> None:
        self._room.check_shape(0, self._n_columns)
        n_cells = max(self._n_rows * self._n_columns, self._n_strings, len(self._lengths))
        self._room.hold_cells(self._text_bytes, n_cells, self._n_rows)

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("a workbook declares no entities")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._n_tags += 1
        self._depth += 1
        if self._depth > DEEPEST:
            raise ValueError("no workbook is nested so deeply")
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._column += 1
            self._is_shared = attributes.get("t") == "s"
            if "r" in attributes:
                self._move_to(attributes["r"])
        elif tag in ("v", "is", "f"):  # a cell with only a style takes no room
            if self._row > self._n_rows or self._column > self._n_columns:
                self._n_rows, self._n_columns = (
                    max(self._n_rows, self._row),
                    max(self._n_columns, self._column),
                )
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "si":
            self._lengths.append(0)
            self._is_in_string = True
        elif tag == "sst":  # Calamine reserves what this declares
            self._n_strings = max(self._n_strings, int(attributes.get("uniqueCount") or 0))
        elif tag == "sheet":
            link = [value for key, value in attributes.items() if key.endswith(":id")]
            self.sheets.setdefault(attributes["name"], link[0])
            if attributes.get("state", "visible") != "visible":
                self.hidden.add(attributes["name"])
        elif tag == "Relationship":
            self.targets.setdefault(attributes["Id"], attributes["Target"])

    def _move_to(self, reference: str) -> None:
        if not (found := _REFERENCE.fullmatch(reference)):
            raise ValueError("not a cell's reference")
        if (letters := found[1]) not in self._columns:
            self._columns[letters] = sum((ord(each) & 31) * 26**n for n, each in enumerate(reversed(letters)))
        self._row, self._column = int(found[2]), self._columns[letters]

    def _text(self, text: str) -> None:
        if self._is_in_string:
            self._lengths[-1] += len(text.encode())
        elif self._is_shared:
            self._index += text

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._is_in_string &= not tag.endswith("si")
        if self._is_shared and self._lengths and tag.rpartition(":")[2] == "v":
            if not (self._index.isascii() and (self._index or "0").isdigit()):
                raise ValueError("not the number of a string")
            self._text_bytes += self._lengths[int(self._index or 0)]
        self._index = ""
