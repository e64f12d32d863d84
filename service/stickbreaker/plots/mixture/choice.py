"""Which of a table's columns a picture shows."""

import numpy as np

from stickbreaker.core.arrays import Ints
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.segments import FittedColumn, describe
from stickbreaker.core.ranks import mid_ranks
from stickbreaker.plots import marks


def by_relevance(table: Table, clusters: Ints) -> list[FittedColumn]:
    """Each column, with how much it tells these clusters apart."""
    _, labels, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return describe(table, labels, None, sizes / len(table), diagonal=True).columns


def telling_columns(table: Table, columns: list[FittedColumn], among: list[int], count: int) -> list[int]:
    """The most relevant first, passing over any that is constant or nearly repeats an earlier one."""
    among = sorted(among, key=lambda column: -columns[column].relevance)[: 10 * count]
    cells = table.cells[marks.spaced(len(table), 2000)[:, None], among]
    merits = np.array([columns[column].relevance for column in among])
    merits += 0.01 * (np.fmax.reduce(cells) > np.fmin.reduce(cells))
    ranks = np.zeros(cells.shape)  # centred, and of length 1, so that products are Spearman's correlations
    for place, column in enumerate(among):
        if columns[column].type != "category":
            present = ~np.isnan(values := cells[:, place])
            centred = mid_ranks(values[present]) - (present.sum() + 1) / 2
            ranks[present, place] = centred / max(np.sqrt(np.square(centred).sum()), 0.5)
    chosen: list[int] = []
    novelty = np.ones(len(among))
    for _ in range(min(count, len(among))):
        gains = merits * novelty
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        novelty = np.minimum(novelty, 1 - (ranks * ranks[:, chosen[-1], None]).sum(axis=0) ** 6)
    return [among[place] for place in chosen]
