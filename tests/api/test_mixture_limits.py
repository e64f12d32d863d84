"""The limits hold for a fit, though nobody knows beforehand how many components it will have."""

import re

import numpy as np
import pytest

from stickbreaker import costs
from stickbreaker.formats.replies import JSON
from stickbreaker.jobs.mixture import mixture_fit
from stickbreaker.limits import MIB, NO_LIMITS, Limits
from tests.core.mixture.examples import blobs

FIT = "/mixture/fit"


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def estimate(**body):
    return costs.estimate(mixture_fit.call(body, NO_LIMITS), JSON, 2)


def test_many_groups_are_refused_as_soon_as_the_burn_in_shows_them(api_with):
    data = (30 * noise(180, 8))[np.arange(2000) % 180] + noise(2000, 8)
    body = {"data": data.tolist(), "chains": 1, "burn_in": 10, "seed": 1}
    assert estimate(**body, sweeps=200_000).seconds < 300
    assert "`max_request_seconds`, which is 300" in api_with().refusal(FIT, **body, sweeps=200_000)[1]
    fit = api_with().job(FIT, **body, sweeps=20)
    assert len(fit["clusters"]) == pytest.approx(180, abs=3)


def test_the_estimate_of_a_wide_fit_covers_its_covariances(api):
    body = {"data": blobs([3] * 60, 512, gap=300)[0].tolist(), "chains": 1, "sweeps": 4, "seed": 1}
    response, cost = api.post(FIT, json=body), estimate(**body)
    assert response.content.count(b'"covariance"') == 60
    assert 60 * MIB < len(response.content) < min(cost.reply_bytes, cost.memory)


def test_two_million_rows_by_eight_are_within_the_default_limits():
    estimate(data=noise(2_000_000, 8)).check(Limits())


@pytest.mark.parametrize(
    ("field", "options", "limits"),
    [
        ("sweeps", {"sweeps": 100_000, "burn_in": 20_000}, {}),
        ("burn_in", {"sweeps": 20_000, "burn_in": 100_000}, {}),
        ("sweeps", {"sweeps": 10**8}, {"max_request_seconds": 10**9}),
        ("data", {}, {"max_request_seconds": 0.9}),
        ("data", {"sweeps": 10}, {"max_request_memory_bytes": 45 * MIB}),
    ],
)
def test_a_size_that_would_fit_does(field, options, limits):
    body = {"data": noise(20_000 if field != "data" else 60_000, 8), **options}
    with pytest.raises(ValueError, match="would fit") as refusal:
        estimate(**body).check(Limits(**limits))
    assert refusal.value.field == field
    size = int(re.search(r"About ([\d,]+)", refusal.value.advice)[1].replace(",", ""))
    estimate(**body | {field: body["data"][:size] if field == "data" else size}).check(Limits(**limits))
