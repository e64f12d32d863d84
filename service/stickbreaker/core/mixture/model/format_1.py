"""Opening a model of format 1, which holds Gaussians on standardised numbers and nothing else.

It is the base64 of these, all little-endian:

    "SBDPGMM1"
    5 unsigned 32-bit integers: blocks, width, draws, terms, tail levels
    doubles: each column's centre, each column's spread, and then those of `envelope.term_doubles`
    the CRC-32 of all the above
"""

import struct
from dataclasses import replace

from scipy.special import xlogy

from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.scales import Scale
from stickbreaker.core.mixture.columns.table import Heading
from stickbreaker.core.mixture.model.envelope import read_terms, require, split_doubles, term_lengths, unseal
from stickbreaker.core.mixture.model.fitted import UNDIVIDED, Model

MAGIC, HEADER = b"SBDPGMM1", struct.Struct("<8s5I")


def decode(text: str) -> Model:
    body = unseal(text, MAGIC, HEADER)
    _, blocks, width, *counts = HEADER.unpack_from(body)
    columns = blocks * width
    lengths = [columns, columns, *term_lengths(blocks, width, *counts)]
    centres, spreads, *doubles = split_doubles(body[HEADER.size :], lengths)
    require(columns > 0 and (spreads > 0).all(), "it holds a number out of range")
    terms, tails = read_terms(doubles, blocks, width)
    scales = tuple(map(Scale, range(columns), centres.tolist(), spreads.tolist()))
    coding = Coding(tuple(Heading(f"x{number}") for number in range(1, columns + 1)), scales)
    in_callers_units = replace(tails, levels=tails.levels - xlogy(1, spreads).sum())
    return Model(coding, terms, UNDIVIDED, in_callers_units)
