"""Samplers"""

import time

import numpy as np

from benchmarks import measure
from benchmarks.measure import ARROW, in_process, over_http, row, versus
from tests.servers import serve

ALPHA = 10.0


def textbook_restaurant(rng, n):
    sizes = []
    for customer in range(n):
        table = rng.choice(len(sizes) + 1, p=np.array([*sizes, ALPHA]) / (customer + ALPHA))
        if table == len(sizes):
            sizes.append(0)
        sizes[table] += 1


def textbook_sticks(rng, draws, atoms):
    breaks = rng.beta(1, ALPHA, (draws, atoms))
    breaks[:, 1:] *= np.cumprod(1 - breaks[:, :-1], axis=1)
    return {"atoms": rng.normal(size=(draws, atoms)), "weights": breaks}


def run(server, options):
    rng = np.random.default_rng(0)
    measure.heading(*measure.VERSUS)
    ours = over_http(server, "/sample/crp", {"n": 10**6, "alpha": ALPHA}, runs=30)
    theirs = 100 * in_process(lambda: textbook_restaurant(rng, 10**4))
    versus("Restaurant, n = 10^6, JSON", ours, "the `rng.choice` loop, scaled from 10^4", theirs, "1,000x")

    body = {"alpha": ALPHA, "truncation": 200, "draws": 10_000}
    ours, theirs = (
        over_http(server, "/sample/stick", body, ARROW, 30),
        in_process(lambda: textbook_sticks(rng, 10_000, 200)),
    )
    versus(
        "Sticks, 10,000 draws of 200 atoms, Arrow", ours, "`rng.beta`, `cumprod`, `rng.normal`", theirs, "2x"
    )
    arrays = textbook_sticks(rng, 10_000, 200)
    ours, theirs = over_http(server, "/sample/stick", body), in_process(lambda: measure.encode(arrays))
    versus("The same, JSON", ours, "`orjson.dumps` of finished arrays", theirs, "0.7x")
    ours = 1 / measure.requests_a_second(f"{server.url}/sample/crp", {"n": 100, "alpha": 1.0})
    versus(
        "Restaurant, n = 100, under load",
        ours,
        "an empty FastAPI route",
        1 / measure.empty_route_rate(),
        "0.5x",
    )

    print()
    measure.heading("Nanoseconds a customer", "n = 10^5", "n = 10^6", "n = 10^7")
    for discount in (0, 0.5, 0.9):
        bodies = [{"n": n, "alpha": ALPHA, "discount": discount} for n in (10**5, 10**6, 10**7)]
        row(
            f"discount {discount}",
            *(f"{1e9 * over_http(server, '/sample/crp', each) / each['n']:.1f}" for each in bodies),
        )

    print()
    measure.heading("A reply of 1 GB, on a fresh server", "Time", "Rise in peak memory (goal: under 100 MiB)")
    for name, path, body in (
        ("Sticks, JSON", "/sample/stick", {"alpha": ALPHA, "draws": 135_000}),
        ("Restaurants of 10 million, JSON", "/sample/crp", {"n": 10**7, "alpha": ALPHA, "draws": 42}),
    ):
        with serve() as fresh:
            seconds, rise = measure.peak_rise(
                fresh, lambda path=path, body=body: over_http(fresh, path, body, runs=1)
            )
        row(name, measure.duration(seconds), f"{rise:.0f} MiB")

    def start():
        began = time.perf_counter()
        with serve():
            return time.perf_counter() - began

    ready = measure.duration(measure.median_of(start, 4, 20))
    print(f"\nFrom starting to ready, with kernels cached: {ready} (goal: 3 s)")
