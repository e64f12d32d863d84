"""A block of draws as JSON objects, one after another."""

from collections.abc import Iterator

import numpy as np

from stickbreaker.core.arrays import Flags, Ints
from stickbreaker.core.compiled import kernel
from stickbreaker.core.draws import Block, Lists
from stickbreaker.formats.json_out import PIECE_NUMBERS, dumps, pieces
from stickbreaker.formats.text import Text

SHORT_DRAW = 64  # with fewer items than this, a Python call for each draw would cost more than encoding it
COMMA, QUOTE, BACKSLASH, OPEN, CLOSE = b',"\\[]'


def encode(block: Block, separator: bytes) -> Iterator[bytes]:
    """The draws, with `separator` between them."""
    n_draws = len(next(iter(block.values())))
    n_items = sum(len(column.values if isinstance(column, Lists) else column) for column in block.values())
    if n_draws > 16 and n_items < SHORT_DRAW * n_draws:
        yield _encode_by_column(block, n_draws, separator)
        return
    for number in range(n_draws):
        if number:
            yield separator
        draw = {name: column[number] for name, column in block.items()}
        if n_items > PIECE_NUMBERS * n_draws or (n_draws == 1 and n_items > 100):
            yield from pieces(draw)
        else:
            yield dumps(draw)


def _encode_by_column(block: Block, n_draws: int, separator: bytes) -> bytes:
    """Encode each column with one call, then deal its items out to the draws."""
    keys = [b"%s%s:" % (b"," if index else b"{", dumps(name)) for index, name in enumerate(block)]
    columns = [column.values if isinstance(column, Lists) else column for column in block.values()]
    lengths = [
        np.diff(column.offsets) if isinstance(column, Lists) else np.ones(n_draws, np.int64)
        for column in block.values()
    ]
    parts = [*keys, b"}" + separator, *map(dumps, columns)]
    dealt = _deal(
        np.frombuffer(b"".join(parts), np.uint8),
        np.cumsum([0, *map(len, parts)]),
        np.column_stack(lengths).ravel(),
        np.array([isinstance(column, Lists) for column in block.values()]),
    )
    return dealt[: -len(separator)].tobytes()


@kernel
def _deal(text: Text, starts: Ints, lengths: Ints, is_list: Flags) -> Text:
    """`text` has a key for each column, an ending, and each column's JSON array; part i is at starts[i].

    `lengths` says how many items, at least one, each draw takes from each column in turn.
    """
    n_columns = len(is_list)
    n_draws = len(lengths) // n_columns
    out = np.empty(len(text) + n_draws * (starts[n_columns + 1] + 2 * n_columns), np.uint8)
    cursors = starts[n_columns + 1 : -1].copy()
    end = np.uint64(0)
    one = np.uint64(1)
    for draw in range(n_draws):
        for column in range(n_columns + 1):
            for byte in text[starts[column] : starts[column + 1]]:
                out[end] = byte
                end += one
            if column == n_columns:
                break
            out[end] = OPEN
            end += np.uint64(is_list[column])
            cursor = np.uint64(cursors[column])
            items_left, depth, in_string, escaped = lengths[draw * n_columns + column], 0, False, False
            while items_left:
                cursor += one
                out[end] = byte = text[cursor]
                end += one
                if in_string:
                    in_string = escaped or byte != QUOTE
                    escaped = byte == BACKSLASH and not escaped
                elif COMMA < byte < OPEN:  # digits, signs and points: by far the most
                    continue
                elif depth == 0 and byte in (COMMA, CLOSE):
                    items_left -= 1
                else:
                    in_string = byte == QUOTE
                    depth += (byte == OPEN) - (byte == CLOSE)
            cursors[column] = cursor
            out[end - one] = CLOSE  # in place of the delimiter that ended the last item
            end -= np.uint64(not is_list[column])
    return out[:end]
