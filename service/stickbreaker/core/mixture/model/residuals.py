"""Fitting the refinements, by regression on the rows' residuals within their components."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stickbreaker.core import portable, work
from stickbreaker.core.arrays import FlagRows, Floats, Ints, Matrix
from stickbreaker.core.mixture.model.fitted import NEW, Model, Refinements
from stickbreaker.core.mixture.model.refinements import MOST_EFFECTS
from stickbreaker.core.mixture.queries.asking import Asked
from stickbreaker.core.mixture.queries.imputation import completions
from stickbreaker.core.streams import stream
from stickbreaker.core.work import Operation

MOST_ROWS, MOST_CELLS, FEWEST_ROWS = 20_000, 400_000, 30
ROUNDS, POWER_STEPS = 3, 8
TIGHT, TIGHTEST = 0.5, 0.04  # variances of a residual: one over the first is left at 1


class _Residuals(NamedTuple):
    values: Matrix  # e, and 0 where the cell is missing
    is_seen: FlagRows
    terms: Ints  # each row's


class _Effect(NamedTuple):
    gain: float  # in chi-square, over what chance would give
    scores: Floats
    slopes: Floats
    fitted: Matrix


def fit_refinements(model: Model, cells: Matrix, rows: Ints) -> Refinements | None:
    """From these rows, which are in random order.

    Missing numbers are drawn without the refinements at first, so a second pass draws them with those.
    """
    _, blocks, width = model.terms.means.shape
    if blocks != 1 or len(rows) < FEWEST_ROWS:
        return None
    most = MOST_ROWS if model.coding.factors else MOST_ROWS // 10  # a spread needs fewer than a small effect
    cells = cells[rows[: max(FEWEST_ROWS, min(most, MOST_CELLS // (width + model.n_columns)))]]
    is_incomplete = np.isnan(cells[:, [scale.column for scale in model.coding.scales]]).mean() > 0.02
    for _ in range(2 if is_incomplete else 1):
        model = replace(model, refinements=_fitted(Asked.of(model), cells))
    return model.refinements


def _fitted(asked: Asked, cells: Matrix) -> Refinements | None:
    coding, coded = asked.coding, asked.coding.encode(cells)
    picks, points = completions(asked, cells)
    points[:, : coding.n_coarse] += coded.widths * (stream(0).random(coded.widths.shape) - 0.5)
    values, is_seen = (
        np.empty(points.shape),
        ~np.isnan(coded.points) & (asked.terms.clusters[picks, None] != NEW),
    )
    for term in np.unique(picks):
        work.count(Operation.ARITHMETIC, (rows := picks == term).sum() * points.shape[1] ** 2)
        values[rows] = np.einsum(
            "ij,rj->ri", asked.terms.whiteners[term, 0], points[rows] - asked.terms.means[term, 0]
        )
    values = np.where(is_seen, values.clip(-5, 5), 0)
    counts = is_seen.sum(axis=0)
    variances = np.square(values).sum(axis=0) / np.maximum(counts, 1)
    spreads = np.sqrt(
        np.where((variances < TIGHT) & (counts >= FEWEST_ROWS), variances.clip(min=TIGHTEST), 1)
    )
    residuals, effects = _Residuals(values / spreads, is_seen, picks), dict[int, _Effect]()

    candidates = list(range(len(coding.factors)))
    for _ in range(ROUNDS):  # backfitting
        for factor in candidates:
            work.count(Operation.ARITHMETIC, 10 * values.size)
            start, stop = coding.starts[factor : factor + 2]
            residuals.values[:] += effects.pop(factor).fitted if factor in effects else 0
            shares = portable.exp(asked.terms.log_shares[:, start:stop])
            if effect := _effect(residuals, coded.codes[:, factor] - start, shares):
                effects[factor] = effect
                residuals.values[:] -= effect.fitted
            if len(effects) > MOST_EFFECTS:
                residuals.values[:] += effects.pop(min(effects, key=lambda each: effects[each].gain)).fitted
        candidates = sorted(effects)
    if not effects and (spreads == 1).all():
        return None
    scores = np.zeros(coding.starts[-1])
    for factor in candidates:
        scores[coding.starts[factor] : coding.starts[factor + 1]] = effects[factor].scores
    slopes = np.reshape([effects[factor].slopes for factor in candidates], (len(candidates), len(spreads)))
    return Refinements(np.array(candidates, np.int64), scores, slopes, spreads)


def _effect(residuals: _Residuals, levels: Ints, shares: Matrix) -> _Effect | None:
    """The leading canonical direction of one factor, if it is beyond chance. A missing level is negative.

    Levels count by how far they are from their component's shares. Scores and slopes are shrunk after James
    and Stein.
    """
    rows, (n_terms, n_levels) = np.flatnonzero(levels >= 0), shares.shape
    values, own, terms = residuals.values[rows], levels[rows], residuals.terms[rows]
    by_level, by_term = (
        np.column_stack([np.bincount(keys, each, length) for each in values.T])
        for keys, length in ((own, n_levels), (terms, n_terms))
    )
    sums = by_level - np.einsum("tl,tj->lj", shares, by_term)
    information = (np.bincount(terms, minlength=n_terms)[:, None] * shares * (1 - shares)).sum(axis=0) + 1
    direction = np.ones(values.shape[1])
    for _ in range(POWER_STEPS):
        scores = (sums * direction).sum(axis=1) / information
        direction = (sums * scores[:, None]).sum(axis=0)
        direction /= math.sqrt(np.square(direction).sum()) + 1e-300

    deviations = np.zeros(len(levels))
    deviations[rows] = scores[own] - (shares * scores).sum(axis=1)[terms]
    if not (unit := math.sqrt(np.square(deviations).mean())) > 1e-9:
        return None
    weighted = deviations[:, None] / unit * residuals.is_seen
    products = weighted * residuals.values
    totals, squares = products.sum(axis=0), np.square(weighted).sum(axis=0) + 1e-9
    chis = np.square(totals) / np.maximum(np.square(products).sum(axis=0), squares / 4)
    freedom = max(int((np.bincount(own) > 1).sum()) - 1, 1)
    by_chance = (math.sqrt(freedom) + math.sqrt(len(chis)) - 1) ** 2
    if (gain := float(chis.sum() - by_chance - 2 * math.sqrt(2 * by_chance))) <= 0:
        return None
    slopes = totals / squares * (1 - 1 / np.maximum(chis, 1)) * (1 - (freedom - 1) / chis.sum())
    return _Effect(gain, scores / unit, slopes, weighted * slopes)
