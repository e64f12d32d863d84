"""One Markov chain: its start, its sweeps, and the draws taken from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrices, Matrix
from stickbreaker.core.mixture.columns.crowds import find_crowd
from stickbreaker.core.mixture.columns.preparation import local_spreads
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.schedule import (
    ANNEALING_STEPS,
    ANNEALING_SWEEPS,
    STRIDE_EFFORT,
    Shape,
    split_merges,
)
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Gaussians, Rows, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from stickbreaker.core.work import Operation

FIRST_COMPONENTS = 12
SETTLING_SWEEPS = 25  # enough for the base to fit a fixed partition; large components need fewer


@dataclass(frozen=True)
class Draw:
    """One mixture from the posterior. The last weight is that of all the components with no rows yet."""

    assignments: NDArray[np.uint8]  # each row's component
    weights: Floats
    gaussians: Gaussians
    base: Base


@dataclass(frozen=True)
class Sample:
    blurred: Draw  # for the labels
    sharp: Draw  # for the density


class Chain:
    """Rows must come in random order, since a chain on many rows begins with the first few.

    A chain on blurred rows has a `twin` on the sharp ones, which starts from each sampled partition and
    takes a few sweeps of its own: enough to fit the density closely, and too few to tile it.
    """

    def __init__(
        self,
        rng: Generator,
        observed: Matrices,
        process: Process,
        base: Base,
        learning: Moves,
        shape: Shape,
        twin: "Chain | None" = None,
    ) -> None:
        self.rng, self.process, self.learning, self.shape = rng, process, learning, shape
        self.base = base._replace(scale=base.scale.copy())
        self.state = new_state(observed)
        self.split_merges = FIRST_COMPONENTS
        self.twin = twin

    @property
    def slots(self) -> Ints:
        return FIRST + np.flatnonzero(self.state.posteriors.sizes[FIRST:])

    def start(self, is_crowded: bool = False) -> None:
        """Settle on a subsample, where sweeps are cheap, then seat ever more rows until all are in."""
        everyone = self.state.rows
        for stage, (n, sweeps) in enumerate(self.shape.warm_up()):
            self.state = self.state._replace(rows=Rows._make(part[:n] for part in everyone))
            if stage == 0:
                rows = self.state.rows
                if is_crowded and (crowd := find_crowd(rows.observed.reshape(n, -1))):
                    rows.assignments[:] = FIRST + crowd.groups
                else:
                    self._scatter()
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

    def sample(self, refinement: int) -> Sample:
        """The present state, and a draw for the model after `refinement` sweeps of the twin."""
        own = self._draw()
        if self.twin is None:
            return Sample(own, own)
        self.twin._follow(self)
        self.twin.run(refinement)
        return Sample(own, self.twin._draw())

    def _draw(self) -> Draw:
        """Weights come from Dirichlet(sizes - discount, alpha + discount * components)."""
        rows, posteriors, gaussians, _ = self.state
        slots, discount = self.slots, self.process.discount
        shapes = np.append(posteriors.sizes[slots] - discount, self.process.alpha + discount * len(slots))
        masses = np.maximum(self.rng.standard_gamma(shapes), 1e-200)  # a tiny shape can underflow
        numbers = np.zeros(len(posteriors.sizes), np.uint8)
        numbers[slots] = np.arange(len(slots))
        occupied = Gaussians._make(part[slots] for part in gaussians)
        base = self.base._replace(scale=self.base.scale.copy())
        return Draw(numbers[rows.assignments], masses / masses.sum(), occupied, base)

    def _follow(self, leader: "Chain") -> None:
        """Take the leader's partition, and fit the base and the Gaussians to it."""
        rows, theirs = self.state.rows, leader.state.rows
        sweeps = 1 if len(self.slots) else min(SETTLING_SWEEPS, 5 + 50_000 // len(rows.values))
        rows.assignments[:] = theirs.assignments
        self.process, self.split_merges = leader.process, leader.split_merges
        if self.shape.incomplete:
            np.copyto(rows.values, theirs.values, where=np.isnan(rows.observed))
            sweeps += 1
        self._repeat(Moves(learn_base=True, impute=True, reseat=False), sweeps)

    def _scatter(self) -> None:
        """Seat each row with the nearest of a few rows, picked as k-means++ picks them.

        Too many components merge more readily than too few split, so these are meant to be too many.
        """
        rows = self.state.rows
        n = len(rows.values)
        points, observed = rows.values.reshape(n, -1), rows.observed.reshape(n, -1)
        spreads = np.maximum(local_spreads(points), 0.1)  # so a column with tight groups counts for more
        nearest, founder = np.full(n, np.inf), int(self.rng.integers(n))
        for slot in range(FIRST, FIRST + min(FIRST_COMPONENTS, 1 + n // 8)):
            distances = np.nansum(np.square((observed - points[founder]) / spreads), axis=1)
            closer = distances < nearest
            nearest[closer], rows.assignments[closer] = distances[closer], slot
            founder = int(np.argmax(nearest / self.rng.standard_exponential(n)))

    def _anneal(self) -> None:
        """Make components dearer by degrees, so that the merges that lose least are made first."""
        learning, n = self.learning, len(self.state.rows.values)
        self._repeat(learning._replace(heat=float(n), impute=True, reseat=False), ANNEALING_SWEEPS)
        for step in range(ANNEALING_STEPS if learning.learn_base else 0, 0, -1):
            self.learning = learning._replace(heat=math.pow(n, step / ANNEALING_STEPS))
            self.burn_in(ANNEALING_SWEEPS)
        self.learning = learning

    def _repeat(self, moves: Moves, sweeps: int) -> Matrix:
        """Make the moves on all the rows, in compiled calls that are short enough to be stopped between."""
        n = len(self.state.rows.values)
        impute = moves.impute and self.shape.incomplete > 0
        moves = moves._replace(rebuild=True, draw_gaussians=True, impute=impute, stop=n)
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
