"""Rows from a fitted mixture's posterior predictive, with any cells that are given."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stickbreaker.core import work
from stickbreaker.core.arrays import Ints, Matrix
from stickbreaker.core.choice import choose, ladder_of
from stickbreaker.core.draws import Block, DrawSize
from stickbreaker.core.mixture.columns.coding import Coded, Coding
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.model.fitted import NEW, SHARED, Model, Terms
from stickbreaker.core.mixture.queries.asking import Asked
from stickbreaker.core.mixture.queries.conditional import Conditional, Known, law_given, nothing_known
from stickbreaker.core.mixture.queries.densities import divide, evaluate, row_effort
from stickbreaker.core.mixture.queries.drawing import Recipes, draw_rows
from stickbreaker.core.mixture.queries.possible import check_possible
from stickbreaker.core.mixture.sampler.state import Codes
from stickbreaker.core.streams import stream
from stickbreaker.core.values import Values

LOOSE = 0.7  # of a spread: about half of the variance
LABELLING_DRAWS = 4  # for a row whose term lies across several clusters


class Simulator:
    """A row's label is the cluster that it was drawn from. `given` is one row, with NaN where free."""

    def __init__(self, model: Model, given: Table | None = None) -> None:
        self.model, self.asked = model, Asked.of(model, is_row_by_row=False)
        self.given = np.full((1, model.n_columns), np.nan) if given is None else model.coding.cells_of(given)
        check_possible(model, self.given[0])
        self.known = self.asked.known(self.given)
        self.law = law_given(self.asked.joint, self.known)
        self.recipes = Recipes.of(self.asked.joint, self.known, self.law)
        self.asked = replace(self.asked, matched=_loose_scales(self.asked, self.known, self.law))
        self.ladder, self.few_draws = (
            ladder_of(self.law.weights),
            model.terms.of_draws(slice(LABELLING_DRAWS)),
        )

    @property
    def size(self) -> DrawSize:
        return DrawSize(numbers=self.model.n_columns / 4)  # blocks of four times the usual length

    @property
    def effort(self) -> float:
        """For one row."""
        blocks, width, _ = self.law.means.shape
        shared = self.law.weights[self.model.terms.clusters == SHARED].sum()
        labelling = shared * row_effort(self.few_draws, len(self.model.coding.factors))
        return float(20 + blocks * width * (20 + width / 4) + len(self.asked.joint.shares) + labelling)

    def sample(self, rng: Generator, n_draws: int) -> Block:
        work.check()
        picking, drawing = rng.spawn(2)
        picks = choose(picking, self.ladder, n_draws)
        points, codes = self.known.points.repeat(n_draws, axis=0), self.known.codes.repeat(n_draws, axis=0)
        draw_rows(drawing, self.asked.joint, self.law, self.recipes, picks, points, codes)
        cells, fixed = self.asked.cells(points, codes), np.flatnonzero(~np.isnan(self.given[0]))
        cells[:, fixed] = self.given[0, fixed]
        labels: Values = self._labels(picks, self.asked.numbers(points), codes)
        return {"cells": cells, "labels": labels}

    def _labels(self, picks: Ints, points: Matrix, codes: Codes) -> Ints:
        model, labels = self.model, self.model.terms.clusters[picks]
        if len(rows := np.flatnonzero(labels == SHARED)):
            nothing = np.zeros(len(rows))
            coded = Coded(
                points[rows], np.zeros((len(rows), 0)), codes[rows], model.coding.bounds, nothing, nothing
            )
            labels[rows] = evaluate(self.few_draws, coded).shares.argmax(axis=1)
        if len(model.divisions.sources):
            shares = 1.0 * (labels[:, None] == np.arange(model.n_clusters))
            divide(model.divisions, points, codes, shares)
            labels = np.where(labels == NEW, NEW, shares.argmax(axis=1))
        return labels


def _loose_scales(asked: Asked, known: Known, law: Conditional) -> frozenset[int]:
    """The hidden numbers that keep most of their spread, given the known ones, and so are not foretold."""
    is_hidden, is_gaussian = np.isnan(asked.numbers(known.points)[0]), asked.terms.clusters != NEW
    own = asked.terms.spreads().reshape(len(is_gaussian), -1)[is_gaussian][:, is_hidden]
    given = asked.numbers(np.moveaxis(law.spreads, -1, 0))[is_gaussian][:, is_hidden]
    kept, is_free = (given / own * law.weights[is_gaussian, None]).sum(axis=0), is_hidden.all()
    return frozenset(
        np.flatnonzero(is_hidden)[is_free | (kept >= LOOSE * law.weights[is_gaussian].sum())].tolist()
    )


def simulate_rows(model: Model, n: int) -> tuple[Table, Ints]:
    """Always the same rows, to show what the model is like, and their labels."""
    block = Simulator(model).sample(stream(0), n)
    return Table(model.headings, np.ascontiguousarray(block["cells"])), np.asarray(block["labels"], np.int64)


def simulate_cells(coding: Coding, terms: Terms, n: int) -> Matrix:
    """Always the same rows from the density that is scored, shared among the terms in proportion.

    A level with no value of its own is infinite.
    """
    cumulative = np.cumsum(terms.weights)
    picks = np.searchsorted(cumulative, (np.arange(n) + 0.5) / n * cumulative[-1])
    points, codes = np.empty((n, *terms.means.shape[1:])), np.zeros((n, len(coding.factors)), np.int16)
    asked = Asked(coding, terms)
    law = law_given(asked.joint, known := nothing_known(asked.joint))
    draw_rows(stream(0), asked.joint, law, Recipes.of(asked.joint, known, law), picks, points, codes)
    return np.ascontiguousarray(asked.cells(points, codes))
