import json
import os
import subprocess
import sys

import arviz
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.mixture.examples import blobs, tilted

FIT, PREDICT = "/mixture/fit", "/mixture/predict"
DATA, TRUTH = blobs([40, 25])
ROWS = DATA.tolist()
PRIOR = {"mean": [0, 0], "mean_precision": 0.1, "df": 5, "scale": [[2, 0], [0, 2]]}
QUICK = {"chains": 2, "sweeps": 10, "burn_in": 5, "seed": 1}


def test_a_fit_and_its_model_agree_on_the_fitted_rows(api):
    fit = api.job(FIT, data=ROWS, columns=["length", "mass"])
    assert fit["labels"] == TRUTH.tolist()
    assert [cluster["size"] for cluster in fit["clusters"]] == [40, 25]
    assert sum(fit["cluster_count"]["probabilities"]) == pytest.approx(1)
    assert fit["model"]["columns"] == ["length", "mass"]
    assert api.job(FIT, data=ROWS, columns=["length", "mass"], seed=fit["seed"]) == fit

    scores = api.job(PREDICT, model=fit["model"], data=[*ROWS, [500, 500], [None, ROWS[0][1]]])
    assert scores["labels"][:-1] == [*fit["labels"], -1]
    assert np.sum(scores["probabilities"], axis=1) + scores["new_cluster_probability"] == pytest.approx(1)
    assert (np.diff([scores[f"log_density{end}"] for end in ("_lower", "", "_upper")], axis=0) >= 0).all()


def test_numbers_are_one_column_and_may_be_null(api):
    numbers = [*DATA[:, 0], None]
    assert api.job(FIT, data=numbers, **QUICK) == api.job(FIT, data=[[x] for x in numbers], **QUICK)


def test_options_are_obeyed(api):
    fit = api.job(FIT, data=ROWS, alpha=-0.1, discount=0.3, covariance_type="diagonal", prior=PRIOR, **QUICK)
    assert (fit["diagnostics"]["chains"], fit["diagnostics"]["sweeps"]) == (2, 10)
    assert fit["alpha_posterior"] == {"mean": -0.1, "std": 0, "median": -0.1, "lower": -0.1, "upper": -0.1}
    assert fit["clusters"][0]["covariance"][0][1] == 0


def test_samples_are_kept_in_the_shape_that_arviz_takes(api):
    assert api.job(FIT, data=ROWS, **QUICK)["samples"] is None
    fit = api.job(
        FIT, data=[*ROWS, ROWS[0], [1e9, 0], [0, 0]], weights=[1] * 67 + [0], keep_samples=True, seed=1
    )
    assignments, traces = np.array(fit["samples"]["assignments"]), fit["samples"]["traces"]
    assert assignments.shape == (128, 68)
    assert (assignments[:, 65] == assignments[:, 0]).all()  # a copy
    assert (assignments[:, 66] > assignments[:, :66].max(axis=1)).all()  # an outlier
    assert (assignments[:, 67] == -1).all()
    assert np.mean(assignments[:, :40, None] == assignments[:, None, 40:65]) < 0.01
    posterior = arviz.from_dict(posterior=traces).posterior
    assert dict(posterior.sizes) == {"chain": 4, "draw": fit["diagnostics"]["sweeps"]}
    assert float(posterior.alpha.mean()) == pytest.approx(fit["alpha_posterior"]["mean"])
    worst = max(float(arviz.rhat(posterior)[name]) for name in ("components", "log_predictive"))
    assert worst == pytest.approx(fit["diagnostics"]["r_hat"])


def test_progress_events_come_before_the_same_result(api):
    body = {"data": ROWS, "seed": 1}
    text = api.post(FIT, json=body, headers={"Accept": "text/event-stream"}).text
    *progress, result = [event.split("\ndata: ") for event in text.strip().split("\n\n")]
    assert {name for name, _ in progress} == {"event: progress"}
    assert (result[0], json.loads(result[1])) == ("event: result", api.job(FIT, **body))


@pytest.mark.parametrize(
    ("body", "pointer", "advice"),
    [
        ({"data": []}, "#/data", "list of numbers"),
        ({"data": [[]]}, "#/data/0", "at least one"),
        ({"data": [[1, 2], [3, None], [5]]}, "#/data/2", "2 numbers"),
        ({"data": [[1, None], [3, "4"]]}, "#/data/1/1", "string"),
        ({"data": [[1, 2], None]}, "#/data/1", "lists of numbers"),
        ({"data": [1, None, True]}, "#/data/2", "true or false"),
        ({"data": [[1, None], [2, None]]}, "#/data", "Column `x2` has no values"),
        ({"data": [[1, None]], "columns": ["a", "b"]}, "#/data", "Column `b` has no values"),
        ({"data": [1, 1e300]}, "#/data/1", "larger units"),
        ({"data": [[0] * 513]}, "#/data/0", "512"),
        ({"data": [[0] * 65], "covariance_type": "full"}, "#/covariance_type", "64 columns"),
        ({"columns": ["a"]}, "#/columns", "each of the 2"),
        ({"columns": ["a", "a"]}, "#/columns/0", "Two columns"),
        ({"alpha": 0}, "#/alpha", "above 0"),
        ({"sweeps": 10**8}, "#/sweeps", "would fit"),
        ({"burn_in": 10**9}, "#/burn_in", "would fit"),
        ({"prior": {**PRIOR, "mean": [0]}}, "#/prior/mean", "2 columns"),
        ({"prior": {**PRIOR, "df": 1}}, "#/prior/df", "above 1"),
        ({"prior": {**PRIOR, "scale": [[1]]}}, "#/prior/scale", "2 rows"),
        ({"prior": {**PRIOR, "scale": [[1, 2], [2, 1]]}}, "#/prior/scale", "positive definite"),
        ({"prior": {**PRIOR, "scale": [[1, 0.5], [0, 1]]}}, "#/prior/scale", "symmetric"),
        ({"prior": {**PRIOR, "scale": [[1e-300, 0], [0, 1]]}}, "#/prior/scale", "Widen"),
    ],
)
def test_bad_input_is_refused_by_name(api, body, pointer, advice):
    found_pointer, found_advice = api.refusal(FIT, **{"data": ROWS, **body})
    assert found_pointer == pointer
    assert advice in found_advice


def test_rows_of_another_length_are_not_scored(api):
    model = api.job(FIT, data=ROWS, **QUICK)["model"]
    pointer, advice = api.refusal(PREDICT, model=model, data=[1, 2])
    assert pointer == "#/data"
    assert "2 columns" in advice


CELLS = st.sampled_from([None, 0, 1, -1, 2.5, 5e-324, 1e-300, 1e-9, 1e15, 1e100, -1e100])
EXTREME_PRIORS = st.fixed_dictionaries(
    {
        "mean": st.just([0, 0]),
        "mean_precision": st.sampled_from([1e-30, 1, 1e12]),
        "df": st.sampled_from([1 + 1e-9, 1e9]),
        "scale": st.sampled_from([1e-6, 1e200]).map(lambda size: [[size, size / 2], [size / 2, size]]),
    }
)


@settings(max_examples=40)
@given(
    data=st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=14),
    process=st.sampled_from([{}, {"alpha": 1e-300}, {"alpha": 1e100}, {"alpha": -0.99, "discount": 0.999}]),
    prior=st.none() | EXTREME_PRIORS,
    covariance_type=st.sampled_from(["full", "diagonal"]),
    n_clusters=st.sampled_from([None, 2, 40]),
)
def test_extreme_input_is_refused_or_gets_finite_numbers(
    api, data, process, prior, covariance_type, n_clusters
):
    """A NaN would be sent as null, which the reply's model does not allow."""
    body = {"data": data, "prior": prior, "covariance_type": covariance_type, **process, **QUICK}
    response = api.post(FIT, json=body | {"n_clusters": n_clusters})
    if response.status_code == 422:
        assert api.problem(response)[0] in ("#/data", "#/prior/scale")
    else:
        fit = api.checked(FIT, response)
        assert min(cluster["size"] for cluster in fit["clusters"]) > 0
        api.job(PREDICT, model=fit["model"], data=[*data, [1e308, -1e308]])


def test_a_model_opens_though_its_outliers_are_spread_over_1e99(api):
    data = [*DATA[:, 0], 1e100, 0.9e100]
    fit = api.job(FIT, data=data, **QUICK)
    assert api.job(PREDICT, model=fit["model"], data=data[:65])["labels"] == fit["labels"][:65]


DIGEST = """
import hashlib
from stickbreaker.core.mixture.queries.scoring import score
from stickbreaker.core.mixture.model.storage import encode
from stickbreaker.formats.json_out import dumps
from stickbreaker.schemas.segments import Cluster
from stickbreaker.core.mixture.fit import Mixture, Table, np
from stickbreaker.core.mixture.columns.table import Heading

data = np.load({path!r})
for rows in (data[:60], data):
    headings = (*map(Heading, "abcd"), Heading("e", "category", ("x", "y", "z")))
    found = Mixture(Table(headings, rows), sweeps=20, n_clusters=5).fit(1, 0.9)
    reply = {{**vars(found), "model": encode(found.model), "clusters": [*map(Cluster.of, found.clusters)]}}
    print(hashlib.sha256(dumps([reply, score(found.model, Table(headings, data[:200]), 0.9)])).hexdigest())
"""


def test_the_result_is_the_same_without_numpys_vector_instructions(tmp_path):
    data, truth = tilted(2500, 3, 3)
    data = np.column_stack([data, np.exp(data[:, 2]) * (data[:, 1] > np.median(data[:, 1])), truth])
    data[::9, 0], data[:, 1] = np.nan, data[:, 1].round(1)
    np.save(path := str(tmp_path / "data.npy"), data)
    optional = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    digests = [
        subprocess.check_output(
            [sys.executable, "-c", DIGEST.format(path=path)], env={**os.environ, **change}
        )
        for change in ({}, {"NPY_DISABLE_CPU_FEATURES": optional})
    ]
    assert len(digests[0].split()) == 2
    assert digests[0] == digests[1]
