"""Choosing a file: how it was read, what is kept when things change, and what goes."""

import gzip
import io

import pandas as pd
from playwright.sync_api import expect

from tests.system.playground import BIRD_COLUMNS, BIRDS, as_csv

FRAME = pd.read_csv(io.StringIO(BIRDS))


def test_each_column_says_how_it_was_read(play):
    rows = [[k, f"2026-01-{k:02}", "ab"[k % 2], k * k % 7, "" if k == 3 else k / 4] for k in range(1, 21)]
    play.drop(
        ".welcome",
        "it's.csv",
        "Report\n" + as_csv(["id", "day", "<b>plan", "visits", "spend"], rows, ";").replace(".", ","),
    )
    expect(play.part(".own .about")).to_have_text(
        "20 rows and 5 columns, separated by semicolons, decimal comma, 1 line skipped."
    )
    types = play.part(".own th select").evaluate_all("selects => selects.map(each => each.value)")
    assert types == ["ignore", "date", "category", "integer", "number"]
    notes = [note for note in play.part(".own th small").all_text_contents() if note]
    assert notes == [
        "row numbers",
        "2026-01-01 to 2026-01-20",
        "2 values",
        "0 to 4",
        "0.25 to 5",
        "1 missing",
    ]
    assert play.cells(".own")[0] == ["3", "1", "2026-01-01", "b", "1", "0,25"]


def test_a_column_that_cannot_be_read_is_pointed_out_until_it_gets_another_type(play):
    rows = [["many" if k % 9 == 1 else k % 9, 20 + k % 4 * 9.5] for k in range(40)]
    play.choose("cars.csv", as_csv(["owners", "mpg"], rows))
    expect(play.part(".own .warnings")).to_contain_text(
        "Line 3, column “owners”: “many” is not a finite number"
    )
    play.type_of("owners").select_option("category")
    expect(play.part(".own .warnings")).to_be_hidden()
    assert "40 rows" in play.run()


def test_every_format_shows_the_same_rows_and_gives_the_same_answer(play):
    FRAME.to_parquet(play.folder / "birds.parquet")
    FRAME.to_feather(play.folder / "birds.feather")
    FRAME.to_excel(play.folder / "birds.xlsx", index=False, engine="xlsxwriter")
    FRAME.to_json(play.folder / "birds.jsonl", orient="records", lines=True)
    (play.folder / "birds.csv.gz").write_bytes(gzip.compress(BIRDS.encode()))
    sentences = set()
    for extension in ("parquet", "feather", "xlsx", "jsonl", "csv.gz"):
        play.choose(f"birds.{extension}")
        assert [row[1] for row in play.cells(".own")] == list(FRAME.ring[:50])
        sentences.add(play.run("posterior/statistics"))
    assert len(sentences) == 1


def test_a_workbooks_sheets_are_offered_even_if_the_first_is_empty(play):
    with pd.ExcelWriter(play.folder / "book.xlsx", engine="xlsxwriter") as book:
        book.book.add_worksheet("Cover")
        FRAME.to_excel(book, sheet_name="Birds", index=False)
    play.choose("book.xlsx")
    assert "Cover" in play.fault
    assert play.field("sheet").locator("option").all_text_contents() == ["Cover", "Birds"]
    play.set(sheet="Birds")
    expect(play.part(".own .about")).to_contain_text("120 rows and 4 columns, sheet “Birds”")
    assert "3 clusters" in play.run()
    play.choose("birds.csv", BIRDS)
    expect(play.field("sheet")).to_be_hidden()
    assert play.fault == ""


def test_a_decimal_mark_holds_only_for_the_file_it_was_set_for(play):
    play.choose("german.csv", "x;y\n1,250;a\n1,750;b\n")
    expect(play.part(".own .warnings")).to_contain_text("Set “Decimal mark” to point or comma.")
    play.set(decimal="comma")
    assert " is 1.500," in play.run("posterior/statistics")
    play.choose("english.csv", "x\n1.964\n1.965\n1.967\n1.968\n")
    expect(play.field("decimal")).to_have_value("")
    assert " is 1.966" in play.run()


def test_the_old_answer_goes(play):
    def answer():
        play.run("posterior/statistics", statistics="p99")
        expect(play.part(".answer .warnings")).to_contain_text("beyond the observed range")

    def is_gone():
        parts = (".answer", ".answer li", ".downloads a", ".summary table", "img", "code", "th.marked")
        return not any(play.part(part).first.is_visible() for part in parts)

    play.choose("birds.csv", BIRDS)
    answer()
    assert not is_gone()
    play.choose("other.csv", BIRDS)
    assert is_gone()
    answer()
    play.set(job="mixture/fit")
    assert is_gone()
    answer()
    assert "mean, std" in play.attempt(statistics="average")
    assert is_gone()
    expect(play.field("statistics")).to_have_attribute("aria-invalid", "true")


def test_my_columns_are_kept_when_the_question_changes_and_back(play):
    play.choose("birds.csv", BIRDS)
    play.type_of("species").select_option("ignore")
    play.set(job="posterior/compare", column="mass", sample_column="ring")
    play.set(job="predict/novelty", kind_column="mass")
    play.set(job="mixture/fit", encoding="utf-8")
    expect(play.type_of("species")).to_have_value("ignore")
    play.set(job="posterior/compare")
    kept = [play.field(name).input_value() for name in ("column", "sample_column", "kind_column")]
    assert kept == ["mass", "ring", "mass"]


def test_a_model_that_is_dropped_on_its_field_is_taken(play):
    play.choose("birds.csv", BIRDS)
    play.run()
    model, whole_reply = (play.download(words).read_text() for words in ("Model", "JSON"))
    play.choose("new.csv", as_csv(BIRD_COLUMNS, [["C1", "wren", 10.1, 200], ["C2", "wren", 90, 200]]))
    play.set(job="mixture/predict")
    for name, text in (("saved.json", model), ("reply.json", whole_reply)):
        play.drop(".drop:has([name=model])", name, text)
        expect(play.part(".drop:has([name=model]) strong")).to_have_text(name)
        assert play.run() == f"1 of the 2 rows is unusual, going by the model “{name}”."
        expect(play.part(".own h2")).to_have_text("new.csv")


def test_a_file_that_was_mended_on_disk_is_asked_for_again(play):
    path = play.choose("times.csv", "ms\n12\n15\n1x\n14\n")
    assert "Line 4, column “ms”: “1x”" in play.attempt("posterior/statistics")
    path.write_text("ms\n12\n15\n19\n14\n")
    assert play.attempt() == "“times.csv” has changed since you chose it. Choose it again."
    play.choose("times.csv")
    assert " is 15.00," in play.run()
    path.write_text("ms\n12\n15\n19\n14\n40\n")
    assert play.attempt() == "“times.csv” has changed since you chose it. Choose it again."
