"""One Markov chain: its start, its sweeps, and the draws taken from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Labels, Matrices, Matrix
from stickbreaker.core.compiled import kernel
from stickbreaker.core.mixture.sampler.blocks import MatrixStack
from stickbreaker.core.mixture.sampler.levels import predictive_shares
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.schedule import (
    ANNEALING_STEPS,
    ANNEALING_SWEEPS,
    STRIDE_EFFORT,
    Shape,
    split_merges,
)
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Cells, Codes, Rows, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from stickbreaker.core.work import Operation


@dataclass(frozen=True)
class Draw:
    """One mixture from the posterior. The last weight is that of all the components with no rows yet."""

    assignments: NDArray[np.uint8]  # each row's component
    weights: Floats
    means: Matrices
    whiteners: MatrixStack
    shares: Matrix  # of each level: not drawn, but their posterior means
    base: Base


class Chain:
    """Rows must come in random order, since a chain on many rows begins with the first few."""

    def __init__(
        self,
        rng: Generator,
        cells: Cells,
        weights: Floats,
        process: Process,
        base: Base,
        learning: Moves,
        shape: Shape,
    ) -> None:
        self.rng, self.weights, self.process, self.learning, self.shape = (
            rng,
            weights,
            process,
            learning,
            shape,
        )
        self.cells, self.base = cells, _copy(base)
        self.state = new_state(cells, len(base.shares))
        self.split_merges = 12

    @property
    def slots(self) -> Ints:
        return FIRST + np.flatnonzero(self.state.posteriors.sizes[FIRST:])

    def start(self) -> None:
        """Settle on a subsample, where sweeps are cheap, then seat ever more rows until all are in."""
        everyone = self.state.rows
        for stage, (n, sweeps) in enumerate(self.shape.warm_up()):
            rows = Rows._make(part[:n] for part in everyone)
            self.state = self.state._replace(rows=rows)
            if stage == 0:
                count = self.shape.of_rows(n).first_components
                _scatter(self.rng, rows.observed.reshape(n, -1), rows.codes, count, rows.assignments)
                self._anneal()
            else:
                self._repeat(Moves(impute=True, conditional=True), 1)
            self.burn_in(sweeps)

    def burn_in(self, sweeps: int) -> None:
        """Sweep and forget. Only here may the mix of moves follow the state: that would bias kept sweeps."""
        self.run(sweeps)
        self.split_merges = split_merges(len(self.state.rows.values), len(self.slots))

    def run(self, sweeps: int) -> Matrix:
        """Sweep, and return the trace."""
        collapsed = self.shape.of_rows(len(self.state.rows.values)).collapsed
        moves = self.learning._replace(
            split_merges=self.split_merges, collapsed=collapsed, impute=True, conditional=not collapsed
        )
        return self._repeat(moves, sweeps)

    def draw(self) -> Draw:
        """A mixture, given the present partition. Its weights are Dirichlet(sizes - discount, alpha + ...).

        Rows' weights have no say in the partition, where they would pass for more data. They enter here, as
        in Kunihama, Herring, Halpern and Dunson (2016), and within each component too.
        """
        rows, posteriors, components, _ = state = self.state
        slots, discount = self.slots, self.process.discount
        shapes = posteriors.sizes[slots] - discount
        if len(self.weights):
            totals = np.bincount(rows.assignments, self.weights, len(posteriors.sizes))
            averages = totals / np.maximum(posteriors.sizes, 1)
            shapes *= averages[slots]
            self.state = state._replace(rows=rows._replace(weights=self.weights / averages[rows.assignments]))
        if len(self.weights) or len(self.base.strengths):
            self._repeat(Moves(), 1)
        self.state = state
        opening = self.process.alpha + discount * len(slots)
        masses = np.maximum(
            self.rng.standard_gamma(np.append(shapes, opening)), 1e-200
        )  # a tiny shape can underflow
        numbers = np.zeros(len(posteriors.sizes), np.uint8)
        numbers[slots] = np.arange(len(slots))
        return Draw(
            numbers[rows.assignments],
            masses / masses.sum(),
            components.means[slots],
            components.whiteners[slots],
            predictive_shares(posteriors.counts[slots], posteriors.totals[slots], self.base),
            _copy(self.base),
        )

    def _anneal(self) -> None:
        """Make components dearer by degrees, so that the merges that lose least are made first."""
        learning, n = self.learning, len(self.state.rows.values)
        self._repeat(learning._replace(heat=float(n), impute=True, reseat=False), ANNEALING_SWEEPS)
        for step in range(ANNEALING_STEPS if learning.learn_base else 0, 0, -1):
            self.learning = learning._replace(heat=math.pow(n / 10, step / ANNEALING_STEPS))
            self.burn_in(ANNEALING_SWEEPS)
        self.learning = learning

    def _repeat(self, moves: Moves, sweeps: int) -> Matrix:
        """Make the moves on all the rows, in compiled calls that are short enough to be stopped between."""
        n = len(self.state.rows.values)
        impute = moves.impute and self.shape.incomplete > 0
        moves = moves._replace(rebuild=True, draw_components=True, impute=impute, stop=n)
        trace, done = np.zeros((sweeps, 3)), 0
        while done < sweeps:
            batch = min(int(self._sweeps_in_a_stride()), 20 + done)  # the components may yet multiply
            for piece in [moves] if batch else self._pieces(moves):
                work.check()
                alpha, mean_precision, df = sweep(
                    self.rng, self.state, self.process, self.base, piece, trace[done : done + max(batch, 1)]
                )
                self.process = self.process._replace(alpha=alpha)
                self.base = self.base._replace(mean_precision=mean_precision, df=df)
            work.count(Operation.ARITHMETIC, max(batch, 1) * self._sweep_effort())
            done += max(batch, 1)
        return trace

    def _pieces(self, moves: Moves) -> Iterator[Moves]:
        yield Moves(rebuild=True)
        yield from [Moves(split_merges=1)] * moves.split_merges
        yield from self._over_rows(Moves(collapsed=True)) if moves.collapsed else ()
        yield moves._replace(rebuild=False, split_merges=0, stop=0)  # the moves that visit no row
        yield from self._over_rows(Moves(impute=True, reseat=moves.reseat)) if moves.impute else ()
        yield from self._over_rows(Moves(conditional=True)) if moves.conditional else ()

    def _over_rows(self, moves: Moves) -> Iterator[Moves]:
        n, start = len(self.state.rows.values), 0
        while start < n:
            stop = min(n, start + 1 + int(n * self._sweeps_in_a_stride()))
            yield moves._replace(start=start, stop=stop)
            start = stop

    def _sweeps_in_a_stride(self) -> float:
        return STRIDE_EFFORT / self._sweep_effort()

    def _sweep_effort(self) -> float:
        return self.shape.of_rows(len(self.state.rows.values)).sweep_effort(len(self.slots))


def _copy(base: Base) -> Base:
    """Sweeps change these two in place."""
    return base._replace(scale=base.scale.copy(), strengths=base.strengths.copy())


@kernel
def _scatter(rng: Generator, points: Matrix, codes: Codes, count: int, assignments: Labels) -> None:
    """Seat each row with the nearest of `count` rows, picked as k-means++ picks them.

    Too many components merge more readily than too few split, so these are meant to be too many.
    """
    nearest = np.full(len(points), np.inf)
    founder = int(rng.random() * len(points))
    for slot in range(FIRST, FIRST + count):
        highest, following = -1.0, 0
        for row in range(len(points)):
            distance = 0.0
            for column in range(points.shape[1]):
                square = (points[row, column] - points[founder, column]) ** 2
                distance += 0.0 if math.isnan(square) else square
            for factor in range(codes.shape[1]):
                distance += 2.0 * (codes[row, factor] != codes[founder, factor])
            if distance < nearest[row]:
                nearest[row], assignments[row] = distance, slot
            bid = nearest[row] / rng.standard_exponential()
            if bid > highest:
                highest, following = bid, row
        founder = following
