"""Geweke's (2004) test of the steps that learn alpha and the base and that sample missing cells.

Draw everything from the prior, then alternate a sweep with fresh data given the state. A correct
sampler leaves the prior unchanged. Each replicate starts afresh, so the results are independent.
The prior is written out here as the docs state it. Cells with widths have no law to draw data from, so here
their variances are absent, or all zero, which takes the sampler down its paths for widths.
"""

import numpy as np
import pytest

from stickbreaker.core.mixture.sampler.process import Process
from stickbreaker.core.mixture.sampler.state import FIRST, Base, Cells, new_state
from stickbreaker.core.mixture.sampler.sweep import Moves, sweep
from tests.laws import assert_same_law

N, REPLICATES, ROUNDS = 5, 1200, 4
MISSING = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]], bool)
SHARES, STARTS = np.array([1, 0.5, 0.3, 0.2, 0.6, 0.4]), np.array([1, 4, 6])
HAS_LEVEL = np.array([[1, 1], [1, 0], [1, 1], [0, 1], [1, 1]], bool)


def wishart(rng, df, scale):
    """For a stack of blocks, by Bartlett's decomposition."""
    blocks, width, _ = scale.shape
    chi = np.sqrt(rng.chisquare(df - np.arange(width), (blocks, width)))
    root = np.linalg.cholesky(scale) @ (
        np.tril(rng.normal(size=scale.shape), -1) + chi[:, None] * np.eye(width)
    )
    return root @ root.swapaxes(1, 2)


def draw_everything(rng, shape, discount, factors=0, widths=False, stretch=1.0):
    """`stretch` makes the prior wrong."""
    blocks, width = shape
    while (excess := (width + 2) * np.exp(rng.normal())) > N + width + 2:
        pass
    df = width + 1 + excess / stretch
    scale = wishart(rng, width + 1, np.tile(np.eye(width), (blocks, 1, 1)) * stretch * df / 2 / (width + 1))
    process = Process(stretch * rng.exponential(0.5), discount)
    starts, mean_precision = STARTS[: factors + 1], rng.uniform(0, 10 / (N + 10)) / stretch
    strengths = np.diff(starts) * np.exp(2 * rng.normal(size=factors)) * stretch**2
    base = Base(np.zeros(shape), mean_precision, df, scale, SHARES[: starts[-1]], starts, strengths)

    points = np.where(MISSING, np.nan, 0)[:, : blocks * width].reshape(N, *shape)
    cells = Cells(points, np.zeros((N * widths, *shape)), np.zeros((N, factors), np.int16))
    state, sizes = new_state(cells, starts[-1]), []
    for row in range(N):
        weights = np.cumsum([*np.subtract(sizes, discount), process.alpha + discount * len(sizes)])
        table = int(np.searchsorted(weights, rng.random() * weights[-1]))
        if table == len(sizes):
            sizes.append(0)
            root = np.linalg.cholesky(np.linalg.inv(wishart(rng, df, np.linalg.inv(scale))))
            state.components.whiteners[FIRST + table] = np.tril(np.linalg.inv(root))
            state.components.means[FIRST + table] = (
                np.matvec(root, rng.normal(size=shape)) / base.mean_precision**0.5
            )
            for levels, strength in zip(map(slice, starts, starts[1:]), strengths, strict=True):
                shares = rng.dirichlet(strength * SHARES[levels])
                state.components.log_shares[FIRST + table, levels] = np.log(np.maximum(shares, 1e-300))
        sizes[table] += 1
        state.rows.assignments[row] = FIRST + table
    draw_data(rng, state)
    return state, process, base


def draw_data(rng, state):
    rows, (means, whiteners, _, _, log_shares) = state.rows, state.components
    noise = np.linalg.solve(whiteners[rows.assignments], rng.normal(size=(*rows.values.shape, 1)))
    rows.values[:] = means[rows.assignments] + noise[..., 0]
    rows.observed[:] = np.where(np.isnan(rows.observed), np.nan, rows.values)
    bids = log_shares[rows.assignments] + rng.gumbel(size=(N, log_shares.shape[1]))
    for factor in range(rows.codes.shape[1]):
        start, stop = STARTS[factor : factor + 2]
        rows.codes[:, factor] = HAS_LEVEL[:, factor] * (start + bids[:, start:stop].argmax(axis=1))


def features(rng, state, process, base):
    seats, (means, whiteners, _, _, log_shares) = state.rows.assignments, state.components
    found = {
        "alpha": process.alpha,
        "mean_precision": base.mean_precision,
        "df": base.df,
        "components": len(set(seats)) + rng.random(),
        **{f"company of row {row}": np.sum(seats == seats[row]) + rng.random() for row in range(N)},
    }
    if base.mean.size:
        residuals = np.matvec(whiteners[seats], state.rows.values - means[seats])
        found["scale"] = np.linalg.eigvalsh(base.scale / base.df).prod()
        found["scale's corner"] = base.scale[-1, -1, 0] / base.df
        found |= {f"residual of row {row}": np.square(residuals[row]).sum() for row in range(N)}
    for factor, (strength, codes) in enumerate(zip(base.strengths, state.rows.codes.T, strict=True)):
        found[f"strength {factor}"] = strength
        found[f"agreement in factor {factor}"] = np.sum(codes == codes[0]) + rng.random()
        found[f"share of own level {factor}"] = np.exp(log_shares[seats[0], codes[0]]) + rng.random() / 100
    return found


def after_sweeps(rng, scan, state, process, base):
    moves = Moves(
        True, 1, draw_components=True, learn_alpha=True, learn_base=True, impute=True, stop=N, **{scan: True}
    )
    for round_number in range(ROUNDS):
        if round_number:
            draw_data(rng, state)
        alpha, mean_precision, df = sweep(rng, state, process, base, moves, np.zeros((4, 3)))
        process, base = process._replace(alpha=alpha), base._replace(mean_precision=mean_precision, df=df)
    return features(rng, state, process, base)


def compare(scan, *prior, **options):
    """Each feature's values under the prior, and after sweeps."""
    rng = np.random.default_rng(2)
    before = [features(rng, *draw_everything(rng, *prior, **options)) for _ in range(REPLICATES)]
    after = [after_sweeps(rng, scan, *draw_everything(rng, *prior, **options)) for _ in range(REPLICATES)]
    return {name: ([row[name] for row in before], [row[name] for row in after]) for name in before[0]}


@pytest.mark.parametrize(
    ("scan", "shape", "discount", "factors", "widths"),
    [
        ("collapsed", (1, 3), 0.0, 0, False),
        ("conditional", (1, 3), 0.4, 0, False),
        ("collapsed", (3, 1), 0.2, 2, False),
        ("collapsed", (1, 3), 0.2, 2, True),
        ("conditional", (3, 1), 0.0, 2, True),
        ("conditional", (0, 1), 0.3, 2, True),
    ],
)
def test_sweeps_leave_the_joint_law_unchanged(scan, shape, discount, factors, widths):
    for before, after in compare(scan, shape, discount, factors, widths).values():
        assert_same_law(before, after)


def test_a_wrong_prior_is_noticed_in_every_hyperparameter():
    found = compare("collapsed", (1, 3), 0.0, factors=2, stretch=1.7)
    for name in ("alpha", "mean_precision", "df", "scale", "strength 0", "strength 1"):
        with pytest.raises(AssertionError):
            assert_same_law(*found[name])
