"""The mixture's pictures, drawn from labels alone, for every kind of table."""

from functools import partial
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from stickbreaker.core.mixture.columns.table import Heading, Table
from stickbreaker.plots.canvas import figure_of, render
from stickbreaker.plots.mixture import density, fitted, scored, scores
from tests.core.mixture.test_segments import PLAN, awkward, column, customers, described

CUSTOMERS, LABELS = customers(np.random.default_rng(0))


@pytest.fixture(autouse=True)
def _stand_in_model(monkeypatch):
    """Here a model is a table and its labels, and has the same density everywhere."""

    def score(model, table, level):
        logs = np.full(len(table), -5.0)
        return SimpleNamespace(log_density=logs, log_density_lower=logs - 1, log_density_upper=logs + 1)

    monkeypatch.setattr(density, "score", score)
    monkeypatch.setattr(scores, "simulate_rows", lambda model, n: model)


def fit_picture(table, labels, weights=None):
    clusters, columns = described(table, labels, weights)
    fit = SimpleNamespace(labels=labels, clusters=clusters, columns=columns, model=None)
    return partial(fitted, table, fit, 0.95, weights=weights)


def score_picture(table, labels):
    tails = np.linspace(0, 1, len(table))
    found = SimpleNamespace(tail_probability=tails, log_density=tails - 6, labels=np.where(tails, labels, -1))
    return partial(scored, table, (table, labels), found, 0.95)


def texts(picture):
    (svg,) = render(picture, None, is_svg=True)
    assert len(svg) < 10**6
    nodes = ElementTree.fromstring(svg).iter()
    return ["".join(node.itertext()) for node in nodes if node.tag.endswith("}text")]


def only(*columns):
    return Table(tuple(CUSTOMERS.headings[each] for each in columns), CUSTOMERS.cells[:, list(columns)])


@pytest.mark.parametrize(
    ("columns", "in_fit", "in_scores"),
    [
        ((0, 1, 2, 3), {"plan", "pro", "trial", "2020", "33%", "200"}, {"the model", "spend", "joined"}),
        ((0,), {"density", "95% band", "0 (200)"}, {"density", "new (1)"}),
        ((3,), {"density", "seats"}, {"density"}),
        ((1,), {"free", "team"}, {"tail probability (log scale)", "free"}),
        ((2,), {"joined", "2020-01"}, {"tail probability (log scale)", "2020-01"}),
        ((2, 3), {"joined", "seats", "2 (200)"}, {"the model"}),
    ],
)
def test_each_kind_of_table_draws(columns, in_fit, in_scores):
    for make, expected in ((fit_picture, in_fit), (score_picture, in_scores | {"anomaly"})):
        picture = make(only(*columns), LABELS)
        assert expected <= set(texts(picture))
        assert next(render(picture, None, is_svg=False)).startswith(b"\x89PNG")


def test_awkward_tables_draw():
    rng = np.random.default_rng(1)
    for _ in range(25):
        table, labels, weights = awkward(rng)
        if not np.isnan(table.cells).all():
            assert texts(fit_picture(table, labels, weights))
            assert texts(score_picture(table, labels))


def test_a_chart_says_what_it_leaves_out_and_passes_over_repeats():
    rng, labels = np.random.default_rng(0), np.arange(6000) % 60
    data = rng.normal(size=(6000, 40))
    data[:, :6] += 9 * labels[:, None]
    data[:, 39] += labels % 2 * 3
    seen = texts(fit_picture(Table.of_numbers(data), labels))
    assert {"60 clusters among 6,000 rows: the 16 largest", "x40"} <= set(seen)
    assert any(text.startswith("The 5 most telling of 40 columns.") for text in seen)


def test_a_far_outlier_is_written_out_and_squeezes_nothing():
    cells = np.vstack([CUSTOMERS.cells, [50, 1, 18_400, 9_999_999]])
    seen = texts(fit_picture(Table(CUSTOMERS.headings, cells), np.append(LABELS, 3)))
    assert {"9,999,999", "<1%"} <= set(seen)
    assert not [text for text in seen if text.endswith("M")]


def test_a_skewed_column_gets_a_log_scale_that_keeps_its_zeros():
    rng = np.random.default_rng(0)
    data = np.column_stack([rng.lognormal(5, 2, 600) * (LABELS > 0), rng.normal(20, 1, 600)])
    assert {"x1 (log scale)", "0", "100", "x2"} <= set(texts(fit_picture(Table.of_numbers(data), LABELS)))


def test_shares_follow_the_weights():
    table, labels = column(PLAN, [0] * 10, [1] * 10)
    assert {"25%", "75%"} <= set(texts(fit_picture(table, labels, 1.0 + 2 * labels)))


def test_names_stay_text_and_within_their_panels():
    levels = ("$x$", "_<script>", "a\x01b", "W" * 500)
    headings = [
        Heading(name, "category", levels) for name in ("$y$", "W" * 500, "a long name " * 9, " ", "z")
    ]
    picture = fit_picture(Table(tuple(headings), CUSTOMERS.cells[:, [1] * 5]), LABELS)
    assert {"$x$", "$y$", "_<script>", "a b"} <= set(texts(picture))
    panels = figure_of(picture, None).axes
    for axes, edge in zip(panels, [each.bbox.x0 for each in panels[1:]], strict=False):
        assert axes.get_legend().get_window_extent().x1 < edge
        assert axes._left_title.get_window_extent().x1 < edge
