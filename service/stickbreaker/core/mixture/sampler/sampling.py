"""Running the chains side by side, and for as long again when asked."""

import threading
from functools import partial
from itertools import pairwise

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Matrices, Matrix
from stickbreaker.core.mixture.sampler.chain import Chain, Draw
from stickbreaker.core.mixture.sampler.schedule import Schedule, Shape
from stickbreaker.core.mixture.sampler.sweep import COUNT
from stickbreaker.core.work import Operation


class Progress:
    """Reports out of a fixed total. Each stage takes a share of what is left, so it never runs back."""

    TOTAL = 1000

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.done, self.per_sweep = 0.0, 0.0

    def begin(self, share: float, sweeps: int) -> None:
        self.per_sweep = share * (self.TOTAL - self.done) / sweeps

    def advance(self, sweeps: int) -> None:
        with self.lock:
            self.done += sweeps * self.per_sweep
            work.report(int(self.done), self.TOTAL)

    def finish(self) -> None:
        work.report(self.TOTAL, self.TOTAL)


class Run:
    """The chains, burnt in, and what has been kept of them."""

    def __init__(self, chains: list[Chain], shape: Shape, schedule: Schedule, progress: Progress) -> None:
        self.chains, self.shape, self.progress = chains, shape, progress
        progress.begin(0.75, len(chains) * (schedule.burn_in + schedule.sweeps))
        work.map(partial(self._burn_in, schedule.burn_in), chains)
        components = max(len(chain.slots) for chain in chains)
        self.draws_each = max(2, -(-shape.samples(components) // len(chains)))
        sweeps = schedule.sweeps_with(len(chains) * shape.sweep_effort(components))
        fewest = min(len(chain.slots) for chain in chains)
        work.foresee(Operation.ARITHMETIC, 0.8 * sweeps * len(chains) * shape.sweep_effort(fewest))
        self.kept = work.map(partial(self._keep, sweeps), chains)

    @property
    def draws(self) -> list[Draw]:
        """Chain by chain."""
        return [draw for _, draws in self.kept for draw in draws]

    @property
    def traces(self) -> Matrices:
        """By chain, sweep, and column of a trace."""
        return np.array([trace for trace, _ in self.kept])

    @property
    def effort(self) -> float:
        """That of the kept sweeps."""
        counts = self.traces[..., COUNT]
        return counts.size * self.shape.sweep_effort(float(counts.mean()))

    def double(self) -> None:
        sweeps = len(self.kept[0][0])
        self.progress.begin(0.5, len(self.chains) * sweeps)
        more = work.map(partial(self._keep, sweeps), self.chains)
        self.kept = [
            (np.concatenate([trace, later]), [*draws, *newer][1::2])
            for (trace, draws), (later, newer) in zip(self.kept, more, strict=True)
        ]

    def _burn_in(self, sweeps: int, chain: Chain) -> None:
        chain.start()
        for length in _spans(sweeps, 16):
            chain.burn_in(length)
            self.progress.advance(length)

    def _keep(self, sweeps: int, chain: Chain) -> tuple[Matrix, list[Draw]]:
        trace, draws = [], []
        for length in _spans(sweeps, self.draws_each):
            trace.append(chain.run(length))
            draws.append(chain.draw())
            self.progress.advance(length)
        return np.concatenate(trace), draws


def _spans(total: int, parts: int) -> list[int]:
    """Cut `total` into at most `parts` positive lengths, as equal as can be."""
    cuts = [total * part // parts for part in range(parts + 1)]
    return [stop - start for start, stop in pairwise(cuts) if stop > start]
