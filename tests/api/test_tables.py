"""The same data gives the same answer in any format, and no format can break the reader."""

import datetime
import decimal
import gzip
import io
import json
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stickbreaker.core.errors import InputError
from stickbreaker.formats.tables import File, Options
from stickbreaker.formats.tables.reader import Reader
from stickbreaker.formats.tables.writing import AnswerTable
from stickbreaker.jobs.mixture.choosing import to_fit
from stickbreaker.limits import NO_LIMITS, Limits
from tests.api.test_csv import saved, without_source
from tests.tables import arrow, bombs, parquet, sheet, with_parts, workbook

NAMES = ["arm", "ms", "n", "paid", "day", "note"]
ROWS = [
    [
        ["new", "old"][n % 2],
        n % 7 + n / 8,
        3 * n % 5,
        n % 3 == 0,
        datetime.date(2027, 1, n + 1),
        f"caf\xe9 {n}",
    ]
    for n in range(24)
]
ROWS[4][1], ROWS[9] = None, [None] * len(NAMES)
TABLE = pa.table(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True)))
CSV = saved([NAMES, *ROWS]).encode()
LINES = "".join(
    json.dumps({name: cell for name, cell in row.items() if cell is not None}, default=str) + "\n"
    for row in TABLE.to_pylist()
).encode()


def written_by(write):
    write(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "a.csv": CSV,
    "no extension": CSV,
    "a.CSV.GZ": gzip.compress(CSV[:99]) + gzip.compress(CSV[99:]),
    "a.parquet": parquet(TABLE, row_group_size=10, data_page_version="2.0", write_page_checksum=True),
    "deltas.parquet": parquet(TABLE, use_dictionary=False, column_encoding={"arm": "DELTA_BYTE_ARRAY"}),
    "polars.parquet": written_by(pl.from_arrow(TABLE).write_parquet),
    "a.parquet.gz": gzip.compress(parquet(TABLE)),
    "a.feather": arrow(TABLE.set_column(0, "arm", TABLE["arm"].dictionary_encode()), compression="zstd"),
    "a.arrows": arrow(TABLE, pa.ipc.new_stream, "lz4"),
    "polars.arrow": written_by(pl.from_arrow(TABLE).cast({"arm": pl.Categorical}).write_ipc),
    "a.xlsx": workbook([NAMES, *ROWS]),
    "titled.xlsx": workbook([["Latency report"], [], NAMES, *ROWS], top=2, left=1),
    "a.jsonl": LINES,
    "a.ndjson.gz": gzip.compress(LINES),
}
FRAMES = {
    "arrow": TABLE,
    "pandas": TABLE.to_pandas().astype({"arm": "category"}),
    "pandas with an index": TABLE.to_pandas().set_axis(np.arange(24.0)[::-1] / 2),
    "polars": pl.from_arrow(TABLE),
}


def send(api, path, name, content, **fields):
    return api.post(f"{path}/csv", files={"file": (name, content)}, data=fields)


def read(api, path, name, content, **fields):
    return api.checked(f"{path}/csv", send(api, path, name, content, **fields))


def reader(source, limits=NO_LIMITS, **options):
    return Reader(source, Options(**options), [], limits)


def fitted(file):
    return to_fit(file, None, {}, None, is_numbers_only=False).table


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/posterior/compare", {"column": "paid", "sample_column": "arm", "unit_column": "day", "seed": 1}),
        ("/posterior/statistics", {"column": "ms", "count_column": "n", "missing": "4", "seed": 1}),
        ("/predict/novelty", {"column": "n"}),
        ("/mixture/fit", {"sweeps": 20, "seed": 1}),
    ],
)
def test_every_format_gives_the_same_answer(api, name, path, fields):
    found, expected = (read(api, path, each, FILES[each], **fields) for each in (name, "a.csv"))
    dialect = {key: value for key, value in found["source"]["dialect"].items() if value is not None}
    assert read(api, path, name, FILES[name], **fields, **dialect) == found
    for reply in (found, expected):  # only these say where a row is
        reply["warnings"] = [warning["code"] for warning in reply["warnings"]]
        del reply["source"]["dialect"]
    assert found == expected


@pytest.mark.parametrize("name", [*FILES, *FRAMES])
def test_every_format_has_the_same_types(name):
    file = reader(File(name, FILES[name]) if name in FILES else FRAMES[name])
    kinds = [column.kind for column in file.columns[:6]]
    assert kinds == ["categories", "numbers", "numbers", "booleans", "dates", "text"]
    assert np.flatnonzero(file.is_blank).tolist() == [9]
    np.testing.assert_array_equal(
        fitted(file).cells[:, 1:5],
        np.array([[*row[1:4], row[4].toordinal() - 719_163] for row in ROWS if row[0]], float),
    )


def test_an_index_is_used_only_by_name():
    frame = pd.DataFrame({"ms": [1.5, 2.5, 9]}, pd.Index([7.5, 3, 5], name="depth"))
    for source in (frame, File("a.parquet", frame.to_parquet())):
        assert fitted(file := reader(source)).cells.tolist() == [[1.5], [2.5], [9]]
        assert [(each.name, each.reason) for each in file.source.ignored_columns] == [("depth", "index")]
        assert reader(source).numbers("column", "depth").tolist() == [7.5, 3, 5]


def test_a_series_is_a_column_whose_gaps_are_reported():
    for series in (pd.Series([1, np.nan, 3, np.nan], name="ms"), pl.Series("ms", [1, None, 3, None])):
        file = reader(series)
        file.skip(np.isnan(file.numbers("column", None)))
        assert (file.source.columns, file.source.rows, file.source.skipped_rows) == (["ms"], 2, 2)


def test_a_frame_that_arrow_cannot_hold_is_refused():
    with pytest.raises(InputError, match="mixed"):
        reader(pd.DataFrame({"mixed": [1, "a"]}))


ODD_COLUMNS = {
    "decimal": pa.array([decimal.Decimal("0.10"), decimal.Decimal(2)]),
    "half": pa.array(np.array([0.5, 2], np.float16)),
    "huge": pa.array([2**64 - 1, 0], pa.uint64()),
    "duration": pa.array([5, None], pa.duration("s")),
    "zoned": pa.array([0, 2**62], pa.timestamp("ms", "Europe/Paris")),
    "nowhere": pa.array([0, 1], pa.timestamp("ms", "No/Where")),
    "time": pa.array([1, None], pa.time32("s")),
    "bytes": pa.array([b"\xff\0", b"a"]),
    "fixed": pa.array([b"ab", b"\xff\0"], pa.binary(2)),
    "uuid": pa.array([bytes(16), None], pa.uuid()),
    "list": pa.array([["=a", None], []]),
    "struct": pa.array([{"a": 1.5, "b": [b"\xff"]}, None]),
    "map": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
    "nothing": pa.nulls(2),
    "coded": pa.array([5, 6]).dictionary_encode(),
    "large": pa.array(['a"b', None], pa.large_string()),
}


@pytest.mark.parametrize("write", [parquet, arrow])
@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_a_column_of_any_type_is_read_or_refused_and_comes_back(api, name, write):
    content = write(pa.table({"odd": ODD_COLUMNS[name], "ms": [1.5, 2.5]}))
    file = (f"a.{write.__name__}", content)
    status = send(api, "/posterior/statistics", *file, column="odd").status_code
    assert status == (200 if name in ("decimal", "half", "huge", "coded") else 422)
    assert send(api, "/predict/novelty", *file, column="odd").status_code in (200, 422)
    answer = AnswerTable.of_file(reader(File(*file)), {"cluster": np.array([0, 1])})
    assert pd.read_csv(io.BytesIO(b"".join(answer.as_csv())))["ms"].tolist() == [1.5, 2.5]
    assert pa.ipc.open_stream(b"".join(answer.as_arrow_stream())).read_all().shape == (2, 3)


def test_a_sheet_is_chosen_by_name_and_its_rows_are_its_lines(api):
    content = workbook([["ms"], [1], [3]], top=3, Later=[["ms"], [5], ["oops"], [7]])
    reply = read(api, "/posterior/statistics", "a.xlsx", content)
    assert (reply["source"]["dialect"]["sheet"], reply["source"]["dialect"]["skip_rows"]) == ("Data", 3)
    assert "Line 6" in api.problem(send(api, "/posterior/statistics", "a.xlsx", content, sheet="later"))[1]
    pointer, advice = api.problem(send(api, "/posterior/statistics", "a.xlsx", content, sheet="Third"))
    assert (pointer, "'Data', 'Later'" in advice) == ("#/sheet", True)


def test_a_workbooks_errors_are_not_taken_for_blanks(api):
    def with_error(error):
        cells = [b"<c><v>1.5</v></c>", b'<c t="e"><v>%b</v></c>' % error, b"<c><v>2.5</v></c>"]
        styled = b'<row r="1048576"><c r="XFD1048576" s="0"/></row>'
        return with_parts(FILES["a.xlsx"], sheet1=sheet(*(b"<row>%b</row>" % each for each in cells), styled))

    assert "'#DIV/0!'" in api.problem(send(api, "/posterior/statistics", "a.xlsx", with_error(b"#DIV/0!")))[1]
    assert read(api, "/posterior/statistics", "a.xlsx", with_error(b"#N/A"))["source"]["skipped_rows"] == 1


def test_typed_numbers_among_text_are_not_read_by_its_decimal_mark():
    lines = b'{"x": 1.234}\n{"x": "2,5"}\n{"x": NaN}\n{"x": 4}\n'
    for file in (File("a.xlsx", workbook([["x"], [1.234], ["2,5"], ["NaN"], [4]])), File("a.jsonl", lines)):
        np.testing.assert_array_equal(reader(file).numbers("column", "x"), [1.234, 2.5, np.nan, 4])


def test_a_line_that_is_no_object_is_named(api):
    assert "Line 3" in api.problem(send(api, "/mixture/fit", "a.jsonl", b'{"x": 1}\n\n[2]\n'))[1]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", FILES["a.parquet"], ".parquet"),
        ("a.csv", FILES["a.xlsx"], ".xlsx"),
        ("a.csv", FILES["a.feather"], ".arrow"),
        ("a.csv", gzip.compress(CSV), ".gz"),
        ("a.gz.gz", gzip.compress(gzip.compress(CSV)), "once"),
        ("a.json", LINES, ".jsonl"),
        ("a.json", b'[{"ms": 1}, {"ms": 2}]', "JSON Lines"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", "PNG"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Office"),
        ("a.csv", CSV.decode().encode("cp1252"), "encoding"),
        ("a.csv.gz", CSV, "gzip"),
        ("a.parquet", CSV, "Parquet"),
        ("a.arrow", CSV, "Arrow"),
        ("a.xlsx", CSV, "xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_what_its_name_says_is_named(api, name, content, words):
    assert words in api.problem(send(api, "/mixture/fit", name, content))[1]


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(name):
    rng, whole = np.random.default_rng(0), np.frombuffer(FILES[name], np.uint8)
    for trial in range(60):
        damaged = whole[: rng.integers(1, len(whole))].copy() if trial % 6 == 0 else whole.copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        try:
            file = reader(File(name, damaged.tobytes()), Limits())
            fitted(file)
            list(AnswerTable.of_file(file, {}).as_csv())
        except InputError:
            pass


def test_no_change_to_a_parquet_footer_ends_the_process():
    whole = parquet(pa.table({"ms": [1.5, None]}), store_schema=False)
    for place in range(len(whole) - 8 - int.from_bytes(whole[-8:-4], "little"), len(whole)):
        for byte in (0, 2, 255):
            with suppress(InputError):
                reader(File("a.parquet", whole[:place] + bytes([byte]) + whole[place + 1 :]), Limits())


BOMBS = bombs(2**22)


@pytest.mark.parametrize("name", BOMBS)
def test_a_file_that_expands_past_the_limit_is_refused(api_with, name):
    response = send(api_with(max_body_bytes=2**20), "/predict/novelty", name, BOMBS[name]())
    assert (response.status_code, response.json()["type"]) == (422, "/problems/over-limit"), response.text


def test_a_workbook_that_understates_its_size_is_not_unpacked_past_it(api_with):
    content = bytearray(BOMBS["spaces.xlsx"]())
    entry = content.rindex(b"xl/worksheets/sheet1.xml") - 46  # in the archive's directory
    content[entry + 24 : entry + 28] = (1000).to_bytes(4, "little")
    api = api_with(max_body_bytes=2**20)
    assert "damaged" in api.problem(send(api, "/predict/novelty", "a.xlsx", bytes(content)))[1]


@pytest.mark.parametrize("name", FILES)
def test_rows_are_held_to_their_limit(api_with, name):
    def status(most):
        return send(
            api_with(max_observations=most), "/predict/novelty", name, FILES[name], column="n"
        ).status_code

    assert (status(24), status(23)) == (200, 422)


def test_a_source_is_the_only_thing_that_a_file_adds(api):
    values = [row[1] for row in ROWS if row[1] is not None]
    reply = read(api, "/posterior/statistics", "a.parquet", parquet(pa.table({"ms": values})), seed=1)
    assert without_source(reply) == api.job("/posterior/statistics", observations=values, seed=1)
