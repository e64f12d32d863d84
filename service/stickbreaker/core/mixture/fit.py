"""Fitting a Dirichlet-process mixture to a table: prepare, sample, label, describe, and keep a model."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrices
from stickbreaker.core.cluster_counts import expected_clusters
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.caveats import caveats_of
from stickbreaker.core.mixture.columns.coding import Coded
from stickbreaker.core.mixture.columns.factors import MOST_LEVELS
from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.columns.preparation import Prepared, check_table, prepare
from stickbreaker.core.mixture.columns.table import Table
from stickbreaker.core.mixture.labels.labelling import Labelling, choose_landmarks, label, spaced
from stickbreaker.core.mixture.labels.rows import label_rows
from stickbreaker.core.mixture.model.alignment import fit_margins
from stickbreaker.core.mixture.model.assembly import held_and_other_draws, terms_of
from stickbreaker.core.mixture.model.fitted import MAX_WIDTH, Model, Terms
from stickbreaker.core.mixture.model.residuals import fit_refinements
from stickbreaker.core.mixture.queries.densities import evaluate
from stickbreaker.core.mixture.queries.tails import simulate_tails
from stickbreaker.core.mixture.sampler.chain import Chain, Draw
from stickbreaker.core.mixture.sampler.diagnostics import Diagnostics, diagnose
from stickbreaker.core.mixture.sampler.hyperparameters import first_base
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.sampling import Progress, Run
from stickbreaker.core.mixture.sampler.schedule import Schedule, Shape, schedule
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS, Cells
from stickbreaker.core.mixture.sampler.sweep import ALPHA, COUNT, LOG_LIKELIHOOD, Moves
from stickbreaker.core.mixture.segments import Cluster, FittedColumn, describe
from stickbreaker.core.streams import stream
from stickbreaker.core.summary import Summary, summarise

ROWS_PER_COLUMN = 3  # with fewer, `auto` does not try to learn correlations
USUAL_COMPONENTS = 12
FEWEST_ROWS = 5  # of a cluster in a long table, unless they are outliers


@dataclass(frozen=True)
class CountLaw:
    support: Ints
    probabilities: Floats

    @classmethod
    def of(cls, counts: Floats) -> Self:
        support, times = np.unique(counts.astype(np.int64), return_counts=True)
        return cls(support, times / times.sum())


@dataclass(frozen=True)
class Samples:
    assignments: NDArray[np.int32]  # by draw and row
    traces: Matrices


@dataclass(frozen=True)
class Fit:
    labels: Ints
    label_probabilities: Floats
    clusters: list[Cluster]
    columns: list[FittedColumn]
    cluster_count: CountLaw
    alpha_posterior: Summary
    diagnostics: Diagnostics
    model: Model
    samples: Samples | None
    warnings: list[Caveat]


@dataclass(frozen=True)
class Mixture:
    """A fit that is yet to be run. What is None is chosen or learned."""

    table: Table
    weights: Floats | None = None
    n_clusters: int | None = None
    keep_samples: bool = False
    alpha: float | None = None
    discount: float = 0.0
    covariance_type: Literal["auto", "full", "diagonal"] = "auto"
    base: FixedBase | None = None
    chains: int | None = None
    sweeps: int | None = None
    burn_in: int | None = None

    def __post_init__(self) -> None:
        check_table(self.table, self.weights)
        if self.shape.width > MAX_WIDTH:
            raise InputError(
                "covariance_type", f"Full covariance takes at most {MAX_WIDTH} columns. Use diagonal."
            )
        if self.base:
            self.base.check(self.table.cells, self.shape)

    @lazy
    def shape(self) -> Shape:
        """As far as the headings tell. Preparing the table may leave fewer rows, and fewer numbers."""
        is_number = np.array([heading.type != "category" for heading in self.table.headings])
        incomplete = float((np.isnan(self.table.cells) & is_number).any(axis=1).mean())
        levels = [
            min(len(each.levels), MOST_LEVELS) + 1 for each in self.table.headings if each.type == "category"
        ]
        return self._shape(len(self.table), int(is_number.sum()), incomplete, len(levels), sum(levels))

    @lazy
    def expected_components(self) -> float:
        """A guess: the usual number, or more if the process was set to favour more."""
        n = self.shape.n
        favoured = expected_clusters(n, 0.5 if self.alpha is None else self.alpha, self.discount)
        return min(n, MAX_COMPONENTS, max(USUAL_COMPONENTS, round(favoured)))

    def schedule(self, shape: Shape) -> Schedule:
        return schedule(shape, self.expected_components, self.chains, self.sweeps, self.burn_in)

    def fit(self, seed: int, level: float) -> Fit:
        progress = Progress()
        progress.advance(0)
        weights = np.ones(len(self.table)) if self.weights is None else self.weights / self.weights.max()
        prepared = (self.base.prepare if self.base else prepare)(stream(seed), self.table, weights)
        cells = prepared.coding.cells_of(self.table)
        run, terms, found, diagnostics = self._sample(prepared, cells, seed, progress)
        draws, traces = run.draws, run.traces
        count = int(max(np.concatenate(found.clusters).max(), found.divisions.targets.max(initial=0))) + 1
        held, others = held_and_other_draws(terms, found.clusters, prepared, count)
        fewest = 1 if self.n_clusters else int(np.clip(len(cells) // 100, 1, FEWEST_ROWS))
        fewest_each = np.repeat([fewest, 1], [count, len(prepared.group_shares)])
        labelled = label_rows(prepared.coding, held, found.divisions, cells, weights, fewest_each)
        tails = simulate_tails(prepared.coding, labelled.terms, others)
        model = Model(prepared.coding, labelled.terms, labelled.divisions, tails)
        if not self.base:
            model = replace(model, margins=fit_margins(model.coding, model.terms, cells, weights))
            model = replace(model, refinements=fit_refinements(model, cells, prepared.seated))

        is_diagonal = self.shape.width == 1
        segments = describe(self.table, labelled.labels, self.weights, labelled.shares, diagonal=is_diagonal)
        warnings = caveats_of(prepared, traces, diagnostics, self.n_clusters, len(labelled.shares))
        traces[..., COUNT] += len(prepared.group_shares)
        samples = Samples(_assignments(draws, prepared), traces) if self.keep_samples else None
        counts, alpha = CountLaw.of(traces[..., COUNT]), self._alpha(traces[..., ALPHA], level)
        progress.finish()
        return Fit(*labelled[:2], *segments, counts, alpha, diagnostics, model, samples, warnings)

    def _sample(
        self, prepared: Prepared, cells: Floats, seed: int, progress: Progress
    ) -> tuple[Run, list[Terms], Labelling, Diagnostics]:
        """Run the chains and label their draws, and go on while they disagree and the schedule allows."""
        (run, plan), coding = self._start(prepared, seed, progress), prepared.coding
        while True:
            draws, traces = run.draws, run.traces
            terms, landmarks = [terms_of(draw) for draw in draws], choose_landmarks(draws)
            rows = coding.encode(cells[prepared.seated[landmarks]])
            found = label(draws, terms, coding, run.chains[0].cells, landmarks, rows, self.n_clusters)
            diagnostics = diagnose(
                traces[..., LOG_LIKELIHOOD], traces[..., COUNT], found.agreement, *_halves(terms, rows)
            )
            if not plan.goes_on(diagnostics, run.effort):
                return run, terms, found, diagnostics
            run.double()

    def _alpha(self, trace: Floats, level: float) -> Summary:
        if self.alpha is None:
            return summarise(trace.ravel(), level)
        return Summary(self.alpha, 0.0, self.alpha, self.alpha, self.alpha)

    def _shape(self, n: int, columns: int, incomplete: float, factors: int, levels: int) -> Shape:
        learnable = self.base is not None or n >= ROWS_PER_COLUMN * columns
        full = (
            columns <= MAX_WIDTH and learnable
            if self.covariance_type == "auto"
            else self.covariance_type == "full"
        )
        blocks, width = (1, columns) if full and columns else (columns, 1)
        return Shape(n, blocks, width, incomplete, factors, levels)

    def _start(self, prepared: Prepared, seed: int, progress: Progress) -> tuple[Run, Schedule]:
        (n, columns), coding = prepared.points.shape, prepared.coding
        incomplete = float(np.isnan(prepared.points).any(axis=1).mean())
        shape = self._shape(n, columns, incomplete, len(coding.factors), len(prepared.shares) - 1)
        points, variances = (
            part.reshape(len(part), shape.blocks, shape.width)
            for part in (prepared.points, prepared.variances)
        )
        cells = Cells(points, variances, prepared.codes)
        process = Process(1.0 if self.alpha is None else float(self.alpha), float(self.discount))
        base = (
            self.base.standardised(shape)
            if self.base
            else first_base(n, shape.blocks, shape.width, prepared.shares, coding.starts)
        )
        learning, plan = (
            Moves(learn_alpha=self.alpha is None, learn_base=self.base is None),
            self.schedule(shape),
        )

        def chain(number: int) -> Chain:
            return Chain(stream(seed, 1 + number), cells, prepared.weights, process, base, learning, shape)

        return Run(work.map(chain, range(plan.chains)), shape, plan, progress), plan


def _halves(terms: list[Terms], rows: Coded) -> list[Floats]:
    """The rows' log densities under the draws of each half of the chains."""
    halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    joined = [Terms.joined([half[place] for place in spaced(len(half), 16)]) for half in halves]
    return [evaluate(each, rows).logs for each in joined]


def _assignments(draws: list[Draw], prepared: Prepared) -> NDArray[np.int32]:
    """Outliers come after the components. A copy sits with its original, and a row of no weight nowhere."""
    assignments = np.full((len(draws), len(prepared.originals)), -1, np.int32)
    for seats, draw in zip(assignments, draws, strict=True):
        work.check()
        seats[prepared.seated], seats[prepared.outliers] = (
            draw.assignments,
            len(draw.means) + prepared.groups.numbers,
        )
        seats[:] = seats[prepared.originals]
    return assignments
