"""The two views for learners: their pictures follow their controls, on any screen."""

import re

import pytest
from playwright.sync_api import expect

from tests.system.conftest import KEY
from tests.system.playground import PHONE

PICTURE = """image => {
    const canvas = new OffscreenCanvas(64, 64).getContext("2d");
    canvas.drawImage(image, 0, 0, 64, 64);
    return [...canvas.getImageData(0, 0, 64, 64).data];
}"""


def settled(play):
    """The picture, once it is of the settings in force."""
    expect(play.part(".result:not(.stale) img")).to_be_visible()
    play.part("img").evaluate("image => image.decode()")
    return play.part("img")


def press(play, name, key):
    play.field(name).focus()
    play.page.keyboard.press(key)


def test_the_keyboard_moves_every_control(play):
    play.go_to("prior")
    for name, key in (
        ("alpha", "End"),
        ("discount", "End"),
        ("alpha", "Home"),
        ("view", "ArrowDown"),
        ("view", "End"),
    ):
        before = settled(play).get_attribute("src")
        press(play, name, key)
        assert settled(play).get_attribute("src") != before
    expect(play.part("code")).to_contain_text("/dp/sample/urn")
    expect(play.part("code")).to_contain_text('"alpha":0.01,"discount":0.9')


def test_observations_are_read_as_people_type_them(play):
    play.go_to("posterior")
    play.view.get_by_role("button", name="Add ten").press("Enter")
    expect(settled(play)).to_have_attribute("alt", re.compile("after 10 observations"))
    for typed, read in (("1,2,3", "[1,2,3]"), ("1.5, 2;\n\u22123e1 ", "[1.5,2,-30]")):
        play.set(observations=typed)
        expect(settled(play)).to_have_attribute("alt", re.compile("after 3 observations"))
        expect(play.part("code")).to_contain_text(f'"observations":{read}')
    for typed, fault in (
        ("1.o 2 3", "“1.o” is not a number."),
        ("2 <b>3", "“<b>3” is not a number."),
        ("1,5 2,5", "“1,5” could be one value or two. Write 1.5 or 1 5."),
    ):
        play.set(observations=typed)
        expect(play.part("label:has(textarea) + .error")).to_have_text(fault)
        expect(play.part(".note")).to_have_text("This picture is of earlier settings.")
    play.view.get_by_role("button", name="Clear").click()
    expect(settled(play)).to_have_attribute("alt", re.compile("after 0 observations"))
    assert play.fault == ""


def test_all_agree_after_going_back_from_the_api_page(play):
    play.go_to("prior")
    press(play, "alpha", "End")
    play.set(view="urn", base="gamma")
    picture, command = settled(play).evaluate(PICTURE), play.part("code").text_content()
    play.page.get_by_role("link", name="API").click()
    expect(play.page.get_by_text("Draw random partitions")).to_be_visible()
    play.page.go_back()
    expect(play.field("view")).to_have_value("urn")
    play.enter_key(KEY)
    assert settled(play).evaluate(PICTURE) == picture
    assert play.part("code").text_content() == command
    assert [play.field(name).input_value() for name in ("alpha", "base")] == ["3", "gamma"]
    assert play.part("output").first.text_content() == "1000"


def test_a_hanging_request_leaves_the_picture_marked_and_holds_up_no_other(play):
    play.go_to("prior")
    settled(play)
    play.page.evaluate("hanging = true")
    press(play, "alpha", "Home")
    expect(play.part(".note")).to_have_text("Waiting for the server…")
    expect(play.part("img")).to_have_css("opacity", "0.35")
    play.page.evaluate("hanging = false")
    press(play, "alpha", "End")
    expect(settled(play)).to_have_attribute("alt", re.compile("alpha 1000 "))
    expect(play.part("code")).to_contain_text('"alpha":1000')
    expect(play.part(".note")).to_be_hidden()


@pytest.mark.parametrize(("view", "sliders"), [("prior", ["alpha", "discount"]), ("posterior", ["alpha"])])
def test_a_phone_has_a_legible_picture_and_named_sliders_on_one_screen(play, view, sliders):
    play.page.set_viewport_size(PHONE)
    play.go_to(view)
    image = settled(play)
    inches = image.evaluate("image => image.naturalWidth") / 240
    assert 10 / 72 * image.bounding_box()["width"] / inches > 11, "the pixels of text of 10 points"
    assert inches == pytest.approx(3.8)
    expect(image).to_be_in_viewport(ratio=1)
    for name in sliders:
        expect(play.view.get_by_role("slider", name=name, exact=True)).to_be_in_viewport(ratio=1)
    expect(play.field("alpha")).to_have_attribute("aria-valuetext", "5")
