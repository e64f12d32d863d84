import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.mixture import BayesianGaussianMixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import stickbreaker as sb
from stickbreaker.sklearn import DirichletProcessMixture
from tests.core.mixture.examples import real

_rng = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], [150, 100, 50])
CENTRES = np.array([[0, 0], [12, 0], [0, 25]])
POINTS = CENTRES[GROUPS] + _rng.normal(size=(300, 2)) @ [[1, 0.9], [0, 0.45]]
FRAME = pd.DataFrame(
    {
        "visits": np.where(np.arange(300) % 10 == 3, np.nan, POINTS[:, 0]),
        "plan": pd.Series(np.array(["free", "pro", "team"])[GROUPS]).mask(np.arange(300) % 10 == 7),
        "spend": POINTS[:, 1],
    }
)
QUICK = {"chains": 2, "sweeps": 40, "burn_in": 40}
MOMENTS = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]
may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def mixture(**parameters):
    return DirichletProcessMixture(**QUICK | {"random_state": 1} | parameters)


@pytest.fixture(scope="module")
def fitted():
    return mixture().fit(POINTS)


@pytest.fixture(scope="module")
def mixed():
    return mixture().fit(FRAME)


@may_not_converge  # the checks fit a few rows of noise
@pytest.mark.filterwarnings("ignore:The rows can be told apart into only")
@parametrize_with_checks([DirichletProcessMixture(**QUICK)])
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    check(estimator)


@may_not_converge
def test_column_names_are_checked_as_in_any_estimator():
    check_dataframe_column_names_consistency("DirichletProcessMixture", mixture())


def test_it_gives_the_librarys_numbers(fitted):
    fit = sb.mixture_fit(POINTS, seed=1, **QUICK)
    assert fitted.model_ == fit.model
    assert_array_equal(fitted.predict(POINTS), fit.labels)
    assert_array_equal(fitted.score_samples(POINTS), sb.mixture_predict(POINTS, model=fit.model).log_density)
    assert fitted.score(POINTS) == fitted.score_samples(POINTS).mean()
    assert (fitted.converged_, fitted.n_iter_, fitted.n_components_) == (True, 40, 3)


def test_it_takes_every_argument_of_the_variational_mixture(fitted):
    theirs = BayesianGaussianMixture(n_components=10, max_iter=1, n_init=5, tol=1, warm_start=True, verbose=2)
    assert mixture(**theirs.get_params() | {"random_state": 1}).fit(POINTS).model_ == fitted.model_
    for name in ("fit", "fit_predict", "predict", "predict_proba", "sample", "score", "score_samples"):
        ours = inspect.signature(getattr(fitted, name))
        assert list(ours.parameters) == list(inspect.signature(getattr(theirs, name)).parameters)


@pytest.mark.parametrize("kind", ["full", "diag", "tied", "spherical"])
def test_the_moments_are_those_of_the_variational_mixture(kind):
    ours = mixture(covariance_type=kind, n_components=3)
    if kind in ("tied", "spherical"):
        with pytest.warns(sb.StickbreakerWarning, match=f"'{kind}' is fitted as"):
            ours.fit(POINTS)
    else:
        ours.fit(POINTS)
    slight = {"full": np.eye(2), "tied": np.eye(2), "diag": np.ones(2), "spherical": 1}[kind] * 1e-6
    theirs = BayesianGaussianMixture(
        n_components=3,
        covariance_type=kind,
        covariance_prior=slight,
        mean_precision_prior=1e-6,
        random_state=0,
    ).fit(POINTS)
    order = np.argsort(-theirs.weights_)
    for name in MOMENTS:
        is_shared = kind == "tied" and name not in ("weights_", "means_")
        expected = getattr(theirs, name)[slice(None) if is_shared else order]
        assert_allclose(getattr(ours, name), expected, rtol=0.07, strict=True, err_msg=name)


def test_n_components_is_a_bound_and_n_clusters_a_count(fitted):
    assert mixture(n_components=8).fit(POINTS).weights_.shape == (3,)
    assert mixture(n_clusters=4).fit(POINTS).n_components_ == 4
    assert mixture(n_clusters=4, n_components=2).fit(POINTS).n_components_ == 2
    bounded = mixture(n_components=2).fit(POINTS)
    assert bounded.predict_proba(POINTS).shape == (300, 2)
    assert_allclose(bounded.score_samples(POINTS), fitted.score_samples(POINTS))


def test_outliers_count_against_the_bound_or_else_warn():
    rows = np.vstack([POINTS, [1e9, 0]])
    with pytest.warns(sb.StickbreakerWarning, match="far from all the rest"):
        labels = mixture(n_components=3).fit_predict(rows)
    assert (labels.max(), labels[-1]) == (2, 2)
    with pytest.warns(sb.StickbreakerWarning) as caught:
        assert mixture(n_components=1).fit(rows).n_components_ == 2
    assert {each.message.code for each in caught} == {"more_clusters", "stray_rows"}


def test_a_row_that_suits_no_cluster_gets_the_nearest(fitted):
    rows = np.array([[0, 0], [6, 0], [40, 0], [0, 60], [np.nan, 25]])
    assert sb.mixture_predict(rows, model=fitted.model_).labels[2:4].tolist() == [-1, -1]
    probabilities = fitted.predict_proba(rows)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(fitted.predict(rows), probabilities.argmax(axis=1))
    assert fitted.predict(rows)[[0, 2, 3, 4]].tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("parameters", "fields"),
    [
        ({"weight_concentration_prior": 0.1}, {"alpha": 0.1}),
        (
            {
                "weight_concentration_prior": 0.25,
                "weight_concentration_prior_type": "dirichlet_distribution",
                "n_components": 8,
            },
            {"alpha": 2},
        ),
        (
            {
                "mean_prior": [1, 2],
                "mean_precision_prior": 0.01,
                "degrees_of_freedom_prior": 4,
                "covariance_prior": [2, 3],
                "covariance_type": "diag",
            },
            {
                "prior": {"mean": [1, 2], "mean_precision": 0.01, "df": 4, "scale": [[2, 0], [0, 3]]},
                "covariance_type": "diagonal",
            },
        ),
    ],
)
@may_not_converge
@pytest.mark.filterwarnings("ignore:The chains disagree")
def test_priors_reach_the_sampler(parameters, fields):
    assert mixture(**parameters).fit(POINTS).model_ == sb.mixture_fit(POINTS, seed=1, **QUICK, **fields).model


def test_the_rest_of_a_prior_has_scikit_learns_defaults():
    theirs = BayesianGaussianMixture(mean_precision_prior=0.01).fit(POINTS)
    whole = {
        name: getattr(theirs, f"{name}_")
        for name in ("mean_prior", "degrees_of_freedom_prior", "covariance_prior")
    }
    scores = [
        mixture(mean_precision_prior=0.01, **rest).fit(POINTS).score_samples(POINTS) for rest in ({}, whole)
    ]
    assert_allclose(*scores)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_components": 0}, "'n_components' parameter"),
        ({"covariance_type": "round"}, "'covariance_type' parameter"),
        ({"types": {"plan": "ignore"}}, "uses every column"),
        ({"mean_precision_prior": 1}, "covers only numbers"),
        (
            {"weight_concentration_prior_type": "dirichlet_distribution", "weight_concentration_prior": 1},
            "n_components",
        ),
        ({"chains": 0}, "chains"),
    ],
)
def test_a_bad_parameter_is_named_and_leaves_it_unfitted(parameters, message):
    estimator = mixture(**parameters)
    with pytest.raises(ValueError, match=message):
        estimator.fit(FRAME)
    with pytest.raises(NotFittedError):
        estimator.predict(FRAME)


def test_a_random_state_is_drawn_from_and_none_is_the_global_one():
    state = np.random.RandomState(5)
    first, second, again = (
        mixture(random_state=each).fit(POINTS).model_ for each in (state, state, np.random.RandomState(5))
    )
    assert first == again != second
    np.random.seed(5)  # noqa: NPY002
    assert mixture(random_state=None).fit(POINTS).model_ == first


def test_chains_that_disagree_give_scikit_learns_warning():
    with pytest.warns(ConvergenceWarning, match="chains disagree"):
        assert not mixture(sweeps=8, burn_in=0).fit(real("modeldata/credit_data")[:600]).converged_


def test_a_frame_may_have_categories_and_missing_cells(mixed):
    assert mixed.feature_names_in_.tolist() == ["visits", "plan", "spend"]
    assert np.mean(mixed.predict(FRAME) == GROUPS) > 0.99
    assert_allclose(mixed.means_, np.insert(CENTRES.astype(float), 1, np.nan, axis=1), atol=0.3)
    assert np.isnan(mixed.covariances_[:, 1]).all()
    covariances, precisions = (each[:, ::2, ::2] for each in (mixed.covariances_, mixed.precisions_))
    assert_allclose(covariances @ precisions, [np.eye(2)] * 3, atol=1e-9)


def test_every_row_of_a_frame_gets_an_answer(mixed):
    rows = pd.DataFrame(
        {"visits": [None, None, 12.0, None], "plan": [None, "team", "unseen", None], "spend": np.nan}
    )
    assert mixed.predict(rows).tolist() == [0, 2, 1, 0]
    assert_allclose(mixed.predict_proba(rows)[[0, 3]], [mixed.weights_] * 2, atol=0.03)
    assert_allclose(mixed.score_samples(rows)[[0, 3]], 0, atol=1e-6)


def test_a_frame_with_no_value_at_all_is_refused_as_by_the_library(mixed):
    with pytest.raises(sb.InputError, match="no rows of data"):
        mixed.predict(FRAME[:1].map(lambda _: None))


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.table, lambda frame: frame.set_axis(frame.index[::-1] * 2)]
)
def test_any_frame_gives_the_same_fit(mixed, convert):
    other = mixture().fit(convert(FRAME))
    assert other.model_ == mixed.model_
    assert_array_equal(other.predict_proba(convert(FRAME)), mixed.predict_proba(FRAME))


@may_not_converge
def test_no_column_is_left_out():
    frame = pd.DataFrame({0: np.arange(300), 1: POINTS[:, 0]})
    assert np.isfinite(mixture().fit(frame).means_).all(axis=0).tolist() == [True, True]
    assert np.isnan(mixture().fit(FRAME[["plan"]]).precisions_).all()


def test_samples_come_with_their_clusters(fitted):
    rows, labels = fitted.sample(4000)
    assert (rows.shape, rows.dtype) == ((4000, 2), np.float64)
    assert np.mean(fitted.predict(rows) == labels) > 0.98
    assert_allclose([np.mean(labels == each) for each in range(3)], fitted.weights_, atol=0.03)
    assert_allclose([rows[labels == each].mean(axis=0) for each in range(3)], fitted.means_, atol=0.2)
    assert_array_equal(fitted.sample()[0], rows[:1])
    with pytest.raises(ValueError, match="n_samples"):
        fitted.sample(0)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_samples_with_categories_are_the_kind_of_frame_that_was_fitted(convert):
    estimator = mixture().fit(frame := convert(FRAME))
    rows, labels = estimator.sample(500)
    assert type(rows) is type(frame)
    assert np.mean(estimator.predict(rows) == labels) > 0.97


def test_codes_in_an_array_are_sampled_as_an_array():
    estimator = mixture(types={"x3": "category"}).fit(np.column_stack([POINTS, 10 * GROUPS]))
    assert set(estimator.sample(500)[0][:, 2]) == {0, 10, 20}


def test_it_pickles_and_clones(mixed):
    for copy in (pickle.loads(pickle.dumps(mixed)), clone(mixed).fit(FRAME)):
        assert_array_equal(copy.score_samples(FRAME), mixed.score_samples(FRAME))
    assert repr(DirichletProcessMixture(n_components=5)) == "DirichletProcessMixture(n_components=5)"


@may_not_converge
def test_a_grid_search_over_a_pipeline_finds_the_correlation():
    grid = {"dirichletprocessmixture__covariance_type": ["diag", "full"]}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(make_pipeline(StandardScaler(), mixture()), grid, cv=folds).fit(POINTS)
    assert list(search.best_params_.values()) == ["full"]
    assert_array_equal(search.predict(POINTS), GROUPS)


def test_only_this_module_needs_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None; import stickbreaker.library, stickbreaker.sklearn"
    last = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[
        -1
    ]
    assert last.startswith("ImportError: stickbreaker.sklearn needs scikit-learn")
