"""The posterior and the prediction."""

import json
import re
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

NORMAL = {"type": "normal"}
KINDS = [
    (st.integers(-3, 3), NORMAL),
    (st.integers(0, 5), {"type": "poisson", "rate": 2}),
    (st.sampled_from(["a", "B", "é", "", "a,b"]), {"type": "unseen"}),
    (st.sampled_from("abc"), {"type": "categorical", "values": ["c", "z"], "weights": [1, 3]}),
    (
        st.lists(st.integers(0, 2), min_size=2, max_size=2),
        {"type": "multivariate_normal", "mean": [0, 0], "covariance": [[1, 0], [0, 1]]},
    ),
]


def assert_close(first, second):
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), list(second.values())
    if isinstance(first, list):
        for pair in zip(first, second, strict=True):
            assert_close(*pair)
    elif isinstance(first, str):
        assert first == second
    else:
        assert first == pytest.approx(second, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize(("values", "base"), KINDS)
@given(data=st.data())
def test_batches_give_the_posterior_of_one_batch(api, values, base, data):
    batches = data.draw(st.lists(st.lists(values, max_size=5), min_size=1, max_size=3))
    start = prior = {"alpha": 1.5, "base": base}
    for batch in batches:
        reply = api.job("/posterior", **prior, observations=batch)
        prior = {"alpha": reply["alpha"], "base": reply["base"]}
    everything = data.draw(st.permutations([value for batch in batches for value in batch]))
    whole = api.job("/posterior", **start, observations=everything)
    assert_close(prior, {"alpha": whole["alpha"], "base": whole["base"]})
    options = {"seed": 1, "steps": 0 if base["type"] == "unseen" else 6}
    assert_close(
        api.job("/predict", **prior, **options),
        api.job("/predict", **start, observations=everything, **options),
    )


def test_a_stored_posterior_opens(api):
    """The format that users keep. Later releases must go on reading it."""
    atoms = {"type": "categorical", "values": [1.0, 2.0], "weights": [0.25, 0.75]}
    rest = {"type": "normal", "mean": 0.0, "std": 1.0}
    parts = [{"weight": 0.2, "distribution": rest}, {"weight": 0.8, "distribution": atoms}]
    stored = {"alpha": 5.0, "base": {"type": "mixture", "components": parts}}
    assert_close(api.job("/predict", **stored)["probabilities"], [0.2, 0.6])
    assert_close(
        api.job("/posterior", alpha=1, base=NORMAL, observations=[2, 1, 2, 2])["base"], stored["base"]
    )


def test_the_bootstraps_posterior_is_a_prior_too(api):
    first = api.job("/posterior", alpha=0, observations=["a", "b"])
    assert (first["alpha"], first["prior_weight"]) == (2, 0)
    reply = api.job("/predict", alpha=first["alpha"], base=first["base"], observations=["a", "a"])
    assert (reply["probabilities"], reply["new_probability"]) == ([0.75, 0.25], 0)


def test_a_posterior_of_the_most_components_can_be_sent_back(api):
    parts = [{"weight": 1, "distribution": {**NORMAL, "mean": mean}} for mean in range(100)]
    reply = api.job("/posterior", alpha=1, base={"type": "mixture", "components": parts}, observations=[1])
    assert api.job("/posterior", alpha=2, base=reply["base"])["alpha"] == 2


def test_cells_and_cdf(api):
    reply = api.job(
        "/posterior", alpha=2, base=NORMAL, observations=[-1, 0, 3], counts=[1, 2, 5], edges=[0], at=[0]
    )
    assert (reply["n"], reply["alpha"], reply["prior_weight"]) == (8, 10, 0.2)
    assert [cell["count"] for cell in reply["cells"]] == [3, 5]
    law = stats.beta(4, 6)
    expected = {"mean": 0.4, "variance": law.var(), "lower": law.ppf(0.025), "upper": law.ppf(0.975)}
    assert reply["cdf"] == [pytest.approx({"at": 0, **expected})]
    assert {name: reply["cells"][0][name] for name in expected} == pytest.approx(expected)


def test_groups_need_no_named_base(api):
    cells = api.job("/posterior", alpha=1, observations=list("aabcd"), groups=[["a", "b"], ["z"]])["cells"]
    assert [(cell["label"], cell["count"]) for cell in cells] == [
        ("a, b", 3),
        ("z", 0),
        ("everything else", 2),
    ]
    assert [cell["concentration"] for cell in cells] == pytest.approx([3, 0, 3])


def test_a_draw_has_the_known_values_first_whatever_the_counts(api):
    request = {"observations": [5, -99, 2], "counts": [10**15, 0, 3 * 10**15], "draws": 3, "seed": 1}
    for draw in api.job("/posterior", alpha=2, base=NORMAL, **request)["draws"]:
        assert draw["atoms"][:2] == [2, 5]
        assert -99 not in draw["atoms"]
        assert draw["weights"][:2] == pytest.approx([0.75, 0.25], abs=1e-6)
        assert 0 < draw["residual"] == draw["weights"][-1] <= 1e-8
    assert api.job("/posterior", alpha=0, **request)["draws"][0]["residual"] == 0


def test_the_predictive_rule_has_the_values_in_turings_tests(api):
    reply = api.job("/predict", alpha=0.1, observations=["x", "y"], counts=[2, 1])
    assert [*reply["probabilities"], reply["new_probability"]] == pytest.approx(
        [0.64516129, 0.32258065, 0.03225806]
    )
    assert reply["draws"] == []


def test_the_predictive_rule_with_a_discount(api):
    reply = api.job("/predict", alpha=1, discount=0.5, base=NORMAL, observations=[1, 1, -1], at=[0])
    assert (reply["values"], reply["probabilities"], reply["new_probability"]) == (
        [-1, 1],
        [0.125, 0.375],
        0.5,
    )
    assert reply["cdf"] == pytest.approx([0.375])
    assert api.job("/predict", alpha=-0.2, discount=0.5, base=NORMAL, steps=2)["new_probability"] == 1


def test_the_base_adds_its_own_mass_to_an_observed_value(api):
    reply = api.job("/predict", alpha=2, base={"type": "poisson", "rate": 3}, observations=[2, 2.5])
    mass = stats.poisson.pmf(2, 3)
    np.testing.assert_allclose(reply["probabilities"], [(1 + 2 * mass) / 4, 1 / 4])
    assert reply["new_probability"] == pytest.approx(2 * (1 - mass) / 4)


@pytest.mark.parametrize("size", [50, 20_000])
def test_strings_sort_by_code_point_however_many(api, size):
    letters = np.random.default_rng(0).choice(["a", "B", "é", "\uffff", "\U0001f600", "\0", ""], (size, 4))
    words = ["".join(row) for row in letters.tolist()]
    reply, counts = api.job("/predict", alpha=0, observations=words), Counter(words)
    assert reply["values"] == sorted(counts)
    assert reply["probabilities"] == [counts[word] / size for word in reply["values"]]


def test_a_posterior_of_large_numbers_survives_javascript(api):
    """JSON.stringify writes every whole number under 1e21 as digits."""
    first = api.job("/posterior", alpha=0, observations=[1.7e18, 1.8e18, 1.2345678901234568e20])
    text = json.dumps({"alpha": first["alpha"], "base": first["base"]})
    text = re.sub(r"[\d.]+e\+\d+", lambda number: f"{Decimal(number[0]):f}", text)
    assert "123456789012345680000" in text
    assert api.checked("/posterior", api.post("/posterior", content=text))["base"] == first["base"]
