"""What is wrong is said in the page's own words."""

from playwright.sync_api import expect

from tests.system.conftest import KEY
from tests.system.playground import BIRDS, as_csv

NAMES = as_csv(["name", "email"], [[f"Ann {k}", f"a{k}@example.com"] for k in range(30)])


def test_a_file_with_no_numbers(play):
    assert play.attempt() == "Choose a file first."
    play.choose("people.csv", NAMES)
    assert play.attempt() == (
        "No column describes the rows: “name” (identifiers) and “email” (emails). "
        "To use one, choose a type under its name."
    )
    assert (
        play.attempt("posterior/statistics")
        == "This question needs a column of numbers, and “people.csv” has none."
    )


def test_a_wrong_key_is_told_from_a_missing_one(play):
    play.enter_key("")
    play.choose("birds.csv", BIRDS)
    assert play.fault == "This server needs its API key. Enter it at the top of the page."
    expect(play.page.locator("#key")).to_be_visible()
    for wrong in ("barley", "ключ"):
        play.enter_key(wrong)
        play.wait()
        assert play.fault == "The server did not accept this API key. Check it at the top of the page."
    play.enter_key(KEY)
    expect(play.part(".own h2")).to_have_text("birds.csv")
    assert play.fault == ""


def test_no_model_and_a_file_that_is_none(play):
    play.choose("birds.csv", BIRDS)
    fault = play.attempt("mixture/predict", model_from="saved")
    assert fault == "There is no model yet. Choose a saved one, or let the page fit one to your file."
    play.drop(".drop:has([name=model])", "birds.csv", BIRDS)
    expect(play.part("form .error")).to_contain_text("“birds.csv” is not a saved model.")
    assert "of the 120 rows" in play.run(model_from="own")


def test_too_many_groups(play):
    play.choose("birds.csv", BIRDS)
    assert play.attempt("posterior/compare", sample_column="ring") == (
        "“ring” has 120 different values. Choose a column that sorts the rows into 2 to 100 groups."
    )
    expect(play.field("sample_column")).to_have_attribute("aria-invalid", "true")


def test_the_services_advice_names_the_pages_controls_and_leaves_users_text_alone(play):
    play.choose("odd.csv", as_csv(["x", "y"], [["set `cap`" if k == 5 else k * k, k % 3] for k in range(30)]))
    assert play.attempt() == (
        "Line 7, column “x”: “set `cap`” is not a finite number in this file's style. "
        "Mend it, or list it in “Words for a missing cell”. "
        "Or under the column's name, choose “category” or “leave out”."
    )
    expect(play.field("missing")).to_be_visible()
    assert "30 rows" in play.run(missing="set `cap`")
    assert (
        play.attempt("predict/novelty", future="; ".join(["5"] * 101))
        == "This is over this server's limit. Use at most 100 items."
    )

    play.choose("latin.csv", "größe\n1\n2\n".encode("cp1252"))
    assert "Set “Encoding” to the file's own" in play.fault
    play.set(encoding="windows-1252")
    expect(play.type_of("größe")).to_be_visible()


def test_a_server_that_cannot_be_reached(play):
    play.choose("birds.csv", BIRDS)
    play.page.route("**/playground/**", lambda route: route.abort())
    assert play.attempt() == "The connection to the server failed. Check that it is running, and try again."
