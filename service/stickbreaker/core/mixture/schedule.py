"""How much to sample and what it will cost, both judged from the data's shape and never from a clock."""

from dataclasses import dataclass, replace

NANOSECOND = 1e-9
STRIDE_SECONDS = 0.05  # the estimated length of one compiled call, which cannot be interrupted
USUAL_SECONDS = 40.0  # default sweeps are cut, down to FEWEST_SWEEPS, to stay within this
PATIENCE_SECONDS = 8.0  # what is spent on chains that disagree, unless the first round took more
FEWEST_SWEEPS, MOST_SWEEPS, MOST_DOUBLINGS = 40, 500, 4
SAMPLES, FEWEST_SAMPLES, SAMPLE_BYTES = 128, 8, 64 * 2**20


def density_seconds(blocks: int, width: int) -> float:
    """For one row under one Gaussian, within a tile."""
    return NANOSECOND * (4 + 0.1 * blocks * (width * (width + 3) / 2 + 3))


@dataclass(frozen=True)
class Shape:
    n: int
    blocks: int
    width: int
    incomplete: float  # the share of rows with a missing cell

    def of_rows(self, n: int) -> "Shape":
        return replace(self, n=n)

    @property
    def entries(self) -> int:
        """The numbers that describe one Gaussian."""
        return self.blocks * self.width * (self.width + 3) // 2

    @property
    def collapsed(self) -> bool:
        """Whether rows are so few, for their length, that a drawn Gaussian would cling to its own."""
        return self.n < 12 * self.entries

    @property
    def split_merges(self) -> int:
        return 4

    def sweep_seconds(self, components: float) -> float:
        entries = self.entries + 3 * self.blocks
        density = (
            NANOSECOND * (15 + 0.4 * entries) if self.collapsed else density_seconds(self.blocks, self.width)
        )
        split = self.split_merges / 4 * (80 + 3 * entries) / max(components, 1)
        imputation = self.incomplete * (1 + components / 4) * (60 + 4 * entries)
        row = NANOSECOND * (30 + entries + split + imputation) + (components + 1) * density
        return self.n * row + NANOSECOND * (components + 8) * (400 + entries * (15 + self.width))

    def warm_up(self) -> list[tuple[int, int]]:
        """The rows and sweeps of each stage before the burn-in."""
        first = max(1000, 10 * self.blocks * self.width)
        stages, n = [], self.n
        while n > 2 * first:
            stages.append((n, 0 if n == self.n else max(10, 100 * first // n)))
            n = max(first, n // 4)
        return [(n, 150 if stages else 0), *reversed(stages)]

    def samples(self, components: float) -> int:
        """How many states to keep, over all chains."""
        each = self.n + 8 * (components + 1) * self.blocks * self.width * (self.width + 1)
        return max(FEWEST_SAMPLES, min(SAMPLES, int(SAMPLE_BYTES / each)))


@dataclass(frozen=True)
class Schedule:
    """Chains that disagree run as long again, until they have kept `most_sweeps`."""

    chains: int
    burn_in: int
    sweeps: int
    most_sweeps: int
    seconds: float  # of the longest run, with the expected number of components


def schedule(
    shape: Shape, components: float, chains: int | None, sweeps: int | None, burn_in: int | None
) -> Schedule:
    """Fill in what the caller left out. More rows need fewer sweeps, since each sweep says more."""
    chains = chains or (4 if shape.n <= 10_000 else 2)
    each = chains * shape.sweep_seconds(components)
    usual = max(FEWEST_SWEEPS, min(MOST_SWEEPS, 1_200_000 // shape.n, int(USUAL_SECONDS / 1.5 / each)))
    burn_in = usual // 2 if burn_in is None else burn_in
    most = sweeps or usual
    if sweeps is None:
        while most < usual << MOST_DOUBLINGS and 2 * most * each <= max(
            PATIENCE_SECONDS, min(2 * usual * each, USUAL_SECONDS)
        ):
            most *= 2
    warm_up = sum((1 + count) * shape.of_rows(n).sweep_seconds(components) for n, count in shape.warm_up())
    return Schedule(chains, burn_in, sweeps or usual, most, chains * warm_up + (burn_in + most) * each)
