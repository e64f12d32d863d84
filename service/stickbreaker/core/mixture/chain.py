"""One Markov chain: its start, its sweeps, and the draws taken from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stickbreaker.core.arrays import Floats, Matrices, Matrix
from stickbreaker.core.mixture.schedule import STRIDE_SECONDS, Shape
from stickbreaker.core.mixture.state import FIRST, Gaussians, Prior, Rows, new_state
from stickbreaker.core.mixture.sweep import Moves, sweep
from stickbreaker.core.work import Work

FIRST_COMPONENTS = 12


@dataclass(frozen=True)
class Draw:
    """One mixture from the posterior. The last weight is that of all the components with no rows yet."""

    weights: Floats
    gaussians: Gaussians
    base: Prior


@dataclass(frozen=True)
class Sample:
    draw: Draw
    assignments: NDArray[np.uint8]  # each row's component in `draw`


class Chain:
    """Rows must come in random order, since a chain on many rows begins with the first few."""

    def __init__(
        self, rng: Generator, observed: Matrices, prior: Prior, learning: Moves, shape: Shape, work: Work
    ) -> None:
        self.rng, self.learning, self.shape, self.work = rng, learning, shape, work
        self.prior = prior._replace(scale=prior.scale.copy())
        self.state = new_state(observed)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.state.posteriors.sizes[FIRST:]))

    def start(self) -> None:
        """Settle on a subsample, where sweeps are cheap, then seat ever more rows until all are in.

        Too many components merge more readily than too few split, so the chain begins with too many.
        """
        everyone = self.state.rows
        for stage, (n, sweeps) in enumerate(self.shape.warm_up()):
            self.state = self.state._replace(rows=Rows(*(part[:n] for part in everyone)))
            if stage == 0:
                self._scatter()
            else:
                self._run_in_pieces(Moves(rebuild=True, draw_gaussians=True, impute=True, conditional=True))
            self.run(sweeps)

    def run(self, sweeps: int) -> Matrix:
        """Sweep, and return the trace."""
        n = len(self.state.rows.values)
        trace = np.zeros((sweeps, 3))
        done = 0
        while done < sweeps:
            shape = self.shape.of_rows(n)
            moves = self.learning._replace(
                rebuild=True,
                split_merges=shape.split_merges,
                collapsed=shape.collapsed,
                draw_gaussians=True,
                impute=shape.incomplete > 0,
                conditional=not shape.collapsed,
                stop=n,
            )
            batch = min(int(STRIDE_SECONDS / shape.sweep_seconds(self.count)), 2 * done + 20)
            if batch > 0:
                self._sweep(moves, trace[done : done + batch])
            else:
                trace[done] = self._run_in_pieces(moves)
            done += max(batch, 1)
        return trace

    def sample(self) -> Sample:
        """The present state, with weights from Dirichlet(sizes - discount, alpha + discount * components)."""
        rows, posteriors, gaussians, _ = self.state
        slots = FIRST + np.flatnonzero(posteriors.sizes[FIRST:])
        alpha, discount = self.prior.alpha, self.prior.discount
        masses = self.rng.standard_gamma(
            np.append(posteriors.sizes[slots] - discount, alpha + discount * len(slots))
        )
        masses = np.maximum(masses, 1e-200)  # a variate of tiny shape can underflow
        numbers = np.zeros(len(posteriors.sizes), np.uint8)
        numbers[slots] = np.arange(len(slots))
        base = self.prior._replace(scale=self.prior.scale.copy())
        draw = Draw(masses / masses.sum(), Gaussians(*(part[slots] for part in gaussians)), base)
        return Sample(draw, numbers[rows.assignments])

    def _scatter(self) -> None:
        """Seat each row with the nearest of a few rows, picked as k-means++ picks them."""
        rows = self.state.rows
        nearest = np.full(len(rows.values), np.inf)
        founder = int(self.rng.integers(len(nearest)))
        for slot in range(FIRST, FIRST + min(FIRST_COMPONENTS, 1 + len(nearest) // 8)):
            centre = rows.values[founder].copy()
            distances = np.nansum(np.square(rows.observed - centre), axis=(1, 2))
            closer = distances < nearest
            nearest[closer], rows.assignments[closer] = distances[closer], slot
            founder = int(np.argmax(nearest / self.rng.standard_exponential(len(nearest))))
        self._sweep(Moves(rebuild=True, draw_gaussians=True), np.zeros((1, 3)))

    def _run_in_pieces(self, moves: Moves) -> Floats:
        """One sweep, in calls short enough to be stopped between."""
        trace = np.zeros((1, 3))
        self._sweep(Moves(rebuild=True), trace)
        for _ in range(moves.split_merges):
            self._sweep(Moves(split_merges=1), trace)
        for start, stop in self._pieces() if moves.collapsed else ():
            self._sweep(Moves(collapsed=True, start=start, stop=stop), trace)
        self._sweep(
            Moves(draw_gaussians=True, learn_alpha=moves.learn_alpha, learn_base=moves.learn_base), trace
        )
        for start, stop in self._pieces():
            self._sweep(
                Moves(impute=moves.impute, conditional=moves.conditional, start=start, stop=stop), trace
            )
        return trace.ravel()

    def _pieces(self) -> Iterator[tuple[int, int]]:
        n, start = len(self.state.rows.values), 0
        while start < n:
            stop = min(
                n, start + 1 + int(n * STRIDE_SECONDS / self.shape.of_rows(n).sweep_seconds(self.count))
            )
            yield start, stop
            start = stop

    def _sweep(self, moves: Moves, trace: Matrix) -> None:
        self.work.check()
        alpha, mean_precision, df = sweep(self.rng, self.state, self.prior, moves, trace)
        self.prior = self.prior._replace(alpha=alpha, mean_precision=mean_precision, df=df)
