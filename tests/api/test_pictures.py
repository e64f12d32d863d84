"""Every job draws, on ordinary and awkward inputs, and users' text stays text."""

import re
from xml.etree import ElementTree

import httpx2 as httpx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy import stats

import stickbreaker as sb
from tests.servers import serve

NORMAL = {"type": "normal"}
LABELS = ["$x$", "<script>", "_a\\frac\x01", "日本"]
WORDS = {"type": "categorical", "values": LABELS}
VECTORS = {"type": "multivariate_normal", "mean": [0, 1], "covariance": [[1, 0.6], [0.6, 1]]}
_rng = np.random.default_rng(0)
TIMES = _rng.lognormal(4, 0.6, 400).round(1).tolist()
BLOBS = np.concatenate([_rng.normal(centre, 1, (60, 3)) for centre in ([0, 0, 0], [7, 1, 0], [3, 8, 4])])
PICTURES = {
    "sticks": ("/sample/stick", {"alpha": 8, "draws": 12}),
    "sticks, one atom": ("/sample/stick", {"alpha": 1e-200, "base": {"type": "categorical", "values": [3]}}),
    "sticks, heavy tail": ("/sample/stick", {"alpha": 3000, "base": {"type": "student_t", "df": 0.5}}),
    "sticks, words": ("/sample/stick", {"alpha": 3, "base": WORDS}),
    "sticks, vectors": ("/sample/stick", {"alpha": 10, "base": VECTORS}),
    "tables": ("/sample/crp", {"n": 200, "alpha": 4}),
    "tables, many": ("/sample/crp", {"n": 10**6, "alpha": 4, "discount": 0.6}),
    "urn": ("/sample/urn", {"n": 80, "alpha": 3}),
    "urn, words": ("/sample/urn", {"n": 5000, "alpha": 3, "base": WORDS}),
    "simplex": ("/sample/marginal", {"alpha": 4, "edges": [-0.5, 0.5], "draws": 300}),
    "masses": ("/sample/marginal", {"alpha": 4, "base": WORDS, "draws": 30}),
    "masses, many": ("/sample/marginal", {"alpha": 400, "edges": np.linspace(-3, 3, 200).tolist()}),
    "band": ("/posterior", {"alpha": 4, "base": NORMAL, "observations": [0.8, 1.1, 1.3, 1.3, 2.2, 2.6]}),
    "band, one value": ("/posterior", {"alpha": 0, "observations": [1e9]}),
    "band, words": ("/posterior", {"alpha": 2, "observations": LABELS, "counts": [9, 4, 2, 1]}),
    "next": ("/predict", {"alpha": 30, "observations": np.round(TIMES).tolist()}),
    "next, words": ("/predict", {"alpha": 2, "observations": LABELS, "counts": [9, 4, 2, 1]}),
    "next, no data": ("/predict", {"alpha": 2}),
    "count": ("/prior/clusters", {"n": 500, "alpha": 3}),
    "count, approximate": ("/prior/clusters", {"n": 10**9, "alpha": 3, "discount": 0.4}),
    "count, certain": ("/prior/clusters", {"n": 10**12, "alpha": 1e-200}),
    "discovery": ("/predict/novelty", {"observations": _rng.zipf(1.6, 900).tolist(), "future": [900, 4000]}),
    "discovery, far": ("/predict/novelty", {"counts": [9, 4, 2, 1, 1, 1], "future": [10**12]}),
    "discovery, no future": ("/predict/novelty", {"counts": [1], "future": [0]}),
    "statistics": (
        "/posterior/statistics",
        {"observations": TIMES, "statistics": ["mean", "std", "p95", "above:99"]},
    ),
    "statistics, equal": ("/posterior/statistics", {"observations": [2, 2]}),
    "compare": (
        "/posterior/compare",
        {
            "samples": [{"name": name, "observations": TIMES[k::4]} for k, name in enumerate(LABELS)],
            "statistics": ["mean", "p90"],
        },
    ),
    "clusters": ("/mixture/fit", {"data": BLOBS.tolist(), "columns": LABELS[:3]}),
    "clusters, gaps": ("/mixture/fit", {"data": [[None, 1], [2, None], *BLOBS[:, :2].tolist()]}),
    "clusters, identical": ("/mixture/fit", {"data": [[1, 1]] * 5}),
    "density": ("/mixture/fit", {"data": BLOBS[:, 0].tolist()}),
}
SEEDLESS = ("/prior/clusters", "/predict/novelty", "/mixture/predict")


def picture(api, path, body, media_type):
    seed = {} if path in SEEDLESS else {"seed": 1}
    response = api.post(path, json={**body, **seed}, headers={"accept": media_type})
    assert (response.status_code, response.headers["content-type"]) == (200, media_type), response.text
    return response.content


def texts(svg):
    return [
        "".join(node.itertext()) for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("}text")
    ]


@pytest.mark.parametrize("name", PICTURES)
def test_each_job_draws(api, name):
    assert picture(api, *PICTURES[name], "image/png").startswith(b"\x89PNG")
    svg = picture(api, *PICTURES[name], "image/svg+xml")
    assert len(texts(svg)) > 3
    assert len(svg) < 10**6
    assert not [text for text in texts(svg) if "mathdefault" in text]


@pytest.mark.parametrize(
    "name", ["sticks, words", "masses", "band, words", "next, words", "compare", "clusters"]
)
def test_labels_stay_text(api, name):
    svg = picture(api, *PICTURES[name], "image/svg+xml")
    assert {"$x$", "<script>"} <= set(texts(svg))
    assert b"<script" not in svg
    assert svg == picture(api, *PICTURES[name], "image/svg+xml")


@pytest.mark.parametrize("columns", [1, 3])
def test_scored_points_draw(api, columns):
    model = api.job("/mixture/fit", data=BLOBS[:, :columns].tolist(), seed=1)["model"]
    body = {"model": model, "data": [*BLOBS[::4, :columns].tolist(), [25] * columns]}
    assert any("anomal" in text for text in texts(picture(api, "/mixture/predict", body, "image/svg+xml")))


def test_axes_are_named_from_the_columns(api):
    response = api.post(
        "/posterior/statistics/csv", files={"file": "$ms$\n1\n2\n"}, headers={"accept": "image/svg+xml"}
    )
    assert "mean of $ms$" in texts(response.content)


def test_what_cannot_be_drawn_is_refused(api):
    for path, body in (
        ("/sample/crp", {"n": 3, "draws": 0}),
        ("/predict", {"observations": [-1e308, 1e308]}),
    ):
        api.problem(api.post(path, json={"alpha": 1, **body}, headers={"accept": "image/png"}))


def test_a_matplotlibrc_has_no_effect(api, tmp_path):
    settings = ["text.usetex: True", "savefig.format: pdf", "savefig.bbox: tight", "lines.linewidth: 9"]
    (tmp_path / "matplotlibrc").write_text("\n".join(settings))
    with serve(cwd=tmp_path) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        for media_type in ("image/png", "image/svg+xml"):
            assert picture(client, *PICTURES["band"], media_type) == picture(
                api, *PICTURES["band"], media_type
            )


BASES = {
    "normal": NORMAL,
    "uniform": {"type": "uniform", "low": -3, "high": 3},
    "gamma": {"type": "gamma", "shape": 2},
    "poisson": {"type": "poisson", "rate": 4},
}
# From one end of each of the playground's sliders to the other.
PROCESSES = [(0.01, 0), (0.01, 0.02), (0.01, 0.9), (5, 0), (5, 0.5), (100, 0), (1000, 0), (1000, 0.88)]


def tick_labels(axis):
    """Those that are drawn, by value."""
    low, high = sorted(axis.get_view_interval())
    ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()]
    shown = [tick for tick in ticks if low <= tick.get_loc() <= high and tick.label1.get_text()]
    return {tick.get_loc(): tick.label1 for tick in shown}


def readable(result):
    """The figure's panels, once no text is cut off or crowded, and each axis names several values."""
    figure = result.plot()
    FigureCanvasAgg(figure).draw()
    page = figure.bbox.padded(1)
    for axes in figure.axes:
        box = axes.get_tightbbox()
        assert page.contains(*box.min)
        assert page.contains(*box.max)
        for axis in (axes.xaxis, axes.yaxis):
            boxes = [label.get_window_extent() for label in tick_labels(axis).values()]
            assert len(boxes) >= 2
            assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        if legend := axes.get_legend():
            covered = legend.get_window_extent()
            for line in axes.lines:
                assert not covered.count_contains(axes.transData.transform(line.get_xydata()))
    return figure.axes


def sticks(alpha, discount, base):
    stop = {"truncation": 8000} if discount else {}
    return sb.sample_stick(alpha=alpha, discount=discount, base=BASES[base], draws=8, seed=1, **stop)


@pytest.mark.parametrize("base", ["normal", "poisson"])
@pytest.mark.parametrize(("alpha", "discount"), PROCESSES)
def test_sticks_count_the_atoms_that_hold_the_mass(alpha, discount, base):
    result = sticks(alpha, discount, base)
    title, draw = readable(result)[0].get_title("left"), result.draws[0]
    count, percent = re.match(r"([\d,]+) atoms? holds? ([\d.]+)% of the mass", title).groups()
    count, broken = int(count.replace(",", "")), slice(-1 if draw.residual > 0.001 else None)
    by_value = np.bincount(np.unique(draw.atoms[broken], return_inverse=True)[1], draw.weights[broken])
    largest = np.sort(by_value)[::-1]
    assert 100 * largest[:count].sum() == pytest.approx(float(percent), abs=0.101)
    assert largest[: count - 1].sum() < 0.99
    assert ("unbroken" in title) == (draw.residual > 0.01) == (float(percent) < 99)


def test_one_tall_stick_is_one_atom_however_long_the_draw():
    assert readable(sticks(0.01, 0.02, "uniform"))[0].get_title("left").startswith("1 atom holds 99.9% of")


def test_a_discrete_base_is_drawn_on_the_scale_of_the_weights():
    left, right = readable(sticks(5, 0, "poisson"))
    places = np.round([bar.get_center()[0] for bar in left.patches])
    assert [bar.get_height() for bar in left.patches] == pytest.approx(stats.poisson(4).pmf(places))
    assert all(tick == round(tick) for axes in (left, right) for tick in tick_labels(axes.xaxis))


@pytest.mark.parametrize(("alpha", "discount"), PROCESSES)
def test_a_restaurant_shows_every_customer_on_plain_axes(alpha, discount):
    result = sb.sample_crp(n=200, alpha=alpha, discount=discount, seed=1)
    (axes,) = readable(result)
    is_stairs = hasattr(axes.patches[0], "get_data")
    heights = axes.patches[0].get_data().values if is_stairs else [bar.get_height() for bar in axes.patches]
    assert list(heights) == sorted(result.draws[0].sizes, reverse=True)
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "linear")
    assert len(tick_labels(axes.yaxis)) >= 3


@pytest.mark.parametrize(
    ("n", "alpha", "discount"),
    [(400, 1e12, 0), (5000, 1e5, 0), (5000, 900, 0), (10**5, 20, 0), (10**6, 4, 0.6)],
)
def test_a_logarithmic_axis_names_several_true_values(n, alpha, discount):
    (axes,) = readable(sb.sample_crp(n=n, alpha=alpha, discount=discount, seed=1))
    for axis in (axes.xaxis, axes.yaxis):
        assert "log scale" in axis.get_label_text()
        plain = {tick: label.get_text() for tick, label in tick_labels(axis).items() if tick < 10**4}
        assert len(plain) >= 3
        assert list(plain.values()) == [f"{tick:,.0f}" for tick in plain]


@pytest.mark.parametrize(("base", "process"), list(zip([*BASES] * 2, PROCESSES, strict=True)))
def test_an_urn_is_drawn_against_the_range_of_its_base(base, process):
    result = sb.sample_urn(n=200, alpha=process[0], discount=process[1], base=BASES[base], seed=1)
    low, high = readable(result)[0].get_ylim()
    assert low < result.draws[0].values.min() <= result.draws[0].values.max() < high
    assert high - low > 4


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize(("alpha", "observations"), [(0.01, []), (5, [-5, -4]), (1000, [1.5, 2, 40])])
def test_a_posterior_holds_its_few_observations(base, alpha, observations):
    (axes,) = readable(sb.posterior(alpha=alpha, base=BASES[base], observations=observations))
    low, high = axes.get_xlim()
    assert all(low < value < high for value in observations)
    assert axes.get_title("left").startswith("The posterior" if observations else "The prior")
    assert max(tick_labels(axes.yaxis)) == 1


def test_a_stray_among_many_observations_is_counted_and_squeezes_nothing():
    (axes,) = readable(sb.posterior(alpha=5, base=NORMAL, observations=[1, 2, 500], counts=[900, 900, 1]))
    assert axes.get_xlim()[1] < 5
    assert axes.get_xlabel() == "value (1 observation off the axis)"
