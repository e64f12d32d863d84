"""The flexible model: a law for the rates at which kinds occur, and its priors.

A kind's rate x is its expected count in a sample of this size. Log rates u are a Poisson process with
intensity v, so the number of kinds seen r times is Poisson, independently for each r, with mean

    mu_r = integral of v(u) Poisson(r; x) du.

With u measured from a typical log rate,

    log v(u) = level - discount u - tilt x - bend u^2 / 2 - (floor / x)^4 + walk(u).

The first three terms are the Pitman-Yor process in a large sample, with tilt = alpha / n. A bend makes
the population finite and lognormal, and a sharp one makes it even. A floor ends it abruptly at a least
rate, as a rule for inclusion does. The walk, whose slope is a Brownian motion, allows any other smooth
shape. Every term is linear in one coefficient, and each coefficient's prior is normal.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from stickbreaker.core import portable
from stickbreaker.core.abundances import Abundances
from stickbreaker.core.arrays import Floats, Matrix

LARGEST_COUNT = 30  # kinds seen more often say next to nothing about the unseen ones
FINEST_COUNT = 1e6  # no count is held to the model more closely than one of this size: to 0.1%
STRAY_KINDS = 0.003  # expected at each high count, so that a few common kinds cannot veto a shape
PRIOR_KINDS = 0.5  # the level has Jeffreys' prior, which is worth half a kind among the low counts
SLACK = 0.35  # the relative doubt in a shape's bend or floor, which bridges the gap to the next shape
KNOTS = np.array([-12, -9, -7, -5.5, -4.25, -3.25, -2.5, -1.75, -1, -0.25, 0.5, 1.25, 2, 2.75])  # log rates
_ROOT_GAPS = np.sqrt(np.gradient(KNOTS)).tolist()


class Model(NamedTuple):
    """The integral as a sum over nodes: mu = poisson @ exp(log_widths + coefficients @ terms) + strays."""

    counts: Floats  # of the kinds seen once, twice and so on
    trust: Floats  # the power to which each count's likelihood is raised
    strays: Floats
    rates: Floats
    log_widths: Floats
    poisson: Matrix  # a row for each count, and a column for each node
    terms: Matrix  # a row for each term of log v


class Prior(NamedTuple):
    """Independent normal coefficients for the first so many terms."""

    means: Floats
    stds: Floats


class Shape(NamedTuple):
    """One of the hypotheses that the forecast averages over."""

    probability: float
    bend: float = 0.0  # 1 / the variance of a lognormal population's log rates
    step: float = 0.0  # how far the walk's slope wanders in one unit of log rate
    floor: float = 0.0  # as a share of the typical rate
    has_discount: bool = True


_BENDS = (0.04, 0.1, 0.25, 0.6, 1.5, 4, 15, 100, 2000)
_FLOORS = (0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4, 0.56)
# The roughest walk can hold a second population of rare kinds. No sample tells where that ends.
_WALKS = ((0.1, 0), (0.3, 0), (1, 0), (3, 0), (3, 0.005), (3, 0.03))
SHAPES = [
    Shape(0.24),  # the Pitman-Yor process
    Shape(0.06, has_discount=False),  # the Dirichlet process
    *(Shape(0.28 / len(_BENDS), bend=bend) for bend in _BENDS),
    *(Shape(0.32 / len(_FLOORS), floor=floor, step=0.8) for floor in _FLOORS),
    *(Shape(0.1 / len(_WALKS), step=step, floor=floor) for step, floor in _WALKS),
]


def low_counts(data: Abundances) -> Floats:
    """The numbers of kinds seen once, twice and so on, up to `LARGEST_COUNT` times."""
    counts, is_low = np.zeros(LARGEST_COUNT), data.times <= LARGEST_COUNT
    counts[data.times[is_low].astype(int) - 1] = data.kinds[is_low]
    return counts


def model_of(counts: Floats, n_removed: int = 0) -> Model:
    """The model of these `low_counts`, the first `n_removed` of which are unknown."""
    times = np.arange(1.0, LARGEST_COUNT + 1)
    # Good and Turing's estimate of the mean rate of these kinds, with half a kind seen twice added.
    centre = math.log(((times * counts)[1:].sum() + 1) / (counts.sum() + 0.5))
    logs, widths = _nodes(centre)
    rates = portable.exp(logs)
    poisson = portable.exp(times[:, None] * logs - rates - special.gammaln(times + 1)[:, None])
    turns = np.maximum(0, np.where(centre > KNOTS, -1, 1)[:, None] * (logs - KNOTS[:, None]))
    offsets = logs - centre
    terms = [
        np.ones_like(logs),  # level
        -offsets,  # discount
        math.exp(centre) - rates,  # tilt
        -offsets * offsets / 2,  # bend
        -portable.exp(-4 * offsets),  # floor
        *turns,  # the walk's changes of slope, outwards from the centre
    ]
    trust = (times > n_removed) / (1 + np.maximum(counts, counts[1:].max()) / FINEST_COUNT)
    strays = STRAY_KINDS * (1 - 1 / times) ** 4 + 1e-100
    return Model(counts, trust, strays, rates, special.xlogy(1, widths), poisson, np.array(terms))


def _nodes(centre: float) -> tuple[Floats, Floats]:
    """Log rates and their widths, for the trapezoid rule, which a smooth change of variable keeps accurate.

    Nodes are 0.2 apart. They close to 0.02 at the centre, where an even population lies, and open to 1 among
    rates too low for the data to resolve. They run from e^-35 of the centre to past `LARGEST_COUNT`.
    """
    n_resolved = 28 + 5 * max(centre, 0.0)  # nodes below the centre, before they open out
    steps = np.arange(-34 - math.ceil(n_resolved), (4.4 - centre) / 0.2 + 9)
    near, far = special.expit(steps / 4), (steps + n_resolved) / 3
    logs = centre + 0.2 * steps - 2.88 * (near - 0.5) + 2.4 * special.log_expit(far)
    return logs, 0.2 - 0.72 * near * (1 - near) + 0.8 * special.expit(-far)


def prior_of(shape: Shape, model: Model, tilt: float) -> Prior:
    """`tilt` is alpha / n from the Pitman-Yor fit, which the commonest kinds decide."""
    tilt = 0.0 if shape.bend else tilt
    # A change of slope moves a bend's peak: by about the population's own spread, and by 0.2 at least.
    freedom = shape.bend + (0.2 * shape.bend) ** 2 + shape.step**2
    normals = [
        (math.log(model.counts.sum() + PRIOR_KINDS), 100.0),  # level: as good as flat
        (0.25, math.sqrt(0.5**2 + freedom)) if shape.has_discount else (0.0, 0.0),
        (tilt, (0.5 if shape.has_discount else 0.3) * tilt),
        (shape.bend, SLACK * shape.bend),
        (shape.floor**4, SLACK * shape.floor**4),
    ]
    if shape.step:
        normals += [(0.0, shape.step * root) for root in _ROOT_GAPS]
    return Prior(*np.array(normals).T.copy())
