"""A model as text. Every later release must still read format 1, so a change here needs a new format.

Format 1 is the base64 of these, all little-endian:

    "SBDPGMM1"
    5 unsigned 32-bit integers: blocks, width, draws, terms, tail levels
    doubles, in the order of `_lengths`; whiteners as lower triangles, row by row
    the CRC-32 of all the above

Text passes through every JSON library and generated client unchanged, which numbers do not.
The checksum catches accidents. Anyone can forge it, so every value is checked too.
"""

import base64
import struct
import zlib

import numpy as np

from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.preparation import LARGEST, Units
from stickbreaker.core.mixture.model.fitted import NEW, Model, Tails, Terms

FORMAT = 1
MAGIC = b"SBDPGMM1"
HEADER, CHECKSUM = struct.Struct("<8s5I"), struct.Struct("<I")
MAX_WIDTH = 64


def encode(model: Model) -> str:
    terms = model.terms
    n_terms, blocks, width = terms.means.shape
    rows, columns = np.tril_indices(width)
    parts = (
        *(model.units.centre, model.units.spread),
        *(terms.clusters, terms.weights, terms.means, terms.whiteners[:, :, rows, columns]),
        *(terms.mean_precisions, terms.dfs, model.tails.levels, model.tails.probabilities),
    )
    header = HEADER.pack(MAGIC, blocks, width, len(terms.dfs), n_terms, len(model.tails.levels))
    body = header + b"".join(part.astype("<f8").tobytes() for part in parts)
    return base64.b64encode(body + CHECKSUM.pack(zlib.crc32(body))).decode()


def decode(text: str) -> Model:
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        raw = b""
    body = raw[: -CHECKSUM.size]
    _require(len(body) >= HEADER.size and body.startswith(MAGIC), "it does not begin as a model does")
    _require(raw.endswith(CHECKSUM.pack(zlib.crc32(body))), "its checksum is wrong")
    _, blocks, width, n_draws, n_terms, n_levels = HEADER.unpack_from(body)
    lengths = _lengths(blocks, width, n_draws, n_terms, n_levels)
    possible = min(lengths) > 0 and min(blocks, width) == 1 and width <= MAX_WIDTH
    _require(possible and len(body) == HEADER.size + 8 * sum(lengths), "its sizes do not add up")

    numbers = np.frombuffer(body, "<f8", offset=HEADER.size).astype(np.float64)
    _require(np.isfinite(numbers).all(), "it holds a number that is not finite")
    centre, spread, clusters, weights, means, triangles, mean_precisions, dfs, levels, probabilities = (
        np.split(numbers, np.cumsum(lengths)[:-1])
    )
    _require(np.isin(clusters, np.arange(NEW, n_terms)).all(), "a cluster's number is out of range")
    whiteners = np.zeros((n_terms, blocks, width, width))
    rows, columns = np.tril_indices(width)
    whiteners[:, :, rows, columns] = triangles.reshape(n_terms, blocks, -1)
    terms = Terms(
        clusters.astype(np.int64), weights, means.reshape(-1, blocks, width), whiteners, mean_precisions, dfs
    )
    model = Model(Units(centre, spread), terms, Tails(levels, probabilities))
    _check(model)
    return model


def _lengths(blocks: int, width: int, n_draws: int, n_terms: int, n_levels: int) -> list[int]:
    columns = blocks * width
    by_term = [1, 1, columns, columns * (width + 1) // 2]
    return [columns, columns, *(n_terms * length for length in by_term), n_draws, n_draws, n_levels, n_levels]


def _check(model: Model) -> None:
    terms, tails = model.terms, model.tails
    ends = np.flatnonzero(terms.clusters == NEW)
    whole = len(ends) == len(terms.dfs) and terms.clusters[-1] == NEW and model.n_clusters > 0
    _require(whole, "its draws are incomplete")
    diagonals = np.diagonal(terms.whiteners, axis1=2, axis2=3)
    in_range = (
        model.units.spread > 0,
        (terms.weights > 0) & (terms.weights <= 1),
        np.abs(terms.means) <= 2 * LARGEST,
        np.abs(terms.whiteners) <= 1e40,
        diagonals >= 1e-40,
        (terms.mean_precisions >= 1e-100) & (terms.mean_precisions <= 1e100),
        (terms.dfs > terms.means.shape[2] - 1) & (terms.dfs <= 1e100),
        (tails.probabilities >= 0) & (tails.probabilities <= 1),
        (np.abs(tails.levels) <= 1e300),
        tails.levels[1:] >= tails.levels[:-1],
    )
    _require(all(check.all() for check in in_range), "it holds a number out of range")
    _require(
        np.allclose(np.cumsum(terms.weights)[ends], 1 + np.arange(len(ends))), "its weights do not sum to 1"
    )


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        advice = (
            f"This model is damaged or not from this service: {otherwise}. Send it as /mixture/fit gave it."
        )
        raise InputError("", advice)
