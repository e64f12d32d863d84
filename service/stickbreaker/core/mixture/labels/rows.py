"""Each row's label, read off the model just as scoring the row would."""

from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.columns.coding import Coding
from stickbreaker.core.mixture.model.fitted import NEW, SHARED, Divisions, Terms
from stickbreaker.core.mixture.queries.densities import evaluate

ROW_DRAWS, FEWEST_DRAWS = 200_000, 4  # rows times draws: with many rows, the draws hardly differ
PIECE_CELLS = 2**21


class Labelled(NamedTuple):
    """Clusters are numbered by falling size, and among equals by first row. Each has a row."""

    labels: Ints
    probabilities: Floats
    shares: Floats  # of the clusters
    terms: Terms
    divisions: Divisions


def label_rows(
    coding: Coding, terms: Terms, divisions: Divisions, cells: Matrix, weights: Floats, fewest: Ints
) -> Labelled:
    """A cluster that wins under its `fewest` rows is shared among the rest."""
    n, count = len(cells), len(fewest)
    some_terms = terms.of_draws(slice(max(FEWEST_DRAWS, ROW_DRAWS // n)))
    labels, probabilities, masses = np.empty(n, np.int64), np.empty(n), np.zeros(count)
    piece = 1 + PIECE_CELLS // (count + cells.shape[1])
    for start in range(0, n, piece):
        work.check()
        some = slice(start, start + piece)
        shares = evaluate(some_terms, coding.encode(cells[some]), divisions).shares
        labels[some], probabilities[some] = shares.argmax(axis=1), shares.max(axis=1)
        masses[: shares.shape[1]] += np.einsum("ij,i->j", shares, weights[some])

    sizes, first_rows = np.bincount(labels, minlength=count), np.full(count, n)
    np.minimum.at(first_rows, labels, np.arange(n))
    order = np.lexsort((first_rows, -sizes))
    order = order[sizes[order] >= np.minimum(fewest[order], sizes.max())]
    numbers = np.append(np.full(count, SHARED), [SHARED, NEW])  # those two index the end, and stay
    numbers[order] = np.arange(len(order))
    terms = terms._replace(clusters=numbers[terms.clusters])
    sources, targets = numbers[divisions.sources], numbers[divisions.targets]
    kept = (sources >= 0) & (targets >= 0)
    divisions = Divisions._make(part[kept] for part in divisions._replace(sources=sources, targets=targets))
    if len(order) < count:  # the others' probabilities have changed
        return label_rows(coding, terms, divisions, cells, weights, fewest[order])
    return Labelled(numbers[labels], probabilities, masses[order] / masses.sum(), terms, divisions)
