"""Geweke's (2004) test of the steps that learn alpha and the base and that sample missing cells.

Draw everything from the prior, then alternate a sweep with fresh data given the state. A correct
sampler leaves the prior unchanged. Each replicate starts afresh, so the results are independent.
The prior is written out here as the docs state it.
"""

import numpy as np
import pytest

from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from tests.laws import assert_same_law

N, COLUMNS, REPLICATES, ROUNDS = 5, 3, 1200, 4
MISSING = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]], bool)


def wishart(rng, df, scale):
    """For a stack of blocks, by Bartlett's decomposition."""
    blocks, width, _ = scale.shape
    chi = np.sqrt(rng.chisquare(df - np.arange(width), (blocks, width)))
    root = np.linalg.cholesky(scale) @ (
        np.tril(rng.normal(size=scale.shape), -1) + chi[:, None] * np.eye(width)
    )
    return root @ root.swapaxes(1, 2)


def draw_everything(rng, shape, discount, stretch=1.0):
    """`stretch` makes the prior wrong."""
    blocks, width = shape
    while (excess := (width + 2) * np.exp(rng.normal())) > N + width + 2:
        pass
    df = width + 1 + excess / stretch
    scale = wishart(rng, width + 1, np.tile(np.eye(width), (blocks, 1, 1)) * stretch * df / 2 / (width + 1))
    process = Process(stretch * rng.exponential(0.5), discount)
    base = Base(np.zeros(shape), rng.random() / N / stretch, df, scale)

    state, sizes = new_state(np.where(MISSING, np.nan, 0).reshape(N, *shape)), []
    for row in range(N):
        weights = np.cumsum([*np.subtract(sizes, discount), process.alpha + discount * len(sizes)])
        table = int(np.searchsorted(weights, rng.random() * weights[-1]))
        if table == len(sizes):
            sizes.append(0)
            root = np.linalg.cholesky(np.linalg.inv(wishart(rng, df, np.linalg.inv(scale))))
            state.gaussians.whiteners[FIRST + table] = np.tril(np.linalg.inv(root))
            state.gaussians.means[FIRST + table] = (
                np.matvec(root, rng.normal(size=shape)) / base.mean_precision**0.5
            )
        sizes[table] += 1
        state.rows.assignments[row] = FIRST + table
    draw_data(rng, state)
    return state, process, base


def draw_data(rng, state):
    rows, (means, whiteners, _) = state.rows, state.gaussians
    noise = np.linalg.solve(whiteners[rows.assignments], rng.normal(size=(*rows.values.shape, 1)))
    rows.values[:] = means[rows.assignments] + noise[..., 0]
    rows.observed[:] = np.where(np.isnan(rows.observed), np.nan, rows.values)


def features(rng, state, process, base):
    seats, (means, whiteners, _) = state.rows.assignments, state.gaussians
    residuals = np.matvec(whiteners[seats], state.rows.values - means[seats]).reshape(N, COLUMNS)
    return {
        "alpha": process.alpha,
        "mean_precision": base.mean_precision,
        "df": base.df,
        "scale": np.linalg.eigvalsh(base.scale / base.df).prod(),
        "scale's corner": base.scale[-1, -1, 0] / base.df,
        "components": len(set(seats)) + rng.random(),
        **{f"company of row {row}": np.sum(seats == seats[row]) + rng.random() for row in range(N)},
        **{f"residual of row {row}": np.square(residuals[row]).sum() for row in range(N)},
    }


def after_sweeps(rng, shape, discount, scan, stretch=1.0):
    state, process, base = draw_everything(rng, shape, discount, stretch)
    moves = Moves(
        True, 1, draw_gaussians=True, learn_alpha=True, learn_base=True, impute=True, stop=N, **{scan: True}
    )
    for round_number in range(ROUNDS):
        if round_number:
            draw_data(rng, state)
        alpha, mean_precision, df = sweep(rng, state, process, base, moves, np.zeros((4, 3)))
        process, base = process._replace(alpha=alpha), base._replace(mean_precision=mean_precision, df=df)
    return features(rng, state, process, base)


def compare(shape, discount, scan, stretch=1.0):
    """Each feature's values under the prior, and after sweeps."""
    rng = np.random.default_rng(2)
    before = [features(rng, *draw_everything(rng, shape, discount, stretch)) for _ in range(REPLICATES)]
    after = [after_sweeps(rng, shape, discount, scan, stretch) for _ in range(REPLICATES)]
    return {name: ([row[name] for row in before], [row[name] for row in after]) for name in before[0]}


@pytest.mark.parametrize(
    ("shape", "discount", "scan"),
    [((1, 3), 0.0, "collapsed"), ((1, 3), 0.4, "conditional"), ((3, 1), 0.2, "collapsed")],
)
def test_sweeps_leave_the_joint_law_unchanged(shape, discount, scan):
    for before, after in compare(shape, discount, scan).values():
        assert_same_law(before, after)


def test_a_wrong_prior_is_noticed_in_every_hyperparameter():
    found = compare((1, 3), 0.0, "collapsed", stretch=1.7)
    for name in ("alpha", "mean_precision", "df", "scale"):
        with pytest.raises(AssertionError):
            assert_same_law(*found[name])
