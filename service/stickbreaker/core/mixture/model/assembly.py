"""Building the model from sampled draws, and putting back what `preparation` set aside."""

import numpy as np

from stickbreaker.core.arrays import Flags, Ints, Matrices
from stickbreaker.core.mixture.columns.preparation import Prepared
from stickbreaker.core.mixture.model.fitted import NEW, Model, Terms
from stickbreaker.core.mixture.queries.scoring import SIMULATIONS, row_effort, simulate_tails
from stickbreaker.core.mixture.sampler.blocks import MatrixStack, whiteners_of
from stickbreaker.core.mixture.sampler.chain import Draw
from stickbreaker.core.mixture.sampler.schedule import Shape, density_effort

MODEL_BYTES = 4 * 2**20  # before base64; one draw alone may take 5 MiB
ROW_EFFORT, FEWEST_DRAWS = 4000, 64  # what scoring a row should cost, if so many draws allow it
TAIL_EFFORT = 2.5e8


def draws_that_fit(draws: list[Draw], n_stray_clusters: int, shape: Shape) -> int:
    """How many of the first draws a model can hold."""
    terms = np.cumsum([len(draw.weights) + n_stray_clusters for draw in draws])
    small = np.count_nonzero(8 * terms * (shape.entries + 2) <= MODEL_BYTES)
    quick = np.count_nonzero(terms * density_effort(shape.blocks, shape.width) <= ROW_EFFORT)
    return max(1, min(int(small), max(int(quick), FEWEST_DRAWS)))


def assemble(draws: list[Draw], clusters: list[Ints], prepared: Prepared, shape: Shape) -> Model:
    """`clusters` gives, for each draw, the cluster of each component and then of each group of strays."""
    parts = [_terms(draw, numbers, prepared, shape) for draw, numbers in zip(draws, clusters, strict=True)]
    terms = Terms(*(np.ascontiguousarray(np.concatenate(field)) for field in zip(*parts, strict=True)))
    simulations = int(np.clip(TAIL_EFFORT / row_effort(terms), SIMULATIONS // 4, SIMULATIONS))
    return Model(prepared.units, terms, simulate_tails(terms, simulations))


def _terms(draw: Draw, clusters: Ints, prepared: Prepared, shape: Shape) -> Terms:
    base, n_strays = draw.base, len(prepared.stray_means)
    stray_shares = np.bincount(prepared.strays + 1)[1:] / shape.n
    weights = draw.weights * (1 - stray_shares.sum())
    means, whiteners = _with_constant_columns(
        np.concatenate([draw.gaussians.means, base.mean[None]]),
        np.concatenate([draw.gaussians.whiteners, whiteners_of(base.scale[None])[0]]),
        prepared.varying,
        shape,
    )
    strays = np.eye(shape.width) / prepared.stray_spreads.reshape(n_strays, shape.blocks, shape.width, 1)
    return Terms(
        np.append(clusters, NEW),
        np.concatenate([weights[:-1], stray_shares, weights[-1:]]),
        np.concatenate([means[:-1], prepared.stray_means.reshape(-1, *means.shape[1:]), means[-1:]]),
        np.concatenate([whiteners[:-1], strays, whiteners[-1:]]),
        np.array([base.mean_precision]),
        np.array([base.df + (shape.width - base.mean.shape[1])]),
    )


def _with_constant_columns(
    means: Matrices, whiteners: MatrixStack, varying: Flags, shape: Shape
) -> tuple[Matrices, MatrixStack]:
    """A constant column is independent of the others, with variance 1 in its own tiny standard unit."""
    if varying.all():
        return means, whiteners
    count, kept = len(means), np.flatnonzero(varying)
    all_means = np.zeros((count, len(varying)))
    all_means[:, kept] = means.reshape(count, -1)
    all_whiteners = np.tile(np.eye(shape.width), (count, shape.blocks, 1, 1))
    if shape.width == 1:
        all_whiteners[:, kept] = whiteners
    else:
        all_whiteners[:, :, kept[:, None], kept] = whiteners
    return all_means.reshape(count, shape.blocks, shape.width), all_whiteners
