"""Calibration of the default intervals and forecasts

Jobs run in process, with default options. Rows marked * are populations that had no say in the method.
"""

import numpy as np
import pyarrow as pa
import tea_tasting
from scipy import stats

from benchmarks import forecasts
from benchmarks.measure import heading, row
from tests.populations import (
    PROMETHEUS,
    Rare,
    Resampled,
    Scaled,
    TwoModes,
    Z,
    clustered,
    comparison,
    drawn,
    finds_a_difference,
    interval,
    linear_interpolation,
    split_by_unit,
    student_width,
)

HEAVY = {
    "lognormal(0, 1)": stats.lognorm(1),
    "lognormal(0, 2)": stats.lognorm(2),
    "Pareto(2.2)": stats.pareto(2.2),
    "3% buy lognormal(3, 2)": Rare(0.03, stats.lognorm(2, scale=np.exp(3))),
    "medical spending": Resampled("sampleSelection/RandHIE", "meddol"),
    "flight delays": Resampled("nycflights13/flights", "dep_delay"),
    "* Weibull(0.4)": stats.weibull_min(0.4),
    "* log-logistic(2.5)": stats.fisk(2.5),
    "* 10% buy lognormal(0, 1.2)": Rare(0.1, stats.lognorm(1.2)),
    "* card spending": Resampled("AER/CreditCard", "expenditure"),
    "* film votes": Resampled("ggplot2movies/movies", "votes"),
    "* doctor visits": Resampled("AER/NMES1988", "visits"),
}
REAL = [
    Resampled("nycflights13/flights", "air_time"),
    Resampled("ggplot2/diamonds", "price"),
    Resampled("ggplot2movies/movies", "length"),
    Resampled("modeldata/hpc_data", "input_fields"),
    Resampled("AER/CPS1988", "wage"),
    Resampled("modeldata/ames", "Lot_Area"),
]
OTHER_REAL = [
    Resampled("modeldata/ames", "Sale_Price"),
    Resampled("ggplot2/txhousing", "volume"),
    Resampled("openintro/loans_full_schema", "installment"),
    Resampled("modeldata/credit_data", "Price"),
    Resampled("Ecdat/BudgetFood", "totexp"),
    Resampled("ggplot2movies/movies", "budget"),
]
SMOOTH = {
    "lognormal": lambda rng: stats.lognorm(rng.uniform(0.4, 1.3), scale=0.1 * np.exp(rng.uniform(-1, 1))),
    "gamma": lambda rng: stats.gamma(rng.uniform(1, 5), scale=0.05 * np.exp(rng.uniform(-1, 1))),
    "log-logistic": lambda rng: stats.fisk(rng.uniform(2.2, 4), scale=0.1 * np.exp(rng.uniform(-1, 1))),
    "two modes": lambda rng: TwoModes(
        rng.uniform(0.5, 0.95), *(stats.lognorm(0.6, scale=s) for s in (0.03, rng.uniform(0.1, 1)))
    ),
    "real columns": lambda rng: Scaled(rng, REAL),
    "* Weibull": lambda rng: stats.weibull_min(rng.uniform(0.7, 2), scale=0.2 * np.exp(rng.uniform(-1, 1))),
    "* inverse Gaussian": lambda rng: stats.invgauss(
        rng.uniform(0.3, 2), scale=0.1 * np.exp(rng.uniform(-1, 1))
    ),
    "* shifted lognormal": lambda rng: stats.lognorm(rng.uniform(0.7, 1.2), rng.uniform(0, 0.04), 0.1),
    "* other real columns": lambda rng: Scaled(rng, OTHER_REAL),
}


def percent(shares):
    return f"{np.mean(shares):.1%}"


def arms(law, *sizes):
    return lambda rng: [drawn(law, n, rng) for n in sizes]


def units(first, second, **options):
    return lambda rng: [clustered(rng, first, **options), clustered(rng, second, first, **options)]


def pairs(law, n):
    """Each unit is in both arms, with a level of its own."""

    def draw(rng):
        own = 10 * rng.lognormal(size=n)
        return [{"observations": own + drawn(law, n, rng), "units": np.arange(float(n))} for _ in "AB"]

    return draw


def with_extras(field, *sizes):
    def draw(rng):
        extras = [rng.lognormal(size=n) for n in sizes]
        return [{"observations": extra * rng.lognormal(size=len(extra)), field: extra} for extra in extras]

    return draw


def false_positives(rng, runs):
    even_and_uneven = [(50, 50), (1000, 1000), (50, 1000)]
    cases = {
        f"{name}": ("mean", [arms(law, *sizes) for sizes in even_and_uneven]) for name, law in HEAVY.items()
    }
    cases |= {
        "normal, 3 v 3, 8 v 8 and 5 v 100": (
            "mean",
            [arms(stats.norm, *n) for n in [(3, 3), (8, 8), (5, 100)]],
        ),
        "rate 0.02": ("mean", [arms(Rare(0.02), *sizes) for sizes in even_and_uneven]),
        "rate 0.001, 20 times the sizes": (
            "mean",
            [arms(Rare(0.001), 20 * a, 20 * b) for a, b in even_and_uneven],
        ),
        "p95 of lognormal": ("p95", [arms(stats.lognorm(1), *sizes) for sizes in even_and_uneven]),
        "median of lognormal": ("median", [arms(stats.lognorm(1), *sizes) for sizes in even_and_uneven]),
        "std of lognormal": ("std", [arms(stats.lognorm(1), *sizes) for sizes in even_and_uneven]),
        "units, 5 v 5, 200 v 200 and 10 v 200": ("mean", [units(5, 5), units(200, 200), units(10, 200)]),
        "skewed units": ("mean", [units(*sizes, skewed=True) for sizes in even_and_uneven]),
        "units with rare events": ("mean", [units(*sizes, rate=0.01) for sizes in even_and_uneven]),
        "p90 of units": ("p90", [units(*sizes) for sizes in even_and_uneven]),
        "pairs: 6, 30 and 1,000": ("mean", [pairs(stats.lognorm(1), n) for n in (6, 30, 1000)]),
        "median of those pairs": ("median", [pairs(stats.lognorm(1), n) for n in (6, 30, 1000)]),
    }
    for field in ("weights", "denominators", "covariates"):
        cases[field] = "mean", [with_extras(field, *sizes) for sizes in even_and_uneven]
    for name, source in {
        "film ratings by user, 20 v 20, 300 v 300 and 30 v 600": ("dslabs/movielens", "userId", "rating"),
        "* course ratings by lecturer, the same": ("lme4/InstEval", "d", "y"),
    }.items():
        splits = [(20, 20), (300, 300), (30, 600)]
        cases[name] = "mean", [lambda rng, s=source, n=n: split_by_unit(rng, *s, n) for n in splits]
    heading("A/A false positives (goal: at most 7%)", "50 v 50", "1,000 v 1,000", "50 v 1,000")
    for name, (statistic, draws) in cases.items():
        row(
            name,
            *(
                percent([finds_a_difference(rng, statistic, *draw(rng)) for _ in range(runs)])
                for draw in draws
            ),
        )


def power(rng, runs):
    heading("Normal arms", "Power", "Welch's", "Ratio (goal: 0.95)", "Width against Welch's")
    for a, b in ((10, 10), (30, 30), (100, 100), (1000, 1000), (50, 1000)):
        found = []
        for _ in range(2 * runs):
            first, second = rng.normal(size=a), rng.normal(2.8 * np.sqrt(1 / a + 1 / b), size=b)
            ours = comparison(rng, "mean", first, second)["difference"]
            low, high = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
            found.append((ours.lower > 0, low > 0, (ours.upper - ours.lower) / (high - low)))
        ours, theirs, width = np.mean(found, axis=0)
        row(f"{a:,} v {b:,}", percent(ours), percent(theirs), f"{ours / theirs:.3f}", f"{width:.2f}")


def trials(rng, runs, statistic, truth, draw, reference):
    """For each run: whether it covered, whether it warned, and its width over the reference's."""
    found = []
    for _ in range(runs):
        sample = draw()
        summary, codes = interval(rng, statistic, **sample)
        width = reference(sample["observations"])
        ratio = (summary["upper"] - summary["lower"]) / width if width else np.nan
        found.append((summary["lower"] <= truth <= summary["upper"], bool(codes), ratio))
    covered, warned, widths = np.array(found).T
    return covered > 0, warned > 0, np.nanmedian(widths)


def cell(covered, warned, width):
    return f"{covered.mean():.0%}, {(covered | warned).mean():.0%}, {warned.mean():.0%}, {width:.2f}"


def heavy_means(rng, runs):
    sizes, coverages = (30, 200, 2000), {False: [], True: []}
    heading(
        "Mean: covers, covers or warns (goal: 93%), warns, width against t", *(f"n = {n:,}" for n in sizes)
    )
    for name, law in HEAVY.items():
        found = [
            trials(
                rng,
                runs,
                "mean",
                law.mean(),
                lambda n=n, law=law: {"observations": drawn(law, n, rng)},
                student_width,
            )
            for n in sizes
        ]
        coverages[name.startswith("*")].append([covered.mean() for covered, _, _ in found])
        row(name, *(cell(*each) for each in found))
    for is_held_out, found in coverages.items():
        row(
            f"{'* ' * is_held_out}Mean coverage: {percent(found)} (goal: 92%)",
            *map(percent, np.transpose(found)),
        )


def chi_squared_width(values):
    n = len(values)
    return np.ptp(values.std() * np.sqrt(n / stats.chi2.ppf([0.025, 0.975], n - 1)))


def light_tails(rng, runs):
    sizes = (3, 5, 10, 30, 100, 1000)
    heading("The same, against t or chi-squared", *(f"n = {n:,}" for n in sizes))
    for name, law in {"normal": stats.norm, "exponential": stats.expon, "* uniform": stats.uniform}.items():
        for statistic, reference in (("mean", student_width), ("std", chi_squared_width)):
            truth = getattr(law, statistic)()
            draws = [lambda n=n, law=law: {"observations": drawn(law, n, rng)} for n in sizes]
            row(
                f"{name} {statistic}",
                *(cell(*trials(rng, runs, statistic, truth, draw, reference)) for draw in draws),
            )


def percentiles_and_shares(rng, runs):
    heading(
        "Percentiles and shares",
        "Covers when it does not warn (goal: 95%)",
        "Warns",
        "Width against the normal approximation",
    )
    laws = {
        "lognormal": stats.lognorm(1),
        "flight delays": HEAVY["flight delays"],
        "* film votes": HEAVY["* film votes"],
    }
    for name, law in laws.items():
        for q, n in ((0.5, 9), (0.95, 80), (0.99, 380), (0.95, 2000)):
            error, draw = (
                Z * np.sqrt(q * (1 - q) / n),
                lambda n=n, law=law: {"observations": drawn(law, n, rng)},
            )
            width = law.ppf(min(q + error, 1 - 0.5 / n)) - law.ppf(q - error)
            for statistic, truth, reference in (
                (f"p{100 * q:g}", law.ppf(q), width),
                (f"above:{law.ppf(q):.17g}", law.sf(law.ppf(q)), 2 * error),
            ):
                covered, warned, ratio = trials(
                    rng, runs, statistic, truth, draw, lambda _, each=reference: each
                )
                label = statistic if statistic[0] == "p" else f"share of {1 - q:.0%}"
                row(f"{name}, {label}, n = {n:,}", percent(covered[~warned]), percent(warned), f"{ratio:.2f}")
    for n_units in (60, 400):
        for statistic, truth, options in (
            ("median", 0, {}),
            ("p90", 2**0.5 * stats.norm.ppf(0.9), {}),
            ("above:0.5", 0.02, {"rate": 0.02}),
        ):

            def draw(n=n_units, options=options):
                return clustered(rng, n, **options)

            covered, warned, _ = trials(rng, runs, statistic, truth, draw, lambda _: 1)
            row(f"{n_units} units, {statistic}", percent(covered[~warned]), percent(warned), "")


def buckets(rng, runs):
    names = ("median", "p95", "p99", "mean")
    heading(
        "Prometheus's buckets: covers (goal: 95%), error against linear (goal: 0.5), relative width", *names
    )
    for name, choose in SMOOTH.items():
        for n in (1000, 100_000):
            found = []
            for _ in range(runs // 4):
                law = choose(rng)
                sample = {
                    "edges": PROMETHEUS,
                    "counts": rng.multinomial(n, np.diff([0, *law.cdf(PROMETHEUS), 1])) * 1.0,
                }
                middles = np.append(PROMETHEUS + np.append(0, PROMETHEUS[:-1]), 2 * PROMETHEUS[-1]) / 2
                linear = [
                    *(linear_interpolation(q, **sample) for q in (0.5, 0.95, 0.99)),
                    middles @ sample["counts"] / n,
                ]
                for statistic, truth, theirs in zip(
                    names, [*law.ppf([0.5, 0.95, 0.99]), law.mean()], linear, strict=True
                ):
                    ours = interval(rng, statistic, **sample)[0]
                    covers, width = (
                        ours["lower"] <= truth <= ours["upper"],
                        (ours["upper"] - ours["lower"]) / truth,
                    )
                    found.append((covers, abs(ours["median"] / truth - 1), abs(theirs / truth - 1), width))
            means = np.reshape(found, (-1, len(names), 4)).mean(axis=0)
            row(
                f"{name}, n = {n:,}",
                *(f"{c:.0%}, {ours / theirs:.2f}, {w:.0%}" for c, ours, theirs, w in means),
            )


def designs(rng, runs):
    heading("100,000 units an arm", "Against", "Width over its (goal: 0.9 to 1.1)")
    n, ratios = 100_000, {}
    for _ in range(10):
        views = 1.0 + rng.poisson(5 * rng.lognormal(size=2 * n))
        keenness = rng.beta(2, 8, 2 * n)
        clicks, before = (rng.binomial(views.astype(int), keenness) * 1.0 for _ in range(2))
        frame = pa.table({"arm": np.repeat([0, 1], n), "clicks": clicks, "views": views, "before": before})

        def width(**columns):
            halves = [
                {field: column[half] for field, column in columns.items()}
                for half in (slice(n), slice(n, None))
            ]
            found = comparison(rng, "mean", *halves)["difference"]
            return found.upper - found.lower

        def peer(metric, frame=frame):
            found = metric.analyze(frame, 0, 1, "arm")
            return found.effect_size_ci_upper - found.effect_size_ci_lower

        shares = [views[half] / views[half].sum() for half in (slice(n), slice(n, None))]
        terms = [
            share * (y - share @ y) for share, y in zip(shares, (keenness[:n], keenness[n:]), strict=True)
        ]
        twice = np.append(clicks[:n], before[:n])
        for key, ratio in {
            ("Ratio", "tea-tasting"): width(observations=clicks, denominators=views)
            / peer(tea_tasting.RatioOfMeans("clicks", "views")),
            ("Covariate", "tea-tasting"): width(observations=clicks, covariates=before)
            / peer(tea_tasting.Mean("clicks", "before")),
            ("Weights", "the delta method"): width(observations=keenness, weights=views)
            / (2 * Z * np.linalg.norm(terms)),
            ("Pairs", "the paired t interval"): width(
                observations=twice, units=np.tile(np.arange(float(n)), 2)
            )
            / student_width(clicks[:n] - before[:n]),
        }.items():
            ratios.setdefault(key, []).append(ratio)
    for key, found in ratios.items():
        row(*key, f"{np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})")


TABLES = [false_positives, power, heavy_means, light_tails, percentiles_and_shares, buckets, designs]


def run(server, options):
    for table in TABLES:
        if options.only in table.__name__:
            table(np.random.default_rng(2027), 1000)
            print()
    if options.only in "forecasts":
        forecasts.run(server, options)
