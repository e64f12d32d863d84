"""Models that come back: stored ones must open in every release, and no other may do harm."""

import base64
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from stickbreaker.limits import MIB
from tests.core.mixture.examples import blobs

PREDICT = "/mixture/predict"
STORED = json.loads((Path(__file__).parents[1] / "fixtures" / "mixture_format_1.json").read_text())
MODEL, ROWS = STORED["full"]["model"], STORED["full"]["data"]
BODY = base64.b64decode(MODEL["content"])[:-4]
HEADER = 28


def forged(body):
    """With a checksum that is right."""
    return {**MODEL, "content": base64.b64encode(body + struct.pack("<I", zlib.crc32(body))).decode()}


@pytest.mark.parametrize("stored", STORED.values(), ids=STORED)
def test_a_stored_model_of_format_1_scores_as_it_always_did(api, stored):
    """The fixture was fitted to generated data. Never make it again: add one for each new format."""
    found = api.job(PREDICT, model=stored["model"], data=stored["data"])
    for name, expected in stored["scores"].items():
        assert np.array(found[name]) == pytest.approx(np.array(expected), abs=1e-9), name


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ({"format": 2, "weights": []}, "newer release"),
        ({"weights_": [1], "means_": [[0]]}, "not a model"),
        ({**MODEL, "format": 0}, "not a model"),
        ({**MODEL, "columns": ["only one"]}, "each of the 2"),
        ({**MODEL, "content": ""}, "does not begin"),
        ({**MODEL, "content": "é" + MODEL["content"]}, "does not begin"),
        ({**MODEL, "content": MODEL["content"][:-400]}, "checksum"),
        ({**MODEL, "content": MODEL["content"][:200] + MODEL["content"][200:].swapcase()}, "damaged"),
        (forged(BODY[:-8]), "sizes"),
        (forged(BODY[:8] + struct.pack("<5I", *[2**32 - 1] * 5) + BODY[HEADER:]), "sizes"),
        (forged(BODY[:-8] + struct.pack("<d", np.nan)), "not finite"),
    ],
)
def test_a_damaged_foreign_or_newer_model_is_refused(api, model, advice):
    pointer, found = api.refusal(PREDICT, model=model, data=ROWS)
    assert pointer.startswith("#/model")
    assert advice in found


@pytest.mark.parametrize("value", [0, -1, 0.5, 3, 1e-320, 1e30, -1e308, 1e308])
def test_no_forged_number_does_harm(api, value):
    """Each kind of number in the model is replaced in turn. The reply is a refusal, or is finite."""
    blocks, width, draws, terms, levels = struct.unpack_from("<5I", BODY, 8)
    lengths = [2, 2, terms, terms, 2 * terms, 3 * terms, draws, draws, levels, levels]
    assert (blocks, width, len(BODY)) == (1, 2, HEADER + 8 * sum(lengths))
    ends, statuses = np.cumsum(lengths), set()
    for position in HEADER + 8 * np.concatenate([ends - lengths, ends - 2, ends - 1]):
        model = forged(BODY[:position] + struct.pack("<d", value) + BODY[position + 8 :])
        response = api.post(PREDICT, json={"model": model, "data": [*ROWS, [1e308, 1e308]]})
        statuses.add(response.status_code)
        if response.status_code != 422:
            api.checked(PREDICT, response)
    assert statuses == {200, 422}


@pytest.mark.parametrize(("columns", "covariance_type"), [(512, "diagonal"), (64, "full")])
def test_the_widest_models_stay_within_8_mib(api, columns, covariance_type):
    data, _ = blobs([3] * 8, columns, gap=300)
    options = {
        "covariance_type": covariance_type,
        "chains": 1,
        "alpha": 1e100,
        "sweeps": 64,
        "burn_in": 0,
        "seed": 1,
    }
    model = api.job("/mixture/fit", data=data.tolist(), **options)["model"]
    assert 3 * MIB < len(json.dumps(model)) < 8 * MIB
    assert len(api.job(PREDICT, model=model, data=data.tolist())["labels"]) == 24
