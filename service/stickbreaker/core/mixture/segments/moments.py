"""Each cluster's mean and covariance, from its own rows. Every covariance is positive definite."""

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Matrix
from stickbreaker.core.linear import add_product, upper_cholesky
from stickbreaker.core.mixture.segments.groups import Groups, Tally, share

RIDGE = 1e-9  # the share of each variance that is added to it
TINY = float(np.finfo(float).tiny)
PIECE_CELLS = 2**14


def moments(
    cells: Matrix, tallies: dict[int, Tally], groups: Groups, diagonal: bool
) -> tuple[Matrix, list[Matrix]]:
    """The moments of the columns that `tallies` has."""
    columns = list(tallies)
    means, deviations = np.zeros((2, len(groups), len(columns)))
    for place, totals in enumerate(tallies.values()):
        means[:, place], deviations[:, place] = _completed(totals)
    covariances: list[Matrix] = []
    for cluster, (mean, deviation) in enumerate(zip(means, deviations, strict=True)):
        work.check()
        if diagonal or len(columns) < 2:
            covariance: Matrix = np.zeros((len(columns), len(columns)))
        else:
            covariance = _correlation(cells, columns, groups, cluster, mean, deviation)
            covariance *= deviation[:, None] * deviation
        np.fill_diagonal(covariance, np.maximum((1 + RIDGE) * deviation**2, TINY))
        covariances.append(covariance)
    return means, covariances


def _completed(totals: Tally) -> tuple[Floats, Floats]:
    """One column's means and standard deviations, borrowed where a cluster's rows cannot give them.

    With no value a cluster takes the whole table's, and with one it takes the spread within clusters.
    Equal values get a millionth of the least spread that there is.
    """
    counts, masses, _, _, _, means, deviations = totals
    origin = means[masses.argmax()]
    mean = origin + (share(masses, masses.sum()) * (means - origin)).sum()
    within = _root_mean_square(deviations, masses * (counts > 1))
    between = _root_mean_square(means - mean, masses)
    whole = _root_mean_square(np.array([within, between]), np.ones(2)) * np.sqrt(2)
    deviations = np.where(counts > 1, deviations, np.where(counts == 1, within, whole))
    least = deviations[deviations > 0].min(initial=whole or min(abs(mean), 1) or 1)
    return np.where(counts > 0, means, mean), np.where(deviations > 0, deviations, max(1e-6 * least, TINY))


def _root_mean_square(values: Floats, masses: Floats) -> float:
    values, masses = values[masses > 0], masses[masses > 0]
    scale = np.abs(values).max(initial=0)
    return float(scale and scale * np.sqrt((masses * (values / scale) ** 2).sum() / masses.sum()))


def _correlation(
    cells: Matrix, columns: list[int], groups: Groups, cluster: int, mean: Floats, deviation: Floats
) -> Matrix:
    """Each pair of columns is correlated over the rows that have both."""
    rows, weights = groups.rows[groups.span(cluster)], groups.weights[groups.span(cluster)]
    roots = np.sqrt(weights / groups.masses[cluster])
    products, unpaired = np.zeros((2, len(columns), len(columns)))
    is_complete, step = True, 1 + PIECE_CELLS // len(columns)
    for start in range(0, len(rows), step):
        work.check()
        piece = cells[rows[start : start + step]].take(columns, axis=1)
        scores = (piece - mean) / deviation * roots[start : start + step, None]
        if (absent := np.isnan(piece)).any():
            scores[absent], is_complete = 0, False
            add_product(absent.T.astype(np.float64, order="C"), scores**2, unpaired)
        add_product(np.ascontiguousarray(scores.T), scores, products)
    squares = products.diagonal()
    filled = share(products, np.sqrt(squares)[:, None] * np.sqrt(squares))
    if is_complete:
        return filled
    paired = np.sqrt(np.maximum(squares - unpaired, 0))  # [i, j]: the norm of j over the rows that have i
    return _definite(share(products, paired * paired.T).clip(-1, 1), filled)


def _definite(pairwise: Matrix, filled: Matrix) -> Matrix:
    """Pairwise correlations may contradict each other. Those of rows filled with the mean cannot, but
    are too weak. This moves from the first towards the second until the matrix has a Cholesky factor.
    """
    for step in (0, 1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4):
        work.check()
        blend = pairwise + step * (filled - pairwise)
        np.fill_diagonal(blend, 1 + RIDGE / 2)
        if _has_factor(blend):
            return blend
    return filled


def _has_factor(matrix: Matrix) -> bool:
    """A corner is tried first, since with few rows and many columns it nearly always fails."""
    corners = (matrix[:size, :size].copy() for size in (32, len(matrix)))
    return all(upper_cholesky(corner).diagonal().all() for corner in corners)
