"""A model as text. Every later release must still read this format, so a change here needs a new one.

It is the base64 of these, all little-endian:

    "SBDPMIX2"
    7 unsigned 32-bit integers: blocks, width, draws, terms, tail levels, divisions, bytes of the coding
    the coding, as JSON: see `_written` and `_extras`
    doubles: those of `envelope.term_doubles`, the terms' log shares, the fields of the divisions, and each
        margin's points, matched points and values
    the CRC-32 of all the above
"""

import math
import struct
from typing import Any, get_args

import numpy as np
import orjson

from stickbreaker.core.arrays import Floats
from stickbreaker.core.errors import InputError
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.columns.factors import Factor
from stickbreaker.core.mixture.columns.grids import Grid
from stickbreaker.core.mixture.columns.scales import LARGEST, Scale
from stickbreaker.core.mixture.columns.table import ColumnType, Heading
from stickbreaker.core.mixture.columns.warps import Warp
from stickbreaker.core.mixture.model import envelope
from stickbreaker.core.mixture.model.envelope import require
from stickbreaker.core.mixture.model.fitted import UNDIVIDED, Divisions, Model, Refinements
from stickbreaker.core.mixture.model.margins import Margin
from stickbreaker.core.mixture.model.refinements import MOST_EFFECTS

MAGIC, HEADER = b"SBDPMIX2", struct.Struct("<8s7I")
MOST_SPIKES, MOST_DIVISIONS = 20, 250
MOST_CHARACTERS = 7 * 2**20 - 100  # with 1 MiB of names, a model is then at most 8 MiB
SMALLEST = 1e-300  # of a spread or a knee, whose inverse must be a double


def encode(model: Model) -> str:
    terms, coding = model.terms, orjson.dumps(_written(model.coding) | _extras(model))
    n_terms, blocks, width = terms.means.shape
    counts = len(terms.dfs), n_terms, len(model.tails.levels), len(model.divisions.sources), len(coding)
    doubles = [*envelope.term_doubles(terms, model.tails), terms.log_shares, *model.divisions]
    doubles += [part for each in model.margins for part in each[:3]]
    numbers = b"".join(part.astype("<f8").tobytes() for part in doubles)
    text = envelope.seal(HEADER.pack(MAGIC, blocks, width, *counts) + coding + numbers)
    if len(text) > MOST_CHARACTERS:
        raise _too_large(model, len(text) - MOST_CHARACTERS)
    return text


def _extras(model: Model) -> dict[str, Any]:
    """If the model has them: each margin's number of knots, grid and limits; and the refinements' fields."""
    extras = {
        "margins": [[len(each.points), *each.grid, each.lowest, each.highest] for each in model.margins],
        "refinements": [part.tolist() for part in model.refinements or ()],
    }
    return {name: each for name, each in extras.items() if each}


def _too_large(model: Model, excess: int) -> InputError:
    """Draws are thinned to fit, so the fault is with the divisions, or with levels and their names."""
    fault = "The model would pass 8 MiB, and could not be opened again."
    if excess < 4 / 3 * sum(part.nbytes for part in model.divisions):
        return InputError("n_clusters", f"{fault} Ask for fewer clusters.")
    per_level = 8 * len(model.terms.weights)
    largest = max(
        model.headings, key=lambda each: len(orjson.dumps(each.levels)) + per_level * len(each.levels)
    )
    advice = f"Column `{largest.name}` takes the most room. Give it fewer or shorter levels, or leave it out."
    return InputError("columns", f"{fault} {advice}")


def decode(text: str) -> Model:
    body = envelope.unseal(text, MAGIC, HEADER)
    _, blocks, width, n_draws, n_terms, n_heights, n_divisions, n_bytes = HEADER.unpack_from(body)
    try:
        written = orjson.loads(body[HEADER.size : HEADER.size + n_bytes])
        coding, outlines = _read(written), [_outline(*each) for each in written.get("margins", ())]
        refinements = (
            _refinements(coding, blocks, *written["refinements"]) if "refinements" in written else None
        )
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise envelope.damaged("its columns cannot be read") from error
    n_scales, n_levels = len(coding.scales), int(coding.starts[-1])
    require(n_scales == blocks * width and n_levels <= np.iinfo(np.int16).max, "its sizes do not add up")
    require(n_divisions <= MOST_DIVISIONS and len(outlines) in (0, n_scales), "its sizes do not add up")
    lengths = envelope.term_lengths(blocks, width, n_draws, n_terms, n_heights)
    lengths += [n_terms * n_levels, *(n_divisions * each for each in (1, 1, n_scales, n_levels, 1))]
    lengths += [n_knots for n_knots, *_ in outlines for _ in range(3)]
    doubles = envelope.split_doubles(body[HEADER.size + n_bytes :], lengths)
    terms, tails = envelope.read_terms(doubles[:8], blocks, width)
    log_shares = doubles[8].reshape(n_terms, n_levels)
    require(((log_shares >= -1000) & (log_shares <= 0)).all(), "it holds a number out of range")
    knots = iter(map(_rising, doubles[14:]))
    margins = tuple(Margin(next(knots), next(knots), next(knots), *outline[1:]) for outline in outlines)
    terms = terms._replace(log_shares=log_shares)
    model = Model(coding, terms, _divisions(doubles[9:14], n_terms), tails, margins, refinements)
    require((model.divisions.sources < model.n_clusters).all(), "a cluster's number is out of range")
    return model


def _divisions(doubles: list[Floats], n_terms: int) -> Divisions:
    sources, targets, slopes, effects, offsets = doubles
    if not (count := len(sources)):
        return UNDIVIDED
    require(
        np.isin([sources, targets], np.arange(n_terms + count)).all(), "a cluster's number is out of range"
    )
    is_proper = (sources != targets).all() and all((np.abs(each) <= 1e150).all() for each in doubles)
    require(is_proper, "it holds a number out of range")
    numbers = sources.astype(np.int64), targets.astype(np.int64)
    return Divisions(*numbers, slopes.reshape(count, -1), effects.reshape(count, -1), offsets)


def _outline(n_knots: Any, *fields: Any) -> tuple[int, Grid, float, float]:
    origin, step, denominator, lowest, highest = map(_number, fields)
    _hold(
        type(n_knots) is int
        and n_knots >= 2
        and step % 1 == 0 <= step
        and denominator >= 1
        and lowest <= highest
    )
    return n_knots, Grid(origin, step, denominator), lowest, highest


def _refinements(coding: Coding, blocks: int, factors: Any, *fields: Any) -> Refinements:
    scores, slopes, spreads = (np.array(each, np.float64) for each in fields)
    _hold(
        blocks == 1
        and factors == sorted({*factors} & {*range(len(coding.factors))})
        and len(factors) <= MOST_EFFECTS
    )
    _hold(scores.shape == (coding.starts[-1],) and spreads.shape == (len(coding.scales),))
    _hold(all((np.abs(each) <= 1e6).all() for each in (scores, slopes, spreads)) and spreads.min() >= 1e-3)
    return Refinements(
        np.array(factors, np.int64), scores, slopes.reshape(len(factors), len(spreads)), spreads
    )


def _rising(knots: Floats) -> Floats:
    require(
        (np.abs(knots) <= 10 * LARGEST).all() and (np.diff(knots) >= 0).all(),
        "it holds a number out of range",
    )
    return knots


def _written(coding: Coding) -> dict[str, Any]:
    """Names are left out, since the model has them beside its content. A bound of null is none."""
    return {
        "columns": [[each.type, each.levels, each.is_declared] for each in coding.headings],
        "scales": [
            [
                each.column,
                each.centre,
                each.spread,
                *each.warp,
                each.step,
                each.anchor,
                each.spikes,
                each.stretches,
                each.lowest,
                each.highest,
            ]
            for each in coding.scales
        ],
        "coarse": coding.n_coarse,
        "factors": [[each.columns, each.values, each.n_others] for each in coding.factors],
        "constants": coding.constants,
    }


def _read(written: Any) -> Coding:
    """Raises ValueError or the like on anything that `_written` could not have given."""
    headings = tuple(_heading(number, *each) for number, each in enumerate(written["columns"], 1))
    scales = tuple(_scale(*each) for each in written["scales"])
    factors = tuple(_factor(*each) for each in written["factors"])
    constants = tuple((column, _number(value)) for column, value in written["constants"])
    coded = [each.column for each in scales] + [column for each in factors for column in each.columns]
    coded += [column for column, _ in constants]
    _hold(len(headings) > 0 and sorted(coded) == list(range(len(headings))) and {*map(type, coded)} == {int})
    _hold(type(written["coarse"]) is int and 0 <= written["coarse"] <= len(scales))
    _hold(all(headings[each.column].type != "category" for each in scales))
    values = [(each.columns[0], each.values) for each in factors if len(each.columns) == 1]
    values += [(column, (0.0, 1.0)) for each in factors if len(each.columns) > 1 for column in each.columns]
    for column, own in (*values, *((column, (value,)) for column, value in constants)):
        n_levels = len(headings[column].levels)
        _hold(headings[column].type != "category" or all(each % 1 == 0 <= each < n_levels for each in own))
    return Coding(headings, scales, written["coarse"], factors, constants)


def _heading(number: int, kind: ColumnType, levels: Any, is_declared: Any) -> Heading:
    _hold(kind in get_args(ColumnType) and all(isinstance(level, str | int | float) for level in levels))
    return Heading(f"x{number}", kind, tuple(levels) if kind == "category" else (), bool(is_declared))


def _scale(column: int, *fields: Any) -> Scale:
    centre, spread, origin, knee, step, anchor = map(_number, fields[:6])
    spikes, stretches = (tuple(map(_number, each)) for each in fields[6:8])
    low, high = fields[8:]
    lowest, highest = -math.inf if low is None else _number(low), math.inf if high is None else _number(high)
    _hold(spread >= SMALLEST and (knee == 0 or knee >= SMALLEST) and step >= 0 and lowest < highest)
    _hold(len(spikes) == len(stretches) <= MOST_SPIKES and all(0 < each <= 100 for each in stretches))
    return Scale(column, centre, spread, Warp(origin, knee), step, anchor, spikes, stretches, lowest, highest)


def _factor(columns: Any, values: Any, n_others: Any) -> Factor:
    factor = Factor(tuple(columns), tuple(map(_number, values)), int(_number(n_others)))
    _hold(
        min(len(columns), len(values), factor.n_others) > 0
        and list(factor.values) == sorted(set(factor.values))
    )
    return factor


def _number(value: Any) -> float:
    _hold(abs(value) <= 10 * LARGEST)
    return float(value)


def _hold(condition: bool) -> None:
    if not condition:
        raise ValueError
