"""What the pictures on the learners' page say, at settings that once made them unreadable or untrue."""

import base64
import io
import json
import re

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import stickbreaker as sb
from tests.api.test_pictures import readable, tick_labels

AS_PNG = """async image => {
    await image.decode();
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const canvas = Object.assign(document.createElement("canvas"), {width, height});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""


@pytest.fixture
def view(browser, server):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"{server.url}/#prior")
    expect((opened := page.locator("[data-view='#prior']")).locator("img")).to_be_visible()
    yield opened
    page.close()


def slide(view, name, *keys):
    for key in keys:
        view.locator(f"[name={name}]").press(key)


def on_screen(view, job, alpha, discount):
    """The result of the request that the page shows, once its picture is, pixel for pixel, the page's."""
    picture = view.locator("img")
    expect(picture).to_have_attribute("alt", re.compile(f"alpha {alpha} and discount {discount}$"))
    request = json.loads(re.search(r"\{.*\}", view.locator("code").text_content())[0])
    assert (request["alpha"], request["discount"]) == (alpha, discount)
    result, drawn = job(**request), io.BytesIO()
    result.plot().savefig(drawn, format="png")
    shown = base64.b64decode(picture.evaluate(AS_PNG))
    np.testing.assert_array_equal(imread(io.BytesIO(shown)), imread(io.BytesIO(drawn.getvalue())))
    return result


def test_the_restaurant_at_alpha_100_has_a_readable_axis(view):
    view.locator("[name=view]").select_option("crp")
    slide(view, "alpha", "End", *["ArrowLeft"] * 20)
    result = on_screen(view, sb.sample_crp, 100, 0)
    ticks = tick_labels(readable(result)[0].yaxis)
    assert len(ticks) >= 4
    assert max(ticks) >= 0.75 * result.draws[0].sizes.max()


def test_sticks_with_a_discount_have_a_true_count(view):
    slide(view, "alpha", "Home")
    slide(view, "discount", "ArrowRight")
    result = on_screen(view, sb.sample_stick, 0.01, 0.02)
    weights = np.sort(result.draws[0].weights)[::-1]
    count = int(readable(result)[0].get_title("left").split()[0])
    assert weights[: count - 1].sum() < 0.99 <= weights[:count].sum()
    assert count < 5 < len(weights)
