"""The questions that are answered row by row: clusters, unusual rows, gaps and simulated rows."""

import json
import re
import shutil

from playwright.sync_api import expect

from tests.system.playground import BIRD_COLUMNS, BIRDS, PHONE, as_csv, birds, measurements

FIT = "playground/mixture/fit/csv"


def test_my_rows_come_back_with_their_clusters(play):
    play.choose("birds.csv", BIRDS)
    assert play.run().startswith("The 120 rows fall into 3 clusters, told apart most by")
    expect(play.part(".remarks")).to_have_text("Left out: “ring”.")
    header, *rows = play.csv()
    assert header == [*BIRD_COLUMNS, "cluster", "cluster_probability"]
    assert [row[:4] for row in rows] == [list(map(str, row)) for row in birds()]
    assert len({(row[1], row[4]) for row in rows}) == len({row[4] for row in rows}) == 3
    shown = [[number, cluster, *own] for number, cluster, _, *own in play.cells(".own")]
    assert shown == [[str(line), row[4], *row[:4]] for line, row in enumerate(rows[:50], 2)]

    play.view.get_by_label("Rows to show").last.select_option(label="Cluster 2")
    assert [row[3] for row in play.cells(".own")] == [row[0] for row in rows if row[4] == "2"]
    assert json.loads(play.download("JSON").read_text())["labels"] == [int(row[4]) for row in rows]
    assert play.download("Picture").read_bytes().startswith(b"\x89PNG")
    play.run_curl()
    assert (play.folder / "birds-clusters.csv").read_bytes() == play.download("CSV").read_bytes()
    assert play.calls.count(FIT) == 1


def test_every_column_says_what_sets_the_clusters_apart(play):
    play.choose("wines.csv", measurements(180, 13))
    assert set(re.findall("“(.*?)”", play.run())) == {"m10", "m11", "m12"}
    descriptions = sorted(row[-1] for row in play.cells(".summary"))
    assert {re.search(r"(m\d+) high", each)[1] for each in descriptions} == {"m10", "m11", "m12"}
    profiled = [row[0] for row in play.cells(".profile")]
    assert set(profiled[:3]) == {"m10", "m11", "m12"}
    assert sorted(profiled) == sorted(f"m{place}" for place in range(13))


def test_types_weights_and_the_number_of_clusters_reach_the_fit(play):
    play.choose(
        "birds.csv", as_csv([*BIRD_COLUMNS, "w"], [[*row, 1 + k % 4] for k, row in enumerate(birds())])
    )
    play.type_of("species").select_option("ignore")
    play.type_of("mass").select_option("number")
    assert "fall into 2 clusters" in play.run(n_clusters="2", weight_column="w")
    reply = json.loads(play.download("JSON").read_text())
    assert [(each["name"], each["type"]) for each in reply["columns"]] == [
        ("bill", "number"),
        ("mass", "number"),
    ]
    expect(play.part(".outdated")).to_be_hidden()
    play.type_of("species").select_option("category")
    expect(play.part(".outdated")).to_be_visible()


def test_all_thirty_odd_rows_are_shown_with_their_spreadsheet_numbers(play):
    play.choose("usual.csv", as_csv(BIRD_COLUMNS, birds(600)))
    play.run()
    rows = birds(150, seed=1)
    for k in range(0, 150, 5):
        rows[k][2] = 70 + k
    lines = ["Ringed in May", *as_csv(BIRD_COLUMNS, [*rows[:20], [""] * 4, *rows[20:]]).splitlines()]
    play.choose("may.csv", "\n".join(lines))
    sentence = play.run("mixture/predict", rarity="0.999")
    assert sentence == "30 of the 150 rows are unusual, going by the fit of “usual.csv”."
    shown = play.cells(".own")
    assert sorted(row[4] for row in shown) == [row[0] for row in rows[::5]]
    for number, _, why, _, *own in shown:
        assert lines[int(number) - 1] == ",".join(own)
        assert why.startswith("bill is high: about")
    assert play.part("td.blamed").all_text_contents() == [row[6] for row in shown]
    assert sum(bool(row[-1]) for row in play.csv()[1:]) == 30

    play.run(explain=True)
    assert all(len(row[2].split("\n")) == 3 and row[2].startswith("bill: ") for row in play.cells(".own"))
    assert play.calls.count(FIT) == 1


def test_warnings_about_rows_have_their_spreadsheet_numbers(play):
    rows = [row[2:] for row in birds()]
    rows[40][0] = 1e9
    play.choose("typo.csv", as_csv(["bill", "mass"], [*rows[:9], ["", ""], *rows[9:]]))
    play.run()
    expect(play.part(".answer .warnings")).to_contain_text("Check them for errors: line 43.")
    assert play.cells(".own")[41][::3] == ["43", "1000000000.0"]

    play.choose("birds.csv", BIRDS)
    play.run()
    play.choose("gaps.csv", as_csv(BIRD_COLUMNS, [*birds(4), ["C1", "wren", -900, ""]]))
    play.run("mixture/impute")
    expect(play.part(".answer .warnings")).to_contain_text(
        "Look for a wrong cell in them, by asking “Which rows are unusual?”: line 6."
    )


def test_one_fit_fills_the_gaps_and_makes_up_rows(play):
    rows = birds()
    rows[3][2], rows[8][1] = "", "NA"
    play.choose("gaps.csv", as_csv(BIRD_COLUMNS, rows, ";").replace(".", ","))
    assert play.run("mixture/impute").startswith("2 missing cells in 2 rows were filled in")
    first, second = play.cells(".own")
    value, lower, upper = (float(each.replace(",", ".")) for each in re.findall(r"[\d,]+", first[3]))
    assert (first[0], second[0]) == ("5", "10")
    assert 6 < lower < value < upper < 14
    assert re.fullmatch(r"crow >?\d+% likely", second[2])
    filled = play.csv(";")
    assert (filled[4][2], filled[9][1]) == (first[3].split()[0], "crow")

    play.set(job="mixture/sample")
    play.view.get_by_text("Give every row the same").click()
    play.part(".given").get_by_label("species").fill("crow")
    assert play.run(n="6,000").startswith("Here are 6,000 made-up rows")
    header, *made = play.csv()
    assert (header, len(made), {row[0] for row in made}) == ([*BIRD_COLUMNS[1:], "cluster"], 6000, {"crow"})
    assert [row[2:] for row in play.cells(".made")] == [
        [*row[:1], f"{float(row[1]):g}", row[2]] for row in made[:50]
    ]
    shutil.copy(play.download("Model"), play.folder)
    play.run_curl()
    assert (play.folder / "gaps-simulated.csv").read_bytes() == play.download("CSV").read_bytes()
    assert play.calls.count(FIT) == 1

    play.part(".given").get_by_label("bill").fill("long")
    assert play.attempt() == "“bill” holds numbers. Use a finite number, or leave this blank."
    expect(play.part(".given").get_by_label("bill")).to_have_attribute("aria-invalid", "true")


def test_a_file_with_no_header_is_scored_on_the_columns_that_were_fitted(play):
    rows = measurements(90, 4).partition("\n")[2]
    play.choose("bare.csv", rows)
    play.type_of("column 1").select_option("ignore")
    play.run()
    assert all(row[2].startswith(("column 2", "column 3", "column 4")) for row in play.cells(".summary"))
    play.choose("more.csv", rows + "77,9,0,-40\n")
    play.run("mixture/predict")
    number, _, why, *_ = play.cells(".own")[0]
    assert (number, why.partition(":")[0]) == ("91", "column 4 is low")
    expect(play.part("td.blamed").first).to_have_text("-40")


def test_a_phone_shows_each_answer_without_being_scrolled(play):
    play.page.set_viewport_size(PHONE)
    play.choose("birds.csv", BIRDS.replace("species", "<b>species").replace("wren", "<i>wren"))
    for job in play.field("job").locator("option").evaluate_all("options => options.map(each => each.value)"):
        play.run(job)
        expect(play.part(".sentence")).to_be_in_viewport()
        expect(play.part("img")).to_be_visible()
        play.check_conduct()
