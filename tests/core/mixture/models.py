"""Small fitted models, their terms as SciPy distributions, and rules for integrating over them."""

import numpy as np
from scipy import stats

from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.queries.scoring import score
from tests.core.mixture.examples import fit

QUICK = {"chains": 2, "sweeps": 16, "burn_in": 30}
PLANS = Heading("plan", "category", ("free", "pro", "team"))


def scores(model, rows, level=0.95):
    return score(model, Table(model.headings, np.asarray(rows, float).reshape(len(rows), -1)), level)


def densities(model, rows):
    return np.exp(scores(model, rows).log_density)


def learned(*columns, **options):
    """A model of columns that each come with a type or a heading."""
    headings = [Heading("x", kind) if isinstance(kind, str) else kind for kind, _ in columns]
    cells = np.column_stack([values for _, values in columns]).astype(float)
    return fit(Table(tuple(headings), cells), **QUICK | options).model


def units(model):
    """The centres and spreads of a model whose columns are only standardised."""
    assert not any(scale.warp.knee or scale.step or scale.spikes for scale in model.coding.scales)
    return np.transpose([(scale.centre, scale.spread) for scale in model.coding.scales])


def line(centre, spread, n=4001, reach=10):
    """Nodes and weights for an integral over all numbers."""
    nodes = np.linspace(-reach, reach, n)
    return centre + spread * np.sinh(nodes), spread * np.cosh(nodes) * (nodes[1] - nodes[0])


def half_line(n=2000):
    """For an integral over positive numbers."""
    nodes = np.linspace(-14, 14, n)
    return np.exp(nodes), np.exp(nodes) * (nodes[1] - nodes[0])


def grid(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def laws(model):
    """Each term of the model as SciPy distributions, one for each block."""
    terms, draw = model.terms, 0
    for cluster, means, whiteners in zip(terms.clusters, terms.means, terms.whiteners, strict=True):
        shapes = np.linalg.inv(whiteners.swapaxes(1, 2) @ whiteners)
        if cluster != -1:
            yield list(map(stats.multivariate_normal, means, shapes))
        else:
            freedom = terms.dfs[draw] - means.shape[1] + 1
            shapes *= (1 + 1 / terms.mean_precisions[draw]) / freedom
            yield [
                stats.multivariate_t(mean, shape, freedom) for mean, shape in zip(means, shapes, strict=True)
            ]
            draw += 1
