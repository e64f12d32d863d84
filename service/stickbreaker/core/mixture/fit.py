"""Fitting a Dirichlet-process mixture of Gaussians: prepare, sample, label, and keep a model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stickbreaker.core import work
from stickbreaker.core.arrays import Floats, Ints, Matrix
from stickbreaker.core.cluster_counts import expected_clusters
from stickbreaker.core.errors import Caveat, InputError
from stickbreaker.core.lazy import lazy
from stickbreaker.core.mixture.columns.fixed_base import FixedBase
from stickbreaker.core.mixture.columns.preparation import Prepared, check_table, prepare
from stickbreaker.core.mixture.labels.labelling import label, number_by_size
from stickbreaker.core.mixture.model.assembly import assemble, draws_that_fit
from stickbreaker.core.mixture.model.fitted import Cluster, Model
from stickbreaker.core.mixture.model.storage import MAX_WIDTH
from stickbreaker.core.mixture.sampler.chain import Chain
from stickbreaker.core.mixture.sampler.diagnostics import Diagnostics
from stickbreaker.core.mixture.sampler.hyperparameters import first_base
from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.sampling import Progress, Run, run_chains
from stickbreaker.core.mixture.sampler.schedule import Schedule, Shape, schedule
from stickbreaker.core.mixture.sampler.state import MAX_COMPONENTS
from stickbreaker.core.mixture.sampler.sweep import ALPHA, COUNT, Moves
from stickbreaker.core.streams import stream
from stickbreaker.core.summary import Summary, summarise

ROWS_PER_COLUMN = 3  # with fewer, `auto` does not try to learn correlations
USUAL_COMPONENTS = 12


@dataclass(frozen=True)
class CountLaw:
    support: Ints
    probabilities: Floats


@dataclass(frozen=True)
class Fit:
    labels: Ints
    label_probabilities: Floats
    clusters: list[Cluster]
    cluster_count: CountLaw
    alpha_posterior: Summary
    diagnostics: Diagnostics
    model: Model
    warnings: list[Caveat]


@dataclass(frozen=True)
class Mixture:
    """A fit that is yet to be run. `data` has NaN in its missing cells. What is None is chosen or learned."""

    data: Matrix
    names: list[str] | None = None
    alpha: float | None = None
    discount: float = 0.0
    covariance_type: Literal["auto", "full", "diagonal"] = "auto"
    base: FixedBase | None = None
    chains: int | None = None
    sweeps: int | None = None
    burn_in: int | None = None

    def __post_init__(self) -> None:
        check_table(self.data, self.names)
        if self.shape.width > MAX_WIDTH:
            raise InputError(
                "covariance_type", f"Full covariance takes at most {MAX_WIDTH} columns. Use diagonal."
            )
        if self.base:
            self.base.check(self.data, self.shape)

    @lazy
    def shape(self) -> Shape:
        n, columns = self.data.shape
        learnable = self.base is not None or n >= ROWS_PER_COLUMN * columns
        full = (
            columns <= MAX_WIDTH and learnable
            if self.covariance_type == "auto"
            else self.covariance_type == "full"
        )
        incomplete = float(np.isnan(self.data).any(axis=1).mean())
        return Shape(n, 1, columns, incomplete) if full else Shape(n, columns, 1, incomplete)

    @lazy
    def schedule(self) -> Schedule:
        return schedule(self.shape, self.expected_components, self.chains, self.sweeps, self.burn_in)

    def fit(self, seed: int, level: float) -> Fit:
        progress = Progress()
        progress.advance(0)
        prepared = self.base.prepare(self.data) if self.base else prepare(self.data)
        order = stream(seed).permutation(len(prepared.values))
        run = self._sample(prepared, order, seed, progress)

        # Any first few of these samples are spread over all the chains and the whole run.
        samples = [run.samples[number] for number in stream(seed).permutation(len(run.samples))]
        draws, n_strays = [sample.sharp for sample in samples], len(prepared.stray_means)
        n_modelled = draws_that_fit(draws, n_strays, self.shape)
        rows = np.flatnonzero(prepared.strays < 0)[order]
        found = label(samples, self.data[rows], run.points, n_modelled)

        # Until they are numbered, clusters of strays come after every possible sampled one.
        labels, probabilities = MAX_COMPONENTS + prepared.strays, np.ones(self.shape.n)
        labels[rows], probabilities[rows] = found.labels, found.probabilities
        numbers = number_by_size(labels)
        labels = numbers[labels]
        stray_numbers = numbers[MAX_COMPONENTS : MAX_COMPONENTS + n_strays]
        homes = [np.append(numbers[home], stray_numbers) for home in found.homes]
        model = assemble(draws[:n_modelled], homes, prepared, self.shape)
        clusters = work.map(lambda item: model.cluster(*item), enumerate(np.bincount(labels).tolist()))

        support, times = np.unique(run.traces[..., COUNT].astype(np.int64) + n_strays, return_counts=True)
        alpha = summarise(run.traces[..., ALPHA].ravel(), level)
        if self.alpha is not None:
            alpha = Summary(self.alpha, 0.0, self.alpha, self.alpha, self.alpha)
        progress.finish()
        counts, warnings = CountLaw(support, times / times.sum()), _caveats(prepared, run)
        return Fit(labels, probabilities, clusters, counts, alpha, run.diagnostics, model, warnings)

    def _sample(self, prepared: Prepared, order: Ints, seed: int, progress: Progress) -> Run:
        n, columns = prepared.values.shape
        blocks, width = (columns, 1) if self.shape.width == 1 else (1, columns)
        shape = Shape(n, blocks, width, self.shape.incomplete)
        process = Process(1.0 if self.alpha is None else float(self.alpha), float(self.discount))
        base = self.base.standardised(shape) if self.base else first_base(n, blocks, width)
        learning = Moves(learn_alpha=self.alpha is None, learn_base=self.base is None)
        sharp = prepared.values[order].reshape(n, blocks, width)
        blurred = None if prepared.blurred is None else prepared.blurred[order].reshape(sharp.shape)

        def chain(number: int) -> Chain:
            rng = stream(seed, 1 + number)
            plain = Chain(rng, sharp, process, base, learning, shape)
            return (
                plain if blurred is None else Chain(rng, blurred, process, base, learning, shape, twin=plain)
            )

        chains = work.map(chain, range(self.schedule.chains))
        return run_chains(chains, shape, self.schedule, prepared.is_crowded, progress)

    @lazy
    def expected_components(self) -> float:
        """A guess: the usual number, or more if the process was set to favour more."""
        n = self.shape.n
        favoured = expected_clusters(n, 0.5 if self.alpha is None else self.alpha, self.discount)
        return min(n, MAX_COMPONENTS, max(USUAL_COMPONENTS, round(favoured)))


def _caveats(prepared: Prepared, run: Run) -> list[Caveat]:
    caveats = []
    if not run.diagnostics.converged:
        message = (
            f"The chains disagree (R-hat {run.diagnostics.r_hat:.2f}), so `cluster_count` and intervals are "
            "rough, and another seed may give other labels. More `sweeps` and `burn_in` may help."
        )
        caveats.append(Caveat("not_converged", message))
    if run.traces[..., COUNT].max() == MAX_COMPONENTS:
        message = (
            f"The sampler reached its limit of {MAX_COMPONENTS} components; the posterior may hold more."
        )
        caveats.append(Caveat("component_limit", message))
    if len(strays := np.flatnonzero(prepared.strays >= 0)):
        message = f"These rows lie far from all the rest. Check them for errors: {_listed(strays)}."
        caveats.append(Caveat("stray_rows", message))
    return caveats


def _listed(numbers: Ints) -> str:
    return ", ".join(map(str, numbers[:10])) + (f" and {len(numbers) - 10} more" if len(numbers) > 10 else "")
