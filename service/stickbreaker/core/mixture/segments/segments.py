"""Each cluster's moments, profile and description, and each column's relevance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.mixture.columns.table import ColumnType, Table
from stickbreaker.core.mixture.segments.categories import read_category
from stickbreaker.core.mixture.segments.descriptions import descriptions
from stickbreaker.core.mixture.segments.groups import Groups, Tally, tally
from stickbreaker.core.mixture.segments.moments import moments
from stickbreaker.core.mixture.segments.profiles import Profile, Reading
from stickbreaker.core.mixture.segments.quantities import read_quantity


@dataclass(frozen=True)
class Cluster:
    size: int
    weight: float
    description: str
    profile: list[Profile]  # by column
    mean: Floats  # over the columns of numbers and integers
    covariance: Matrix


@dataclass(frozen=True)
class FittedColumn:
    name: str
    type: ColumnType
    relevance: float


class Segments(NamedTuple):
    clusters: list[Cluster]
    columns: list[FittedColumn]


def describe(
    table: Table, labels: Ints, weights: Floats | None, shares: Floats, *, diagonal: bool = False
) -> Segments:
    """Describe each cluster by its own rows. Labels count from 0, and skip no number.

    `shares` become the clusters' weights. With `diagonal`, covariances between columns are left at 0.
    The time is linear in the rows.
    """
    groups = Groups.of(labels, weights)

    def read(column: int) -> tuple[Tally, Reading]:
        heading, cells = table.headings[column], np.asarray(table.cells[:, column][groups.rows], np.float64)
        totals = tally(cells, groups)
        reader = read_category if heading.type == "category" else read_quantity
        return totals, reader(heading, cells, groups, totals)

    tallies, readings = zip(*work.map(read, range(len(table.headings)), worth_threads=False), strict=True)
    numeric = {
        column: tallies[column]
        for column, heading in enumerate(table.headings)
        if heading.type in ("number", "integer")
    }
    means, covariances = moments(table.cells, numeric, groups, diagonal)
    profiles = zip(*(reading.profiles for reading in readings), strict=True)
    clusters = [
        Cluster(int(size), float(share), line, list(profile), mean, covariance)
        for size, share, line, profile, mean, covariance in zip(
            groups.sizes, shares, descriptions(readings, groups), profiles, means, covariances, strict=True
        )
    ]
    columns = [
        FittedColumn(heading.name, heading.type, reading.relevance)
        for heading, reading in zip(table.headings, readings, strict=True)
    ]
    return Segments(clusters, columns)
