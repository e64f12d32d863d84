"""The library takes what Python programs hold, as strictly as JSON, and leaves the interpreter as it was."""

import dataclasses
import inspect
import json
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from IPython.core.formatters import DisplayFormatter

import stickbreaker as sb
from stickbreaker.jobs import JOBS, load
from stickbreaker.library.arguments import call_of
from stickbreaker.library.stub import stub
from tests.api.test_openapi import POSTS, examples_of
from tests.customers import QUICK, customers, model
from tests.doors.shell import on_a_terminal

NUMBERS = [k * k % 101 for k in range(60)]
ROWS = np.random.default_rng(0).normal(size=(60, 2)) + 9 * (np.arange(60) % 3 == 0)[:, None]


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "given",
    [
        *(np.array(NUMBERS, dtype) for dtype in ("i1", "u8", ">i4", "f2", "f4", "g", object)),
        np.repeat(np.array(NUMBERS, float), 2)[::2],
        read_only(np.array(NUMBERS, float)),
        tuple(NUMBERS),
        list(np.array(NUMBERS)),
        pd.Series(NUMBERS, index=range(5, 65)),
        pd.Series(NUMBERS, dtype="Int64"),
        pl.Series(NUMBERS),
        pa.chunked_array([NUMBERS[:9], NUMBERS[9:]]),
    ],
    ids=lambda given: f"{type(given).__name__} {getattr(given, 'dtype', '')}",
)
def test_any_list_of_numbers(given):
    expected = sb.posterior_statistics(observations=NUMBERS, seed=1)
    assert sb.posterior_statistics(observations=given, seed=np.int64(1)) == expected
    assert sb.posterior_statistics(given, seed=1) == expected


@pytest.mark.parametrize(
    "given", [np.array(list("abca")), pd.Categorical(list("abca")), pl.Series(list("abca"))]
)
def test_any_list_of_strings(given):
    assert sb.predict(alpha=1, observations=given).values.tolist() == ["a", "b", "c"]


def test_arrays_in_every_other_place():
    assert sb.posterior_statistics(np.arange(40) < 10, statistics=("mean",)).statistics[0].mean == 0.25
    assert len(sb.predict_novelty(counts=np.array([5, 2, 1, 1]), future=np.array([3, 9])).forecasts) == 2
    base = {"type": "multivariate_normal", "mean": np.zeros(2), "covariance": np.eye(2)}
    assert sb.sample_urn(n=3, alpha=np.float32(1), base=base).draws[0].values.shape == (3, 2)
    for groups in (np.array([[1, 2], [3, 4]]), [np.array([1, 2]), range(3, 5)]):
        assert sb.posterior(alpha=0, observations=[1, 3], groups=groups).cells[1].label == "3, 4"


@pytest.fixture(scope="module")
def fit():
    return sb.mixture_fit(ROWS.tolist(), columns=["x", "y"], seed=1)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_frame(fit, kind):
    frame = kind({"x": ROWS[:, 0], "y": ROWS[:, 1], "arm": ["a", "b"] * 30})
    assert call_of(load("mixture_fit"), frame, {}).request.given.names == ["x", "y", "arm"]
    fields = {"types": {"arm": "ignore"}, "seed": 1}
    for found in (
        sb.mixture_fit(frame, **fields),
        *(sb.mixture_fit(**{name: frame}, **fields) for name in ("data", "rows")),
    ):
        assert (found.model, found.source.columns) == (fit.model, ["x", "y"])
    assert found.to_table().column_names == ["x", "y", "arm", "cluster", "cluster_probability"]
    assert sb.mixture_predict(frame, model=fit.model).labels.tolist() == fit.labels.tolist()
    samples = [{"name": name, "observations": ROWS[half::2, 0]} for half, name in enumerate("ab")]
    compared = sb.posterior_compare(frame, column="x", sample_column="arm", seed=1)
    assert compared.comparisons == sb.posterior_compare(samples=samples, seed=1).comparisons


def test_a_list_of_dicts_is_rows(fit):
    rows = [{"x": x, "y": y} for x, y in ROWS]
    assert sb.mixture_fit(rows, seed=1) == sb.mixture_fit(rows=tuple(rows), seed=1) == fit
    assert sb.mixture_predict(rows, model=fit.model) == sb.mixture_predict(ROWS, model=fit.model)
    with pytest.raises(sb.InputError, match="rows/1/y"):
        sb.mixture_fit([{"y": 1}, {"y": [2]}])


def test_a_frame_takes_an_array_of_weights():
    frame, weights = pd.DataFrame(ROWS, columns=["x", "y"]), np.arange(60) % 4
    expected = sb.mixture_fit(frame.assign(w=weights), weight_column="w", seed=1)
    assert sb.mixture_fit(frame, weights=weights, seed=1).model == expected.model


def test_a_matrix_in_any_order_and_with_gaps(fit):
    assert sb.mixture_fit(np.asfortranarray(ROWS), columns=["x", "y"], seed=1) == fit
    gaps = [[[1, None]], np.array([[1, np.nan]]), np.ma.array([[1, 2]], mask=[[False, True]])]
    assert len({sb.mixture_predict(rows, model=fit.model).to_json() for rows in gaps}) == 1


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (np.array([1, np.nan]), [1, float("nan")]),
        (pd.Series([1, None]), [1, float("nan")]),
        (np.array([1, 2**53 + 1]), [1, 2**53 + 1]),
        (np.ones((2, 2)), [[1, 1], [1, 1]]),
        (np.array(["1", "2"]), ["1", "2"]),
        ([1, np.True_], [1, True]),
        (np.array([]), []),
        (np.float64(3), 3.0),
    ],
    ids=range(8),
)
def test_bad_input_gets_the_services_message(api, given, plain):
    with pytest.raises(sb.InputError) as refusal:
        sb.posterior_statistics(observations=given)
    response = api.post("/posterior/statistics", content=json.dumps({"observations": plain}))
    assert (str(refusal.value), isinstance(refusal.value, ValueError)) == (response.json()["detail"], True)


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"observations": np.array([1j])}, "complex"),
        ({"observations": np.array(["2027-01-01"], "M8[ns]")}, "datetime64"),
        ({"observations": [Decimal(1)]}, "a Decimal"),
        ({"observations": {1, 2}}, "Use a list"),
        ({"observations": ["\ud800"]}, "surrogate"),
        ({"observations": np.ones((2, 2, 2))}, "list of lists"),
        ({"observations": LOOP}, "nested"),
        ({"observations": [1], "counts": np.array([0.5])}, "whole"),
        ({"sead": 1}, "Did you mean `seed`"),
        ({"draws": True}, "whole number"),
    ],
    ids=range(10),
)
def test_what_json_cannot_say_is_refused_too(fields, words):
    with pytest.raises(sb.InputError, match=words) as refusal:
        sb.posterior(alpha=1, **fields)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_there_are_no_size_limits():
    assert len(sb.sample_crp(n=10_000_001, alpha=1).draws[0].assignments) == 10_000_001


def test_results_are_frozen_and_share_nothing_with_their_input():
    values = np.array([1.0, 2.0])
    found = sb.predict(alpha=1, observations=values, counts=np.ones(2))
    values[0] = 9
    assert found.values.tolist() == [1, 2]
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.new_probability = 0


def test_draws_are_a_sequence_of_arrays(api):
    request = {"n": 700, "alpha": 3, "draws": 300, "first_draw": 50, "seed": 1}
    found, sent = sb.sample_crp(**request), api.job("/sample/crp", **request)["draws"]
    assert [{name: column.tolist() for name, column in vars(draw).items()} for draw in found.draws] == sent
    assert (found.draws[-1], len(found.draws[10:20])) == (found.draws[299], 10)
    assert found.to_table().to_pylist() == sent
    assert pickle.loads(pickle.dumps(found)) == found


may_warn = pytest.mark.filterwarnings("ignore::stickbreaker.StickbreakerWarning")
WORDS = {"type": "categorical", "values": ["a", "b", "c"]}
OTHER_WAYS = {
    "prior_clusters": [{"n": 10**9, "alpha": 2}],
    "sample_marginal": [{"alpha": 2, "base": WORDS}, {"alpha": 2, "base": WORDS, "groups": [["a", "b"]]}],
    "posterior": [{"alpha": 2, "base": {"type": "poisson", "rate": 3}, "groups": [[1]], "draws": 2}],
    "predict": [{"alpha": 2, "base": WORDS, "observations": ["a"], "steps": 3}],
    "posterior_statistics": [
        {"edges": [1, 2, 4], "counts": [5, 30, 20, 0], "statistics": ["p50", "mean"]},
        {
            "observations": NUMBERS,
            "units": [k // 3 for k in range(60)],
            "statistics": ["std", "p50", "above:9"],
        },
        {"observations": NUMBERS, "alpha": 2, "base": {"type": "normal"}},
    ],
    "predict_novelty": [{"counts": [9, 4, 2, 1, 1], "method": "pitman_yor"}],
    "mixture_fit": [{"data": ROWS, "keep_samples": True, "weights": NUMBERS, **QUICK}],
    "mixture_impute": [{"data": [*ROWS.tolist(), [None, 1]], "imputations": 2}],
}


def assert_survives_pickling(result):
    """Before and after it is used, since use fills its caches."""
    for _ in range(2):
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, repr(copy)) == (result, repr(result))
        assert copy.plot()._repr_png_() == result.plot()._repr_png_()
        if len(getattr(result, "draws", ())) or type(result).__name__.startswith("Mixture"):
            assert copy.to_table().equals(result.to_table())


@may_warn
@pytest.mark.parametrize("name", JOBS)
def test_every_result_pickles(name):
    for request in examples_of(POSTS[load(name).path]) + OTHER_WAYS.get(name, []):
        assert_survives_pickling(getattr(sb, name)(**request))


@may_warn
@pytest.mark.parametrize("name", [name for name in JOBS if load(name).table])
def test_the_result_of_a_table_pickles_even_if_the_table_does_not(name):
    fields = {
        "posterior_statistics": {"column": "spend"},
        "posterior_compare": {"column": "spend", "sample_column": "active"},
        "predict_novelty": {"column": "visits"},
        "mixture_fit": QUICK,
        "mixture_predict": {"model": model(), "explain": True},
        "mixture_impute": {"model": model(), "imputations": 2},
    }[name]
    rows = [row | {"answer": str(row["answer"])} for row in customers()]
    rows[3]["spend"] = rows[5]["plan"] = None
    assert_survives_pickling(getattr(sb, name)(pa.Table.from_pylist(rows).to_reader(), **fields))


def test_another_process_takes_a_model_and_gives_back_a_result(fit):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        scores = pool.submit(sb.mixture_predict, ROWS, model=fit.model).result()
    assert scores == sb.mixture_predict(ROWS, model=fit.model)
    assert scores.to_table()["cluster"].to_pylist() == fit.labels.tolist()


def test_a_posterior_is_a_prior():
    first = sb.posterior(alpha=1, base={"type": "normal"}, observations=[1, 2], at=[1.5])
    again = sb.posterior(alpha=first.alpha, base=first.base, at=[1.5])
    assert again.cdf[0].mean == pytest.approx(first.cdf[0].mean)


def test_a_saved_model_is_the_json_of_http(api, fit, tmp_path):
    fit.model.save(path := tmp_path / "model.json")
    sent = api.post("/mixture/fit", json={"data": ROWS.tolist(), "columns": ["x", "y"], "seed": 1})
    assert json.loads(path.read_text()) == sent.json()["model"]
    path.write_bytes(sent.content)
    assert sb.load_model(path) == fit.model
    path.write_text("x,y")
    with pytest.raises(sb.InputError, match="not JSON"):
        sb.load_model(path)


def test_the_reason_is_the_cell_furthest_from_what_the_rest_foretell():
    covariance = [[1, 0.9, 0.8], [0.9, 1, 0.9], [0.8, 0.9, 1]]
    rows = np.random.default_rng(1).multivariate_normal([0, 0, 100], covariance, 3000)
    model = sb.mixture_fit(rows, sweeps=20, seed=1).model
    odd = np.array([[2, 0, 102], [0, 0, 100], [np.nan, 0, 1e300]])
    first, usual, far = sb.mixture_predict(odd, model=model).to_table()["reason"].to_pylist()
    assert (first.split(": about ")[0], usual, far.split(":")[0]) == ("x2 is low", "", "x3 is high")
    assert float(first.split()[4]) == pytest.approx(2, abs=0.1)


def test_results_print_briefly_and_plot_in_a_notebook(fit):
    large = (
        sb.sample_stick(alpha=100, draws=1000),
        sb.posterior(alpha=0, observations=range(10**5), at=range(999)),
    )
    for result in (fit, *large):
        assert len(repr(result)) < 1500
        assert DisplayFormatter().format(result.plot())[0]["image/png"]


def test_warnings_are_pythons_too():
    with pytest.warns(sb.StickbreakerWarning, match="368") as caught:
        sb.posterior_statistics(NUMBERS, statistics=["p99"])
    assert (caught[0].message.code, caught[0].filename) == ("tail_unsupported", __file__)


def test_editors_see_the_signatures():
    assert Path(sb.__file__).with_suffix(".pyi").read_text() == stub(), "run `make generated`"
    assert "alpha: float, n: int, discount: float = 0.0" in str(inspect.signature(sb.sample_crp))
    assert all(getattr(sb, name).__doc__ and name in dir(sb) for name in JOBS)


TYPED = """
import pathlib, numpy as np, stickbreaker as sb
fit = sb.mixture_fit(pathlib.Path("x.csv"), seed=1)
rows: int = fit.source.rows + sb.sample_crp(n=1, alpha=1).draws[0].sizes.size
upper: float = sb.posterior_statistics(np.ones(3), statistics=["p5"]).statistics[0].upper
sb.sample_crp(n="1", alpha=1)
sb.sample_crp(alpha=1)
sb.mixture_predict([[1, None]], model=fit.model).lables
fit.seed = 2
"""


def test_mypy_checks_calls_and_results(tmp_path):
    (script := tmp_path / "calls.py").write_text(TYPED)
    found = subprocess.run(
        [sys.executable, "-m", "mypy", script], capture_output=True, text=True, check=False
    )
    assert [line.split(":")[1] for line in found.stdout.splitlines() if ": error:" in line] == [
        "6",
        "7",
        "8",
        "9",
    ], found.stdout


UNTOUCHED = """
import gc, os, signal, sys, warnings
import stickbreaker as sb
assert not {"numpy", "numba", "pydantic"} & set(sys.modules)

import matplotlib, matplotlib.figure, numba, numpy as np, pyarrow.compute, scipy.optimize, scipy.special

def settings():
    own = {name: value for name, value in vars(numba.config).items() if name.isupper()}
    interpreter = gc.get_threshold(), sys.getswitchinterval(), signal.getsignal(signal.SIGTERM)
    libraries = own, dict(matplotlib.rcParams.copy()), np.geterr()
    return *libraries, interpreter, dict(os.environ), warnings.filters[:]

before = settings()
sb.mixture_fit([1, 2, 3, 11, 12, 13.0], seed=1).plot()
sb.posterior_statistics(range(99)).plot()
assert not [changed for changed, old in zip(settings(), before) if changed != old]
assert not {"fastapi", "starlette", "uvicorn", "matplotlib.pyplot", "stickbreaker.costs"} & set(sys.modules)
"""


def test_it_imports_no_web_framework_and_changes_no_setting():
    subprocess.run([sys.executable, "-c", UNTOUCHED], check=True)


def test_a_users_own_kernel_is_still_cached_in_ipython(tmp_path):
    lines = ["import stickbreaker as sb, numba", "sb.sample_crp(n=1, alpha=1)", "@numba.njit(cache=True)"]
    cell = "\n".join([*lines, "def one(): return 1", "print(one())"])
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "--no-banner", "-c", cell]
    assert subprocess.check_output(command, text=True).strip().endswith("1")


def test_the_first_call_compiles_only_its_own_kernels_and_says_so(tmp_path):
    script = "import stickbreaker as sb; sb.sample_crp(n=5, alpha=1)"
    first, second = (
        on_a_terminal(sys.executable, "-c", script, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)
    )
    assert (first[0].count("compiling"), first[1], second) == (1, 0, ("", 0))
    assert len(list(tmp_path.rglob("*.nbi"))) < 6


INTERRUPTED = """
import threading, stickbreaker as sb
sb.mixture_fit([1, 2, 3.0])
threading.Timer(1, print, ["fitting"]).start()
try:
    sb.mixture_fit([k % 97 + k / 1000 for k in range(3000)], burn_in=10**8)
except KeyboardInterrupt:
    print("stopped, with threads:", threading.active_count())
"""


def test_ctrl_c_stops_a_fit():
    seen, status = on_a_terminal(
        sys.executable,
        "-c",
        INTERRUPTED,
        until="fitting\r\n",
        then=lambda process: process.send_signal(signal.SIGINT),
    )
    assert (seen.split(": ")[-1].strip(), status) == ("1", 0)
