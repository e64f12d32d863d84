"""Clusters are described from their rows and labels alone, truly, in any units."""

import numpy as np
import orjson
import pytest
from pydantic import TypeAdapter

from stickbreaker.cli.summary import show
from stickbreaker.core import work
from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.core.mixture.segments import describe
from stickbreaker.core.mixture.segments.wording import iso_dates, span_text
from stickbreaker.formats import json_out
from stickbreaker.schemas.results import Reply
from stickbreaker.schemas.segments import Cluster, FittedColumn

PLAN = Heading("plan", "category", ("free", "pro", "team", "trial"))
NUMBER = Heading("x")
HALVES = np.repeat([0, 1], 100)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def described(table, labels, weights=None, **options):
    if not isinstance(table, Table):
        table = Table.of_numbers(np.reshape(table, (len(labels), -1)))
    return describe(table, labels, weights, np.bincount(labels) / len(labels), **options)


def column(heading, *parts):
    """A table of one column, and labels that number its parts."""
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Table((heading,), np.concatenate(parts, dtype=float)[:, None]), labels


def lines(*arguments):
    return [cluster.description for cluster in described(*arguments).clusters]


def customers(rng, n=600):
    labels = np.arange(n) % 3
    headings = (Heading("spend"), PLAN, Heading("joined", "date"), Heading("seats", "integer"))
    cells = [
        rng.lognormal(2 + 2 * labels, 0.3) * (labels > 0),
        np.where(rng.random(n) < 0.8, labels, 3),
        18_000 + 400 * labels + rng.integers(300, size=n),
        np.where(rng.random(n) < 0.2, np.nan, rng.poisson(4, n)),
    ]
    return Table(headings, np.column_stack(cells)), labels


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1, 1e9), (1e-150, 0), (1e99, 0)])
def test_moments_are_the_weighted_ones_in_any_units(rng, factor, offset):
    data, weights = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3)), rng.random(200)
    for number, cluster in enumerate(described(data * factor + offset, HALVES, weights).clusters):
        rows, own = data[number == HALVES], weights[number == HALVES]
        assert (cluster.mean - offset) / factor == pytest.approx(np.average(rows, 0, own), abs=1e-6)
        expected = np.cov(rows.T, aweights=own, bias=True)
        assert cluster.covariance / factor**2 == pytest.approx(expected, abs=1e-6)
        assert np.array_equal(cluster.covariance, cluster.covariance.T)


def test_moments_cover_only_numbers_and_may_be_diagonal(rng):
    full, diagonal = (
        described(*customers(np.random.default_rng(1)), diagonal=each) for each in (False, True)
    )
    assert full.clusters[1].mean.shape == (2,)
    assert np.array_equal(diagonal.clusters[1].covariance, np.diag(full.clusters[1].covariance.diagonal()))
    (bare,) = described(*column(PLAN, [0, 1])).clusters
    assert (bare.mean.shape, bare.covariance.shape) == ((0,), (0, 0))


def test_missing_cells_do_not_weaken_a_covariance(rng):
    law = np.array([[1, 0.9, 0], [0.9, 1, 0.3], [0, 0.3, 1]])
    data = rng.multivariate_normal(np.zeros(3), law, 20_000)
    data[rng.random(data.shape) < 0.4] = np.nan
    assert described(data, np.zeros(20_000, int)).clusters[0].covariance == pytest.approx(law, abs=0.04)


def test_collinear_columns_stay_thin(rng):
    covariance = described(np.repeat(rng.normal(size=200), 2), HALVES).clusters[0].covariance
    assert 0 < np.array([1, -1]) @ covariance @ [1, -1] < 1e-6


def test_a_cluster_borrows_what_its_rows_cannot_give(rng):
    bulk = rng.normal(5, 2, 500)
    _, alone, blank = described(*column(NUMBER, bulk, [90], [np.nan] * 3)).clusters
    assert (alone.mean[0], alone.covariance[0, 0]) == pytest.approx((90, bulk.var()))
    present = np.append(bulk, 90)
    assert (blank.mean[0], blank.covariance[0, 0]) == pytest.approx((present.mean(), present.var()), rel=0.01)
    assert (blank.profile[0].range, blank.profile[0].missing) == (None, 1)


def awkward(rng):
    """A few rows, with ties, gaps, absurd units and weights."""
    n, width = rng.integers(1, 30), rng.integers(1, 7)
    kinds = rng.choice(["number", "number", "integer", "category", "date"], width).tolist()
    cells = rng.integers(rng.integers(1, 5, width), size=(n, width)).astype(float)
    for place in np.flatnonzero(np.array(kinds) == "number"):
        cells[:, place] += rng.choice([0, 1]) * rng.normal(size=n) + rng.choice([0, 1e9])
        cells[:, place] *= rng.choice([1, -1, 1e-150, 1e-300, 1e90])
    cells[rng.random(cells.shape) < rng.choice([0, 0.3, 0.9])] = np.nan
    headings = [Heading(f"c{k}", kind, PLAN.levels * (kind == "category")) for k, kind in enumerate(kinds)]
    labels = np.unique(rng.integers(rng.integers(1, 6), size=n), return_inverse=True)[1]
    weights = np.append(1, rng.choice([0, 1e-200, 1, 1e6], n - 1)) if rng.random() < 0.5 else None
    return Table(tuple(headings), cells), labels, weights


def test_awkward_tables_get_possible_figures(rng):
    for _ in range(600):
        table, labels, weights = awkward(rng)
        clusters, columns = described(table, labels, weights)
        assert all(0 <= each.relevance <= 1 for each in columns)
        for number, cluster in enumerate(clusters):
            assert np.isfinite(cluster.mean).all()
            assert np.isfinite(np.linalg.cholesky(cluster.covariance)).all()
            assert 0 < len(cluster.description) < 500
            for profile, cells in zip(cluster.profile, table.cells[labels == number].T, strict=True):
                assert set(profile.range or ()) <= set(cells)
                if profile.type == "category":
                    total = sum(profile.levels.values()) + profile.other_levels + profile.missing
                    assert total == pytest.approx(1)


def test_a_weight_counts_as_repeats(rng):
    table, labels = customers(rng)
    times = rng.integers(4, size=len(table))
    weighted = described(table, labels, times * 1.0).clusters
    repeated = described(Table(table.headings, table.cells.repeat(times, 0)), labels.repeat(times)).clusters
    for first, second in zip(weighted, repeated, strict=True):
        assert [each.range for each in first.profile] == [each.range for each in second.profile]
        assert first.profile[1].levels == pytest.approx(second.profile[1].levels)
        assert first.covariance == pytest.approx(second.covariance)


def test_a_range_is_of_observed_values():
    (cluster,) = described(*column(NUMBER, [*range(1, 21), *[np.nan] * 5])).clusters
    assert (cluster.profile[0].range, cluster.profile[0].missing) == ((2, 10, 18), 0.2)


def test_thinning_follows_no_period_and_loses_no_rare_value():
    cells = np.column_stack([np.arange(200_000) % 8, np.full(200_000, np.nan), np.zeros(200_000)])
    cells[77, 1:] = 5
    (cluster,) = described(cells, np.zeros(200_000, int)).clusters
    periodic, sparse, _ = (each.range for each in cluster.profile)
    assert (periodic.lower, periodic.upper, sparse) == (0, 7, (5, 5, 5))
    assert "x3 mostly 0" in cluster.description


def test_many_levels_are_pooled_and_are_not_relevant_by_chance(rng):
    labels = rng.integers(4, size=100_000)
    headings = tuple(Heading(name, "category", tuple(range(50_000))) for name in ("noise", "decides"))
    cells = np.column_stack(
        [rng.integers(50_000, size=100_000), 4 * rng.integers(999, size=100_000) + labels]
    )
    clusters, (noise, decides) = described(Table(headings, cells * 1.0), labels)
    assert (noise.relevance, decides.relevance) == pytest.approx((0, 1), abs=0.01)
    shares = list(clusters[0].profile[1].levels.values())
    assert (len(shares), shares) == (10, sorted(shares, reverse=True))


@pytest.mark.parametrize("n", [300, 100_000])
def test_relevance_runs_from_unrelated_to_deciding(rng, n):
    labels = rng.choice(3, n, p=[0.8, 0.15, 0.05])
    data = rng.normal(size=(n, 4)) + labels[:, None] * [0, 2, 20, 0]
    data[labels > 0, 3] = np.nan
    unrelated, helps, decides, missing = (each.relevance for each in described(data, labels).columns)
    assert unrelated < 0.06 < helps < missing < decides
    assert decides > 0.9
    assert not any(each.relevance for each in described(data, 0 * labels).columns)


def plans(*counts):
    return np.repeat(np.arange(len(counts)), counts)


@pytest.mark.parametrize(
    ("heading", "parts", "expected"),
    [
        (
            NUMBER,
            [np.linspace(start, start + 260, 100) for start in (0, 287, 5000)],
            ["x low (24 to 230)", "x middling (310 to 520)", "x high (5,020 to 5,230)"],
        ),
        (NUMBER, [[0] * 50, [7] * 49 + [8]], ["x 0", "x mostly 7"]),
        (
            NUMBER,
            [np.linspace(-1, 1, 100), np.linspace(-50, 50, 100)],
            ["x middling (-0.8 to 0.8)", "x widely spread (-41 to 40)"],
        ),
        (NUMBER, [range(1, 101), [9900]], ["the bulk: x 10 to 90", "one row: x high (9,900)"]),
        (NUMBER, [range(1, 101)], ["all rows: x 10 to 90"]),
        (NUMBER, [[2.5]], ["one row: x 2.5"]),
        (NUMBER, [range(1, 101), [np.nan] * 98 + [20, 80]], ["x 10 to 90", "x mostly missing"]),
        (
            Heading("joined", "date"),
            [np.arange(100), np.arange(100) + 365.5],
            ["joined early (1970-01-10 to 1970-03-31)", "joined late (1971-01-10 to 1971-03-31)"],
        ),
        (PLAN, [plans(100), plans(1, 9999)], ["plan always free", "the bulk: plan mostly pro"]),
        (PLAN, [plans(50, 50), plans(0, 0, 99, 1)], ["plan mostly free or pro", "plan mostly team"]),
        (
            PLAN,
            [plans(120, 290, 290, 300), plans(450, 180, 180, 190)],
            ["plan less often free (12% against 45%)", "plan more often free (45% against 12%)"],
        ),
        (
            PLAN,
            [plans(0, 33, 33, 34), plans(55, 15, 15, 15)],
            ["plan never free", "plan more often free (55% against 0%)"],
        ),
        (PLAN, [[*plans(99), np.nan], plans(0, 100)], ["plan mostly free", "plan always pro"]),
    ],
)
def test_descriptions(heading, parts, expected):
    assert lines(*column(heading, *parts)) == expected


def test_a_description_leaves_out_what_does_not_differ(rng):
    first, _, last = lines(*customers(rng))
    assert {"spend 0", "plan mostly free"} < set(first.split(", "))
    assert "joined late" in last
    assert "seats" not in first + last


def test_a_column_that_says_something_new_displaces_a_repeat(rng):
    labels = np.repeat(np.arange(4), 200)
    data = rng.normal(size=(800, 5)) + np.column_stack([*[9 * (labels // 2)] * 4, 3 * (labels % 2)])
    assert all("x5" in line for line in lines(data, labels))


def test_clusters_that_differ_get_different_lines():
    found = lines(*column(PLAN, plans(900, 100), plans(75, 25), plans(0, 0, 2000)))
    assert found[:2] == ["plan mostly free, plan 90% free", "plan mostly free, plan 75% free"]


def test_names_are_shortened_and_lose_control_characters():
    heading = Heading("\x1b[2J" + "n" * 999, "category", ("a\nb\u202e", "l" * 999))
    assert all(line.isprintable() and len(line) < 80 for line in lines(*column(heading, [0] * 9, [1] * 9)))


@pytest.mark.parametrize(
    ("kind", "ends", "expected"),
    [
        ("number", (12.34, 15_432.1), "12 to 15,000"),
        ("number", (1e9 + 0.12, 1e9 + 2.46), "1,000,000,000.1 to 1,000,000,002.5"),
        ("number", (-0.001, 3.14), "0 to 3.1"),
        ("number", (1.23e-150, 4.56e-150), "1.2e-150 to 4.6e-150"),
        ("number", (1e90, 1e90), "1e+90"),
        ("integer", (99_999_999.0, 99_999_999.0), "99,999,999"),
        ("integer", (1995.0, 2010.0), "1995 to 2010"),
        ("date", (0.25, 1.0), "1970-01-01T06:00:00 to 1970-01-02T00:00:00"),
    ],
)
def test_numbers_are_rounded_for_reading(kind, ends, expected):
    assert span_text(kind, *ends) == expected


def test_describing_can_be_stopped(rng):
    with pytest.raises(work.StoppedError):
        work.Work(stopped=True).run(described, *customers(rng))


def test_a_cluster_on_the_wire(rng):
    table, labels = customers(rng)
    cluster = Cluster.of(described(table, labels).clusters[1])
    TypeAdapter(Cluster).validate_json(cluster.to_json(), strict=True, extra="forbid")
    spend, plan, joined, seats = orjson.loads(cluster.to_json())["profile"]
    assert spend["numbers"]["lower"] < spend["numbers"]["median"] < spend["numbers"]["upper"]
    assert [each["level"] for each in plan["levels"]] == ["pro", "trial"]
    assert [joined["dates"]["median"]] == iso_dates(np.sort(table.cells[labels == 1, 2])[99])
    assert type(seats["numbers"]["median"]) is int
    assert len(repr(cluster)) < 200


def test_wide_clusters_are_sent_in_pieces(rng):
    clusters = [Cluster.of(each) for each in described(rng.normal(size=(6, 512)), np.arange(6) % 2).clusters]
    pieces = list(json_out.pieces(clusters))
    assert max(map(len, pieces)) < 2**21
    assert b"".join(pieces) == json_out.dumps(clusters)


def test_a_terminal_shows_descriptions_and_the_most_relevant_columns(rng, capsys):
    class Fitted(Reply):
        clusters: list[Cluster]
        columns: list[FittedColumn]

    data = rng.normal(size=(200, 30))
    data[:, 27] += 9 * HALVES
    clusters, columns = described(data, HALVES)
    show(Fitted(clusters=list(map(Cluster.of, clusters)), columns=list(map(FittedColumn.of, columns))))
    seen = capsys.readouterr().out
    assert all(cluster.description in seen for cluster in clusters)
    assert seen.split("columns (8 of 30)")[1].split()[4] == "x28"
    assert len(seen.splitlines()) < 20
