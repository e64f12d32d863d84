"""The limits on what a file may become.

A packed file may hold no more than a plain CSV file could: `max_body_bytes`, at a byte for each cell and for
each byte of text.
"""

from dataclasses import dataclass

from stickbreaker.core import work
from stickbreaker.core.errors import OverLimitError
from stickbreaker.limits import Limits

MOST_COLUMNS = 4096  # unless `max_columns` is more
WIDEST_CELL = 16  # bytes, in a binary format; any more is text
XML_BYTES_PER_BYTE = 4


@dataclass(frozen=True)
class Room:
    """Each method refuses a size that is too large, and is called before that much is held."""

    limits: Limits

    @property
    def most_columns(self) -> int:
        return max(MOST_COLUMNS, self.limits.max_columns)

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        if n_rows > (most := self.limits.max_observations):
            raise OverLimitError(
                "file", f"This is over the limit `max_observations`. Use at most {most:,} rows."
            )
        if n_columns > self.most_columns:
            raise OverLimitError("file", f"There are too many columns. Keep at most {self.most_columns:,}.")

    def hold_text(self, n_bytes: int, n_cells: int = 0, n_rows: int = 0) -> None:
        """Text whose separators are among its bytes."""
        self._check_bytes(n_bytes)
        work.require_table(n_bytes, n_cells, n_rows)

    def hold_cells(self, text_bytes: int, n_cells: int, n_rows: int) -> None:
        self.hold_text(text_bytes + n_cells, n_cells, n_rows)

    def hold_binary(self, n_bytes: int, n_cells: int, n_rows: int) -> None:
        """Unpacked pages or buffers, whose share of text is not known yet."""
        self.hold_cells(max(0, n_bytes - WIDEST_CELL * n_cells), n_cells, n_rows)

    def hold_xml(self, n_bytes: int) -> None:
        self._check_bytes(n_bytes // XML_BYTES_PER_BYTE)
        work.require_table(n_bytes, 0, 0)

    def _check_bytes(self, n_bytes: int) -> None:
        work.check()
        if n_bytes > (most := self.limits.max_body_bytes):
            raise OverLimitError(
                "file",
                f"Unpacked, this file is over the limit `max_body_bytes`: it holds more than {most:,} bytes "
                "of CSV would. Send fewer rows or columns.",
            )
