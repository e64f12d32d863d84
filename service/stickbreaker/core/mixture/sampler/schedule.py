"""How much to sample, judged from the data's shape and never from a clock.

Effort is a count of arithmetic, by the formulas here. They decide what a seed gives, so they are part of the
method and are not retuned for a machine.
"""

import math
from dataclasses import dataclass, replace

from stickbreaker.core.mixture.sampler.diagnostics import Diagnostics

STRIDE_EFFORT = 5e7  # that of one compiled call, which cannot be interrupted
FEWEST_SWEEPS, MOST_SWEEPS, ROW_VISITS = 20, 500, 300_000  # by default, for each chain
BRISK_EFFORT, LONG_EFFORT = 6e8, 3e10  # dear sweeps are cut to fit the first, and then the second
ANNEALING_STEPS, ANNEALING_SWEEPS = 6, 8
PATIENCE_EFFORT = 1.15e9  # the most that is spent on chains that disagree: dearer runs gain little by it
LITTLE_EFFORT, COMFORTABLE_R_HAT = 2.5e8, 1.05
SAMPLES, FEWEST_SAMPLES, SAMPLE_BYTES = 128, 8, 96 * 2**20


def density_effort(blocks: int, width: int, factors: int) -> float:
    """For one row under one Gaussian, within a tile."""
    return 5 + 0.1 * blocks * (width * (width + 3) / 2 + 3) + 0.6 * factors


def split_merges(n: int, components: float) -> int:
    """Moves per sweep. A split visits one component's rows, so more components allow more moves."""
    return max(2, int(components * min(2, 2500 / n)))


@dataclass(frozen=True)
class Shape:
    n: int
    blocks: int
    width: int
    incomplete: float = 0.0  # the share of rows with a missing number
    factors: int = 0
    levels: int = 0

    def of_rows(self, n: int) -> "Shape":
        return replace(self, n=n)

    @property
    def entries(self) -> int:
        """The numbers that describe one Gaussian."""
        return self.blocks * self.width * (self.width + 3) // 2

    @property
    def collapsed(self) -> bool:
        """Whether rows are so few, for their length, that a drawn Gaussian would cling to its own."""
        return self.n < 4 * self.entries

    @property
    def first_components(self) -> int:
        """How many a chain starts with: as many as the rows can fill, and as are cheap."""
        return min(1 + self.n // 8, max(40, min(200, 2500 // (1 + self.entries + self.factors))))

    def sweep_effort(self, components: float) -> float:
        entries = self.entries + 3 * self.blocks + 4 * self.factors
        density = 35 + entries if self.collapsed else density_effort(self.blocks, self.width, self.factors)
        split = split_merges(self.n, components) / 4 * (80 + 3 * entries) / max(components, 1)
        imputation = self.incomplete * (1 + components / 4) * (60 + 4 * entries)
        row = 30 + entries + split + imputation + (components + 1) * density
        return self.n * row + (components + 8) * (400 + entries * (15 + self.width) + 150 * self.levels)

    def warm_up(self) -> list[tuple[int, int]]:
        """The rows and sweeps of each stage before the burn-in."""
        first = max(1000, 20 * self.width)
        stages, n = [], self.n
        while n > 2 * first:
            stages.append((n, 0 if n == self.n else max(10, 100 * first // n)))
            n = max(first, n // 4)
        return [(n, 50 if stages else 0), *reversed(stages)]

    def samples(self, components: float) -> int:
        """How many states to keep, over all chains."""
        each = self.n + 16 * (components + 1) * (self.blocks * self.width * (self.width + 1) + self.levels)
        return max(FEWEST_SAMPLES, min(SAMPLES, int(SAMPLE_BYTES / each)))


@dataclass(frozen=True)
class Schedule:
    """Chains that disagree run as long again, while the kept sweeps cost no more than `patience`."""

    chains: int
    burn_in: int
    sweeps: int
    patience: float
    effort: float  # of the run; by default, with room for twice the expected components or sweeps

    def goes_on(self, diagnostics: Diagnostics, effort: float) -> bool:
        """Whether to double kept sweeps that took this effort. Cheap runs go on until R-hat is low too."""
        is_cheap = 2 * effort < LITTLE_EFFORT
        is_content = diagnostics.converged and not (is_cheap and diagnostics.r_hat > COMFORTABLE_R_HAT)
        return not is_content and 2 * effort <= self.patience

    def sweeps_with(self, effort_each: float) -> int:
        """A default is cut where the burn-in found so many components that it would far pass `effort`."""
        affordable = max(FEWEST_SWEEPS, int(self.effort / effort_each))
        return min(self.sweeps, affordable) if self.patience else self.sweeps


def schedule(
    shape: Shape, components: float, chains: int | None, sweeps: int | None, burn_in: int | None
) -> Schedule:
    """Fill in what the caller left out. More rows need fewer sweeps, since each sweep says more."""
    chains = chains or (4 if shape.n <= 10_000 else 2)
    each = chains * shape.sweep_effort(components)
    affordable = min(max(64, int(BRISK_EFFORT / each)), int(LONG_EFFORT / each))
    usual = max(FEWEST_SWEEPS, min(MOST_SWEEPS, ROW_VISITS // shape.n, affordable))
    if burn_in is None:
        burn_in = usual // (2 if len(shape.warm_up()) == 1 else 4)  # subsamples have done the rest
    first = (sweeps or usual) * each
    patience = 0 if sweeps else min(16 * first, PATIENCE_EFFORT)
    warm_up = math.fsum(
        (1 + count) * shape.of_rows(n).sweep_effort(components) for n, count in shape.warm_up()
    )
    warm_up += (
        ANNEALING_STEPS * ANNEALING_SWEEPS * shape.of_rows(shape.warm_up()[0][0]).sweep_effort(components)
    )
    kept = first if sweeps else max(first, min(2 * first, LONG_EFFORT))
    effort = chains * warm_up + burn_in * each + kept
    return Schedule(chains, burn_in, sweeps or usual, patience, effort)
