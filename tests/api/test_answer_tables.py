"""A mixture's answer beside the caller's own rows, as CSV and as Arrow."""

import csv
import datetime
import io
import json

import numpy as np
import pyarrow as pa
import pytest

from stickbreaker.core import work
from stickbreaker.formats.tables.writing import PIECE_BYTES, AnswerTable
from tests.api.test_csv import SPELLINGS, VALUES, read, saved
from tests.api.test_tables import FILES, NAMES, ROWS, reader

CSV, ARROW = "text/csv", "application/vnd.apache.arrow.stream"
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-cmd|' /C calc'!A0", "\uff1d1+1"]
HARMLESS = ["-3.5", "+7", "-12%", "-1e-05", "-", "a=b", 'say "hi"', "two\nlines", "a, -5", "007", " padded "]


def answer(api, content, accept=CSV, name="a.csv", **fields):
    files, data = {"file": (name, content)}, {"seed": 1, "sweeps": 20, **fields}
    response = api.post("/mixture/fit/csv", files=files, data=data, headers={"accept": accept})
    assert response.status_code == 200, response.text
    assert response.headers["content-type"].startswith(accept)
    return response.content if accept == CSV else pa.ipc.open_stream(response.content).read_all()


def rows_of(content, separator=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(content.decode(encoding), newline=""), delimiter=separator))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_answer_is_in_the_callers_dialect(api, spelling):
    text = SPELLINGS[spelling]
    reply, content = read(api, "/mixture/fit", text, seed=1, sweeps=20), answer(api, text)
    again = read(api, "/mixture/fit", content, seed=1, sweeps=20, columns="ms")["source"]["dialect"]
    dialect = reply["source"]["dialect"]
    assert again | {"skip_rows": 0} == dialect | {"skip_rows": 0}
    assert content.startswith("\ufeff".encode()) == text.startswith("\ufeff")
    header, *rows = rows_of(content, dialect["separator"])[again["skip_rows"] :]
    assert header[-2:] == ["cluster", "cluster_probability"]
    assert [int(row[-2]) for row in rows] == reply["labels"]
    mark = "," if dialect["decimal"] == "comma" else "."
    written = [
        float(row[-1].replace(".", "!" if mark == "," else ".").replace(mark, ".") or 0) for row in rows
    ]
    assert written == pytest.approx(reply["label_probabilities"])


@pytest.mark.parametrize("name", FILES)
def test_any_format_comes_back_row_for_row(api, name):
    header, *rows = rows_of(answer(api, FILES[name], name=name))
    assert header == [*NAMES, "cluster", "cluster_probability"]
    assert [(row[4], row[5]) for row in rows] == [(str(row[4] or ""), row[5] or "") for row in ROWS]
    assert rows[9] == [""] * 6 + ["-1", ""]
    table = answer(api, FILES[name], ARROW, name)
    assert table["cluster"].to_pylist() == [int(row[-2]) for row in rows]
    for place in (0, 1, 2, 3, 5):
        assert table[place].to_pylist() == [row[place] for row in ROWS]


def test_formulas_come_back_inert_in_csv_and_untouched_in_arrow(api):
    notes = [*FORMULAS, *HARMLESS, "a;=1+1"]
    text = saved([["=name", "-x"], *([note, -n / 2] for n, note in enumerate(notes, 1))])
    header, *rows = rows_of(answer(api, text, columns="-x"))
    assert header[:2] == ["'=name", "'-x"]
    assert [row[0] for row in rows] == [
        *("'" + each.replace("\t", "\t'") for each in FORMULAS),
        *HARMLESS,
        "a;'=1+1",
    ]
    assert [float(row[1]) for row in rows] == [-n / 2 for n in range(1, len(notes) + 1)]
    assert answer(api, text, ARROW, columns="-x")["=name"].to_pylist() == notes


def test_arrow_types_a_csv_file_but_keeps_its_codes(api):
    text = "zip;x;day;at;n\n01234;1,5;2027-01-02;2027-01-02T03:04:05Z;1\n99999;2,5;;;NULL\n"
    first = answer(api, text, ARROW, columns="x").to_pylist()[0]
    assert [first[name] for name in ("zip", "x", "day", "n")] == ["01234", 1.5, datetime.date(2027, 1, 2), 1]
    assert first["at"] == datetime.datetime(2027, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)


def test_an_added_name_that_is_taken_gets_a_number(api):
    text = saved([["Cluster", "cluster_2", "ms"], *(["a", "b", value] for value in VALUES)])
    names = ["Cluster", "cluster_2", "ms", "cluster_3", "cluster_probability"]
    assert rows_of(answer(api, text))[0] == names == answer(api, text, ARROW).column_names


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-8-sig"])
def test_the_encoding_is_kept(api, encoding):
    content = answer(api, "gr\xf6\xdfe\n1,5\n2,5\n4\n".encode(encoding), encoding=encoding)
    assert content.startswith("gr\xf6\xdfe;cluster;cluster_probability\r\n1,5;0;".encode(encoding))


def test_a_client_is_told_the_encoding(api):
    for encoding, charset in (("UTF8", "utf-8"), ("latin1", "iso-8859-1"), ("cp1252", "windows-1252")):
        files, data = (
            {"file": "gr\xf6\xdfe\n1\n2\n4\n".encode(encoding)},
            {"encoding": encoding, "sweeps": 20},
        )
        response = api.post("/mixture/fit/csv", files=files, data=data, headers={"accept": CSV})
        assert (response.headers["content-type"], response.text[:5]) == (
            f"{CSV}; charset={charset}",
            "gr\xf6\xdfe",
        )


def test_no_header_is_added_to_a_file_that_has_none(api):
    assert [row[0] for row in rows_of(answer(api, "1.5\n2.50\n4\n"))] == ["1.5", "2.50", "4"]


def test_options_choose_the_dialect_for_a_typed_file(api):
    content = answer(api, FILES["a.xlsx"], name="a.xlsx", decimal="comma")
    assert content.startswith("\ufeffarm;ms;".encode())
    assert rows_of(content, ";")[2][1] == "1,125"


def test_scoring_adds_the_tail_and_a_reason(api):
    model = api.job("/mixture/fit", data=VALUES, columns=["ms"], seed=1)["model"]
    files = {"file": "who;ms\na;5,5\n;\nb;-900000\n", "model": json.dumps(model)}
    header, usual, blank, odd = rows_of(
        api.post("/mixture/predict/csv", files=files, headers={"accept": CSV}).content, ";"
    )
    assert header == ["who", "ms", "cluster", "cluster_probability", "tail_probability", "reason"]
    assert (usual[-1], blank, odd[-1][:9]) == ("", ["", "", "-1", "", "", ""], "ms is low")

    response = api.post("/mixture/predict", json={"model": model, "data": [5.5]}, headers={"accept": CSV})
    assert rows_of(response.content)[1] == [cell.replace(",", ".") for cell in usual[1:]]


def test_rows_in_json_come_back_with_their_gaps(api):
    data = [[value, None if value == 40 else -value] for value in VALUES]
    response = api.post("/mixture/fit", json={"data": data, "sweeps": 20}, headers={"accept": CSV})
    header, *rows = rows_of(response.content)
    assert header == ["x1", "x2", "cluster", "cluster_probability"]
    assert [[float(cell) if cell else None for cell in row[:2]] for row in rows] == data


@pytest.mark.parametrize("form", ["as_csv", "as_arrow_stream"])
def test_a_large_table_is_written_in_pieces_and_can_be_stopped(form):
    notes = ["a" * 5000] * 2000 + [""] * 100_000
    table = AnswerTable.of_file(reader(pa.table({"note": notes})), {"cluster": np.zeros(len(notes), int)})
    sizes = list(map(len, getattr(table, form)()))
    assert sum(sizes) > 10**7
    assert max(sizes) < 1.1 * PIECE_BYTES
    with pytest.raises(work.StoppedError):
        work.Work(stopped=True).run(list, getattr(table, form)())
