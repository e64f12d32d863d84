"""Compiled loops over bytes, for the few places where orjson or `bytes` would be the slowest step."""

from typing import Annotated

import numba
import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Ints, Labels
from stickbreaker.core.compiled import kernel

Text = Annotated[NDArray[np.uint8], numba.types.Array(numba.uint8, 1, "C", readonly=True)]

STRIDE = 16  # bytes that are copied at once
SMALL_LABELS = 1000
# The digits of each small label and a comma, in the low bytes of a word, with their count in the top one.
_SPELLED = np.array(
    [int.from_bytes(text := b"%d," % label, "little") | len(text) << 56 for label in range(SMALL_LABELS)]
)


def count_each(text: bytes, characters: bytes) -> list[int]:
    if len(text) < 10_000:
        return [text.count(character) for character in characters]
    counts: list[int] = _count_each(
        np.frombuffer(text, np.uint8), np.frombuffer(characters, np.uint8)
    ).tolist()
    return counts


@kernel
def _count_each(text: Text, characters: Text) -> Ints:
    counts = np.zeros(len(characters), np.int64)
    for start in range(0, len(text), 2**14):  # a piece that stays in the cache
        piece = text[start : start + 2**14]
        for which in range(len(characters)):
            count, character = np.uint16(0), characters[which]
            for index in range(len(piece)):
                count = np.uint16(count + (piece[index] == character))
            counts[which] += count
    return counts


@kernel
def spell_labels(labels: Labels) -> Text:
    """The labels with commas between them; nothing if any is not small. Four times as fast as orjson."""
    out, end = np.empty(4 * len(labels), np.uint8), np.uint64(0)
    for label in labels:
        if not 0 <= label < SMALL_LABELS:
            return out[:0]
        word = _SPELLED[np.uint32(label)]
        for byte in range(4):  # always four, since a branch on the length would be mispredicted
            out[end + np.uint64(byte)] = word >> 8 * byte
        end += np.uint64(word >> 56)
    return out[: max(0, int(end) - 1)]


@kernel
def spell_words(words: Text, starts: Ints, places: Floats, ends: Labels) -> Text:
    """The word at each place, end to end. `ends` gets where each stops, after a 0.

    Word i is `words[starts[i] : starts[i + 1]]`, and `STRIDE` spare bytes follow the last. Whole strides are
    copied, since a branch on the length would be mispredicted.
    """
    ends[0] = size = 0
    for row in range(len(places)):
        place = np.uint32(places[row])
        size += starts[place + np.uint32(1)] - starts[place]
        ends[row + 1] = size
    out = np.empty(size + STRIDE, np.uint8)
    for row in range(len(places)):
        source, target = np.uint64(starts[np.uint32(places[row])]), np.uint64(ends[row])
        while target < np.uint64(ends[row + 1]):
            for byte in range(STRIDE):
                out[target + np.uint64(byte)] = words[source + np.uint64(byte)]
            source += np.uint64(STRIDE)
            target += np.uint64(STRIDE)
    return out[:size]
