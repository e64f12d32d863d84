"""Every job draws, on ordinary and awkward inputs, and users' text stays text."""

from xml.etree import ElementTree

import httpx2 as httpx
import numpy as np
import pytest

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
