"""From sampled components to clusters: each term of each draw is given to one, or is shared."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core.arrays import Ints
from stickbreaker.core.mixture.columns.coding import Coded, Coding
from stickbreaker.core.mixture.labels.dips import Dips, find_dips
from stickbreaker.core.mixture.labels.divisions import divide_until
from stickbreaker.core.mixture.labels.spikes import spikes_as_levels
from stickbreaker.core.mixture.labels.tree import Cut, Tree, adjusted_rand_index
from stickbreaker.core.mixture.model.fitted import NEW, SHARED, Divisions, Terms
from stickbreaker.core.mixture.queries.densities import divide, evaluate
from stickbreaker.core.mixture.sampler.chain import Draw
from stickbreaker.core.mixture.sampler.state import Cells

LANDMARKS, LANDMARKS_EACH = 800, 3  # rows that stand for the table, and at least for each component
TREE_DRAWS, FEWEST_TREE_DRAWS, TREE_TERMS = 32, 8, 500
PURITY = 0.6  # a term belongs to the cluster that has this share of its rows


@dataclass(frozen=True)
class Labelling:
    clusters: list[Ints]  # for each draw, of each component
    divisions: Divisions
    agreement: float  # an adjusted Rand index: between halves of the chains, or with rival cuts if less


def spaced(n: int, count: int) -> list[int]:
    """At most `count` of n places, evenly spread."""
    count = min(n, count)
    return [(2 * place + 1) * n // (2 * count) for place in range(count)]


def choose_landmarks(draws: list[Draw]) -> Ints:
    """The rows are in random order, so the first few of the table, or of a component, are a sample of it."""
    rows = [np.arange(min(len(draws[0].assignments), LANDMARKS))]
    for place in spaced(len(draws), 4):
        seats = draws[place].assignments
        held = np.bincount(seats[np.concatenate(rows)], minlength=len(draws[place].means))
        rows += [
            np.flatnonzero(seats == seat)[:LANDMARKS_EACH] for seat in np.flatnonzero(held < LANDMARKS_EACH)
        ]
    return np.unique(np.concatenate(rows))


def label(
    draws: list[Draw],
    terms: list[Terms],
    coding: Coding,
    cells: Cells,
    landmarks: Ints,
    rows: Coded,
    count: int | None,
) -> Labelling:
    """The draws come chain by chain, each with its terms. `rows` are the landmarks."""
    tree, n_levels = _merge_tree(draws, terms, coding, cells, rows), terms[0].log_shares.shape[1]

    def cut(tree: Tree) -> Cut:
        return tree.steadiest_cut() if count is None else Cut(tree.cut_into(count), 1.0)

    (labels, sureness), middle = cut(tree), len(tree.seats) // 2
    halves = [cut(tree.of_draws(half)).labels for half in (slice(middle), slice(middle, None))]
    if count and len(landmarks) < len(cells.codes):  # another seed would lay planes by other rows
        halves = [_divided(each, count, rows, n_levels, half) for half, each in enumerate(halves)]
    clusters = [_homes(draw.assignments[landmarks], len(draw.means), labels) for draw in draws]
    clusters, labels = _without_fleeting_clusters(clusters, labels)
    divisions = divide_until(count or 0, labels, rows.points, rows.codes, n_levels)
    return Labelling(clusters, divisions, min(adjusted_rand_index(*halves), sureness))


def _merge_tree(draws: list[Draw], terms: list[Terms], coding: Coding, cells: Cells, rows: Coded) -> Tree:
    """From some of the draws. Each half of them has its dips found apart, so that it checks the other."""
    affordable = TREE_TERMS * len(draws) // sum(len(draw.means) for draw in draws)
    chosen = spaced(len(draws), min(max(affordable // 8 * 8, FEWEST_TREE_DRAWS), TREE_DRAWS))
    middle, dips = len(chosen) // 2, []
    for half in (chosen[:middle], chosen[middle:]):
        assignments = [draws[place].assignments for place in half]
        joined = Terms.joined([terms[place] for place in half])
        dips += find_dips(spikes_as_levels(joined, coding), cells, assignments)
    seats = [_likeliest(terms[place], each, rows) for place, each in zip(chosen, dips, strict=True)]
    return Tree(np.array(seats), [each.depths for each in dips])


def _without_fleeting_clusters(clusters: list[Ints], labels: Ints) -> tuple[list[Ints], Ints]:
    """A cluster needs a component in most draws. The components of any other are shared."""
    presences = np.concatenate([np.unique(each[each >= 0]) for each in clusters])
    lasting = np.flatnonzero(2 * np.bincount(presences, minlength=1) >= len(clusters))
    if not len(lasting):
        return [np.zeros_like(each) for each in clusters], np.zeros_like(labels)
    numbers = np.full(labels.max() + 3, SHARED)
    numbers[lasting] = np.arange(len(lasting))
    return [numbers[each] for each in clusters], numbers[labels].clip(min=-1)


def _likeliest(terms: Terms, dips: Dips, rows: Coded) -> Ints:
    """Each row's component in one draw, other than a background."""
    roles = np.append(np.where(dips.is_background, SHARED, 0), NEW)
    as_points = rows._replace(widths=rows.widths[:, :0].copy())
    return evaluate(terms._replace(clusters=roles), as_points).nearest


def _divided(labels: Ints, count: int, rows: Coded, n_levels: int, half: int) -> Ints:
    """The labels after any planes that every other row would lay."""
    own = (labels >= 0) & (np.arange(len(labels)) % 2 == half)
    if not own.any():
        return labels
    kept, numbers = np.unique(labels[own], return_inverse=True)
    divisions = divide_until(count, numbers, rows.points[own], rows.codes[own], n_levels)
    shares = np.zeros((len(labels), count))
    shares[:, : len(kept)] = labels[:, None] == kept
    divide(divisions, rows.points, rows.codes, shares)
    return np.asarray(shares.argmax(axis=1))


def _homes(seats: NDArray[np.uint8], n_components: int, labels: Ints) -> Ints:
    overlaps = np.zeros((n_components, labels.max() + 1), np.int64)
    np.add.at(overlaps, (seats[labels >= 0], labels[labels >= 0]), 1)
    return np.where(overlaps.max(axis=1) > PURITY * overlaps.sum(axis=1), overlaps.argmax(axis=1), SHARED)
