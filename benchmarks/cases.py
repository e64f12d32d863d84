"""The inputs of `floors`: every operation, in the shapes that are easy to forget."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

NORMAL = {"type": "normal"}
VECTORS = {"type": "multivariate_normal", "mean": [0] * 8, "covariance": (np.eye(8) + 0.3).tolist()}
MIXED = {
    "type": "mixture",
    "components": [{"weight": 1, "distribution": base} for base in (NORMAL, {"type": "gamma", "shape": 2})],
}
rng = np.random.Generator(np.random.SFC64(2027))


@dataclass(frozen=True)
class Case:
    """`body(size)` is the request; `variates(size)` draws the random numbers that it cannot do without."""

    name: str
    path: str
    usual: int
    body: Callable
    variates: Callable = field(default=lambda size: None)


def words(size, kinds=10**12):
    return [f"key-{number:x}" for number in rng.integers(kinds, size=size).tolist()]


def sticks(size, columns=1):
    return rng.standard_exponential(size), rng.standard_normal(size * columns)


def stick_case(name, base, variates):
    def body(size):
        return {"alpha": 25, "truncation": 500, "draws": size // 500, "base": base}

    return Case(f"Sticks, {name}", "/sample/stick", 500_000, body, variates)


def arms(count, size):
    return [
        {"name": f"arm {number}", "observations": rng.gamma(2, 9, size // count)} for number in range(count)
    ]


def simulated(count=1):
    """One variate for each of the 4,000 simulations of each statistic, which is the least conceivable."""
    return lambda size: rng.standard_normal(4000 * count)


def choices(size):
    return rng.standard_exponential(size), rng.random(size)


def data(size):
    return {"alpha": 2, "base": NORMAL, "observations": rng.gamma(3, 2, size)}


BULK = [
    stick_case("normal base", NORMAL, sticks),
    stick_case("vectors of 8", VECTORS, lambda size: sticks(size, 8)),
    stick_case(
        "mixture base",
        MIXED,
        lambda size: (choices(size), rng.standard_gamma(2, size // 2), rng.normal(size=size // 2)),
    ),
    stick_case("100,000 strings", {"type": "categorical", "values": words(100_000)}, choices),
    Case(
        "Sticks, one draw, discount 0.9",
        "/sample/stick",
        500_000,
        lambda size: {"alpha": 2, "discount": 0.9, "truncation": size},
        lambda size: (rng.beta(0.1, 1000, size), rng.standard_normal(size)),
    ),
    Case("Restaurant", "/sample/crp", 10**6, lambda size: {"n": size, "alpha": 30}, rng.random),
    Case(
        "Restaurant, discount 0.9",
        "/sample/crp",
        10**6,
        lambda size: {"n": size, "alpha": 2, "discount": 0.9},
        rng.random,
    ),
    Case(
        "Restaurants of 3",
        "/sample/crp",
        100_000,
        lambda size: {"n": 3, "alpha": 1, "draws": size},
        lambda size: rng.random(3 * size),
    ),
    Case(
        "Urn",
        "/sample/urn",
        500_000,
        lambda size: {"n": 5000, "alpha": 40, "draws": size // 5000},
        rng.random,
    ),
    Case(
        "Marginals of 3 cells",
        "/sample/marginal",
        100_000,
        lambda size: {"alpha": 6, "edges": [-0.4, 0.7], "draws": size},
        lambda size: rng.standard_gamma(2, 3 * size),
    ),
    Case(
        "Marginals, edges",
        "/sample/marginal",
        1000,
        lambda size: {"alpha": 50, "edges": np.linspace(-3, 3, size), "draws": 100},
        lambda size: rng.standard_gamma(0.01, 100 * size),
    ),
    Case("Posterior, distinct numbers", "/posterior", 100_000, data),
    Case(
        "Posterior, distinct strings",
        "/posterior",
        100_000,
        lambda size: {"alpha": 2, "observations": words(size)},
    ),
    Case(
        "Posterior, vectors",
        "/posterior",
        100_000,
        lambda size: {"alpha": 2, "observations": rng.random((size, 3))},
    ),
    Case(
        "Posterior, CDF points",
        "/posterior",
        1000,
        lambda size: {**data(10 * size), "at": np.linspace(0, 20, size)},
    ),
    Case(
        "Posterior, draws",
        "/posterior",
        500_000,
        lambda size: {**data(1000), "draws": size // 1000},
        rng.standard_exponential,
    ),
    Case("Predict, distinct numbers", "/predict", 100_000, data),
    Case(
        "Predict, repeated strings",
        "/predict",
        100_000,
        lambda size: {"alpha": 2, "observations": words(size, 5000)},
    ),
    Case(
        "Predict, futures",
        "/predict",
        500_000,
        lambda size: {**data(5000), "steps": 1000, "draws": size // 1000},
        rng.random,
    ),
    Case(
        "Statistics, three",
        "/posterior/statistics",
        100_000,
        lambda size: {"observations": rng.gamma(1, 7, size), "statistics": ["mean", "std", "p99"]},
        simulated(3),
    ),
    Case(
        "Statistics, std with alpha 20",
        "/posterior/statistics",
        100_000,
        lambda size: {**data(size), "alpha": 20, "statistics": ["std"]},
        lambda size: sticks(4000 * 20 * 7),
    ),
    Case(
        "Compare, 2 samples",
        "/posterior/compare",
        100_000,
        lambda size: {"samples": arms(2, size)},
        simulated(2),
    ),
    Case(
        "Compare, 100 samples",
        "/posterior/compare",
        100_000,
        lambda size: {"samples": arms(100, size)},
        simulated(100),
    ),
    Case("Novelty, strings", "/predict/novelty", 100_000, lambda size: {"observations": words(size, size)}),
    Case("Table count", "/prior/clusters", 10_000, lambda size: {"n": size, "alpha": 5, "discount": 0.3}),
]

FEW = {"observations": [2.1, 3.4, 2.2, 5.0, 4.1, 3.3, 2.9, 3.8]}
SMALL = [
    ("/sample/stick", {"alpha": 2}),
    ("/sample/crp", {"n": 100, "alpha": 2}),
    ("/sample/urn", {"n": 100, "alpha": 2}),
    ("/sample/marginal", {"alpha": 2, "edges": [-1, 0, 1]}),
    ("/prior/clusters", {"n": 100, "alpha": 2}),
    ("/posterior", {"alpha": 2, "base": NORMAL, **FEW, "at": [3]}),
    ("/predict", {"alpha": 2, "observations": list("abacab")}),
    ("/predict/novelty", {"counts": [9, 4, 2, 1, 1], "alpha": 2, "discount": 0.2}),
    ("/predict/novelty", {"counts": [9, 4, 2, 1, 1]}),
    ("/posterior/statistics", FEW),
    ("/posterior/compare", {"samples": [{"name": "a", **FEW}, {"name": "b", **FEW}]}),
]
