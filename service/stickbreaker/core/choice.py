"""Choosing an index by weight in constant time, with a guide table (Chen and Asau 1974)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stickbreaker.core.arrays import Floats, Ints
from stickbreaker.core.compiled import kernel, lean


class Ladder(NamedTuple):
    """Index j owns the weights from `rungs[j]` up to `rungs[j + 1]`. `guide` says where to start looking."""

    rungs: Floats
    guide: Ints


@kernel
def ladder_of(weights: Floats) -> Ladder:
    rungs, guide = np.zeros(len(weights) + 1), np.zeros(len(weights) + 1, np.int64)
    for index, weight in enumerate(weights):
        rungs[index + 1] = rungs[index] + weight
    index = 0
    for step in range(1, len(guide)):
        while index + 1 < len(weights) and rungs[index + 1] / rungs[-1] * len(weights) < step:
            index += 1
        guide[step] = index
    return Ladder(rungs, guide)


@lean
def climb(ladder: Ladder, weight: float) -> int:
    """The index that owns `weight`, which is from 0 up to the total."""
    rungs, guide = ladder
    index = guide[int(weight / rungs[-1] * (len(guide) - 1))]
    while rungs[index + 1] <= weight and index + 2 < len(rungs):
        index += 1
    return int(index)


@kernel
def choose(rng: Generator, ladder: Ladder, size: int) -> Ints:
    chosen = np.empty(size, np.int64)
    for draw in range(size):
        chosen[draw] = climb(ladder, rng.random() * ladder.rungs[-1])
    return chosen
