"""Running the chains side by side until they agree, or until patience runs out."""

import threading
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Matrices, Matrix
from stickbreaker.core.mixture.sampler.chain import Chain, Sample
from stickbreaker.core.mixture.sampler.diagnostics import Diagnostics, diagnose
from stickbreaker.core.mixture.sampler.schedule import Schedule, Shape
from stickbreaker.core.mixture.sampler.sweep import COUNT, LOG_LIKELIHOOD

COMFORTABLE = 1.05  # runs that cost little go on until R-hat is this low, not just low enough
MOST_REFINEMENT = 6
LITTLE_EFFORT = 2.5e8


@dataclass(frozen=True)
class Run:
    samples: list[Sample]
    traces: Matrices  # (chains, sweeps, the columns of a trace)
    diagnostics: Diagnostics
    points: Matrices  # the rows as the chains saw them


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


def run_chains(
    chains: list[Chain], shape: Shape, schedule: Schedule, is_crowded: bool, progress: Progress
) -> Run:
    def burn_in(chain: Chain) -> None:
        chain.start(is_crowded)
        for length in _spans(schedule.burn_in, 16):
            chain.burn_in(length)
            progress.advance(length)

    def keep(sweeps: int, samples: int, chain: Chain) -> tuple[Matrix, list[Sample]]:
        trace, taken = [], []
        for length in _spans(sweeps, samples):
            trace.append(chain.run(length))
            taken.append(chain.sample(min(MOST_REFINEMENT, length // 3)))
            progress.advance(length)
        return np.concatenate(trace), taken

    progress.begin(0.75, len(chains) * (schedule.burn_in + schedule.sweeps))
    work.map(burn_in, chains)
    components = max(len(chain.slots) for chain in chains)
    each = -(-shape.samples(components) // len(chains))
    kept = work.map(
        partial(keep, schedule.sweeps_with(len(chains) * shape.sweep_effort(components)), each), chains
    )
    while True:
        traces = np.array([trace for trace, _ in kept])
        diagnostics = diagnose(traces[..., LOG_LIKELIHOOD], traces[..., COUNT])
        sweeps = diagnostics.sweeps
        doubled = 2 * sweeps * len(chains) * shape.sweep_effort(traces[..., COUNT].mean())
        content = diagnostics.r_hat <= COMFORTABLE if doubled < LITTLE_EFFORT else diagnostics.converged
        if content or doubled > schedule.patience:
            samples = [sample for _, taken in kept for sample in taken]
            return Run(samples, traces, diagnostics, chains[0].state.rows.observed)
        progress.begin(0.5, len(chains) * sweeps)
        more = work.map(partial(keep, sweeps, each), chains)
        kept = [
            (np.concatenate([trace, later]), [*taken[1::2], *newer[::-2]])
            for (trace, taken), (later, newer) in zip(kept, more, strict=True)
        ]


def _spans(total: int, parts: int) -> list[int]:
    """Cut `total` into at most `parts` positive lengths, as equal as can be."""
    cuts = [total * part // parts for part in range(parts + 1)]
    return [stop - start for start, stop in pairwise(cuts) if stop > start]
