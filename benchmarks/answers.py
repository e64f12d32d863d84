"""Answers from data"""

import bbstat
import httpx2 as httpx
import numpy as np
from scipy import stats

from benchmarks import measure
from benchmarks.measure import duration, in_process, over_http, row, versus

SIMULATIONS = 4000


def dirichlet_weights(rng, values, statistic):
    """The plain method, in chunks that stay in the cache."""
    values, chunk = np.sort(values), max(1, 500_000 // len(values))
    for _ in range(SIMULATIONS // chunk):
        weights = rng.dirichlet(np.ones(len(values)), chunk)
        if statistic == "mean":
            weights @ values
        else:
            values[(weights.cumsum(axis=1) < 0.95).sum(axis=1)]


def peers(rng, values, statistic):
    name, arguments = ("mean", None) if statistic == "mean" else ("quantile", {"quantile": 0.95})
    function = np.mean if statistic == "mean" else lambda sample, axis: np.quantile(sample, 0.95, axis=axis)
    resampling = {"n_resamples": SIMULATIONS, "batch": 50}
    return {
        "`rng.dirichlet` weights": lambda: dirichlet_weights(rng, values, statistic),
        "bbstat": lambda: bbstat.bootstrap(
            values, name, n_boot=SIMULATIONS, blocksize=50, fn_kwargs=arguments
        ),
        "`scipy.stats.bootstrap`": lambda: stats.bootstrap(
            (values,), function, method="percentile", **resampling
        ),
    }


def coverage(server, rng, runs, alpha, discount):
    """The share of 95% intervals, with both parameters fitted, that hold the true number of new kinds."""
    hits = 0
    with httpx.Client(base_url=server.url) as client:
        for _ in range(runs):
            request = {"n": 10_000, "alpha": alpha, "discount": discount, "seed": int(rng.integers(2**50))}
            tables = np.array(client.post("/sample/crp", json=request).json()["draws"][0]["assignments"])
            request = {
                "counts": np.bincount(tables[:2000]).tolist(),
                "future": [8000],
                "method": "pitman_yor",
            }
            forecast = client.post("/predict/novelty", json=request).json()["forecasts"][0]
            hits += forecast["lower"] <= tables.max() - tables[:2000].max() <= forecast["upper"]
    return hits / runs


def run(server, options):
    rng = np.random.default_rng(1)
    measure.heading(*measure.VERSUS)
    for n, goals in ((100_000, {"mean": "100x", "p95": "200x"}), (1000, {"mean": "1x", "p95": "1x"})):
        values = rng.lognormal(3, 1, n)
        for statistic, goal in goals.items():
            ours = over_http(
                server, "/posterior/statistics", {"observations": values, "statistics": [statistic]}, runs=30
            )
            for peer, function in peers(rng, values, statistic).items():
                versus(
                    f"{statistic}, n = {n:,}",
                    ours,
                    peer,
                    in_process(function, 3),
                    goal * ("dirichlet" in peer),
                )

    print()
    measure.heading("Job", "Measured", "Goal")
    body = {"observations": rng.lognormal(3, 1, 2_000_000), "statistics": ["mean", "std", "p95"]}
    seconds = over_http(server, "/posterior/statistics", body, runs=3)
    peak = f"{duration(seconds)}; the server peaks at {measure.memory(server, 'VmHWM'):.0f} MiB"
    row("Three statistics of 2 million observations", peak, "2 s; 500 MiB")
    for kind, ids in (("numbers", rng.permutation(10**6)), ("strings", [f"user-{k}" for k in range(10**6)])):
        arms = [
            {
                "name": str(arm),
                "observations": rng.lognormal(3, 1, 500_000).round(2),
                "units": ids[arm::2] if kind == "strings" else ids[arm::2].copy(),
            }
            for arm in (0, 1)
        ]
        seconds = over_http(server, "/posterior/compare", {"samples": arms}, runs=4)
        row(f"A comparison of a million units, named by {kind}", duration(seconds), "1 s")
    times, kinds = np.unique(np.unique(rng.zipf(1.4, 10**6), return_counts=True)[1], return_counts=True)
    histogram = [{"times": int(each), "kinds": int(count)} for each, count in zip(times, kinds, strict=True)]
    slowest = max(
        over_http(server, "/predict/novelty", {"histogram": histogram, "future": [10**k]}) for k in range(13)
    )
    row(f"Novelty from {len(histogram)} bars, the slowest horizon of 1 to 10^12", duration(slowest), "100 ms")
    for alpha, discount in ((50, 0), (20, 0.25), (300, 0.6), (10, 0.85)):
        share = coverage(server, rng, 2000, alpha, discount)
        row(
            f"Pitman-Yor coverage, alpha {alpha}, discount {discount}, 2,000 runs",
            f"{share:.1%}",
            "93 to 97%",
        )
