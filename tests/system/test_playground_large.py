"""Long fits, wide tables and long ones."""

from playwright.sync_api import expect

from tests.servers import eventually
from tests.system.playground import measurements

FIT = "playground/mixture/fit/csv"


def test_a_long_fit_shows_its_progress_and_can_be_cancelled(play, site):
    def cancelled():
        return site[0].metric(f'requests_total{{route="/{FIT}",status="499"}}')

    before = cancelled()
    play.choose("wide.csv", measurements(20_000, 60))
    play.type_of("m59").select_option("ignore")
    play.start()
    play.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(play.part(".progress")).to_contain_text("Fitting")
    expect(play.part("progress[value]")).to_be_in_viewport(ratio=1)
    expect(cancel := play.view.get_by_role("button", name="Cancel")).to_be_in_viewport(ratio=1)
    cancel.click()
    eventually(lambda: cancelled() == before + 1)
    expect(play.part(".progress")).to_be_hidden()
    expect(play.part(".answer")).to_be_hidden()
    assert play.fault == ""


def test_sixty_columns_take_one_fit(play):
    play.choose("wide.csv", measurements(300, 60))
    expect(play.view.get_by_role("button", name="Run")).to_be_in_viewport(ratio=1)
    play.run()
    expect(play.part("img")).to_be_visible()
    assert (len(play.cells(".profile")), len(play.csv()[0])) == (60, 62)
    assert play.calls == ["playground/columns", FIT]

    play.view.get_by_role("button", name="Leave all columns out").click()
    assert play.attempt() == "Every column is left out. To use one, choose a type under its name."
    for name in ("m58", "m59"):
        play.type_of(name).select_option("number")
    assert "3 clusters" in play.run()
    assert len(play.cells(".profile")) == 2


def test_a_hundred_thousand_rows_are_all_in_the_csv_and_few_on_the_page(play):
    play.choose("long.csv", measurements(100_000, 3))
    assert play.run().startswith("The 100,000 rows fall into 3 clusters")
    rows = play.csv()
    assert len(rows) == 100_001
    play.view.get_by_role("button", name="Later rows").click()
    expect(play.part(".own .pager")).to_contain_text("51 to 100 of the 5,000 shown here (100,000 in all)")
    shown = play.cells(".own")
    assert len(shown) == 50
    assert all(rows[int(number) - 1][:4] == [*own, cluster] for number, cluster, _, *own in shown)
