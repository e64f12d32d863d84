"""From sampled components to reported clusters."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Labels, Matrices, Matrix
from stickbreaker.core.mixture.columns.preparation import row_keys
from stickbreaker.core.mixture.labels.modes import join_modes
from stickbreaker.core.mixture.labels.partition import Partitions, homes_of, least_variation, overlaps
from stickbreaker.core.mixture.labels.valleys import join_across_plains
from stickbreaker.core.mixture.sampler.chain import Draw, Sample

SEARCH_CELLS, FEWEST_SEARCHED = 1_000_000, 16  # rows times samples: many rows need few samples


@dataclass(frozen=True)
class Labelling:
    labels: Labels
    probabilities: Floats
    homes: list[Partitions]  # for each modelled draw, the cluster that each component overlaps most


def label(samples: list[Sample], data: Matrix, points: Matrices, n_modelled: int) -> Labelling:
    """`points` is `data` as the chains saw it.

    Every cluster is home to a component in one of the first `n_modelled` samples.
    """
    draws = [sample.blurred for sample in samples]
    groups = [
        join_modes(draw.gaussians, np.bincount(draw.assignments))[draw.assignments]
        for draw in draws[: max(FEWEST_SEARCHED, SEARCH_CELLS // len(data))]
    ]
    labels = join_across_plains(least_variation(np.stack(groups, axis=1)), points)
    work.check()
    labels = _agree_on_copies(labels, data)

    modelled = [sample.sharp for sample in samples[:n_modelled]]
    while True:
        homes = work.map(partial(_homes, labels), modelled)
        homeless = ~np.isin(labels, np.concatenate(homes))
        if not homeless.any():
            break
        labels[homeless] = homes[0][modelled[0].assignments[homeless]]

    agreements = np.zeros(len(labels), np.int16)
    for draw in draws:
        work.check()
        agreements += _homes(labels, draw)[draw.assignments] == labels
    return Labelling(labels, agreements / len(draws), homes)


def _homes(labels: Labels, draw: Draw) -> Partitions:
    return np.asarray(homes_of(overlaps(labels, draw.assignments.reshape(-1, 1)))[0])


def _agree_on_copies(labels: Labels, data: Matrix) -> Labels:
    """Give identical rows the label that most of them have."""
    keys = row_keys(data)
    if np.diff(np.sort(keys)).all():
        return labels
    _, kinds = np.unique(keys, return_inverse=True)
    pairs, votes = np.unique(256 * kinds + labels, return_counts=True)
    ranked = pairs[np.lexsort((-votes, pairs // 256))]
    winners = ranked[np.diff(ranked // 256, prepend=-1) > 0]
    return np.asarray(winners[kinds] % 256, np.int32)


def number_by_size(labels: Ints) -> Ints:
    """New numbers for the labels: by falling size, and among equals by first row."""
    sizes, first_rows = np.bincount(labels), np.full(labels.max() + 1, len(labels))
    np.minimum.at(first_rows, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort((first_rows, -sizes)))
