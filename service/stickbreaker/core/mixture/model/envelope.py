"""What the formats of a model share: base64 text that ends in a checksum, and the checks on its terms.

Text passes through every JSON library and generated client unchanged, which numbers do not.
The checksum catches accidents. Anyone can forge it, so every value is checked too.
"""

import base64
import struct
import zlib

import numpy as np

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.scales import LARGEST
from stickbreaker.core.mixture.model.fitted import MAX_WIDTH, NEW, SHARED, Tails, Terms

CHECKSUM = struct.Struct("<I")


def seal(body: bytes) -> str:
    return base64.b64encode(body + CHECKSUM.pack(zlib.crc32(body))).decode()


def unseal(text: str, magic: bytes, header: struct.Struct) -> bytes:
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        raw = b""
    body = raw[: -CHECKSUM.size]
    require(len(body) >= header.size and body.startswith(magic), "it does not begin as a model does")
    require(raw.endswith(CHECKSUM.pack(zlib.crc32(body))), "its checksum is wrong")
    return body


def split_doubles(data: bytes, lengths: list[int]) -> list[Floats]:
    require(len(data) == 8 * sum(lengths), "its sizes do not add up")
    numbers = np.frombuffer(data, "<f8").astype(np.float64)
    require(np.isfinite(numbers).all(), "it holds a number that is not finite")
    return np.split(numbers, np.cumsum(lengths)[:-1])


def term_lengths(blocks: int, width: int, n_draws: int, n_terms: int, n_heights: int) -> list[int]:
    """Of the doubles that `term_doubles` gives."""
    is_possible = min(width, n_draws, n_terms, n_heights) > 0 and 1 in (blocks, width) and width <= MAX_WIDTH
    require(is_possible, "its sizes do not add up")
    by_term = [1, 1, blocks * width, blocks * width * (width + 1) // 2]
    return [*(n_terms * length for length in by_term), n_draws, n_draws, n_heights, n_heights]


def term_doubles(terms: Terms, tails: Tails) -> list[Floats]:
    """All but the shares of levels, with whiteners as lower triangles, row by row."""
    triangles = terms.whiteners[:, :, *np.tril_indices(terms.means.shape[2])]
    by_term = [terms.clusters.astype(np.float64), terms.weights, terms.means, triangles]
    return [*by_term, terms.mean_precisions, terms.dfs, tails.levels, tails.probabilities]


def read_terms(doubles: list[Floats], blocks: int, width: int) -> tuple[Terms, Tails]:
    """With no factors as yet."""
    clusters, weights, means, triangles, mean_precisions, dfs, levels, probabilities = doubles
    n_terms, ends = len(clusters), np.flatnonzero(clusters == NEW)
    require(np.isin(clusters, np.arange(SHARED, n_terms + 250)).all(), "a cluster's number is out of range")
    require(len(ends) == len(dfs) and clusters[-1] == NEW and clusters.max() >= 0, "its draws are incomplete")
    whiteners = np.zeros((n_terms, blocks, width, width))
    whiteners[:, :, *np.tril_indices(width)] = triangles.reshape(n_terms, blocks, width * (width + 1) // 2)
    in_range = (
        (weights > 0) & (weights <= 1),
        np.abs(means) <= 2 * LARGEST,
        np.abs(whiteners) <= 1e40,
        np.diagonal(whiteners, axis1=2, axis2=3) >= 1e-40,
        (mean_precisions >= 1e-100) & (mean_precisions <= 1e100),
        (dfs > width - 1) & (dfs <= 1e100),
        (probabilities >= 0) & (probabilities <= 1),
        np.abs(levels) <= 1e300,
        levels[1:] >= levels[:-1],
    )
    require(all(check.all() for check in in_range), "it holds a number out of range")
    require(np.allclose(np.cumsum(weights)[ends], 1 + np.arange(len(ends))), "its weights do not sum to 1")
    means, no_levels = means.reshape(n_terms, blocks, width), np.zeros((n_terms, 1))
    terms = Terms(clusters.astype(np.int64), weights, means, whiteners, no_levels, mean_precisions, dfs)
    return terms, Tails(levels, probabilities)


def require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise damaged(otherwise)


def damaged(reason: str) -> InputError:
    return InputError(
        "", f"This model is damaged or not from this service: {reason}. Send it as /mixture/fit gave it."
    )
