"""Every ordinary spelling of a file gives the JSON reply; the rest get a message with the cause."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

VALUES = [12.5, 7.25, 1234.5, 0.125, 40.0, -3.5, 18.75, 2.5, 99.5, 61.25, 5.5, 30.0]
ARMS = ["new", "old"] * 6
ROWS = [["arm", "ms"], *zip(ARMS, VALUES, strict=True)]


def saved(rows, delimiter=",", lineterminator="\n", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=lineterminator, **options).writerows(rows)
    return file.getvalue()


def commas(rows):
    return [[str(cell).replace(".", ",") for cell in row] for row in rows]


def upload(api, path, text, **fields):
    content = text if isinstance(text, bytes) else text.encode()
    return api.post(f"{path}/csv", files={"file": ("data.csv", content)}, data=fields)


def read(api, path, text, **fields):
    return api.checked(f"{path}/csv", upload(api, path, text, **fields))


def without_source(reply):
    return {name: value for name, value in reply.items() if name != "source"}


CLEAN = saved(ROWS)
NUMBERED = [[number, *row] for number, row in enumerate(ROWS[1:], 1)]
SPELLINGS = {
    "clean": CLEAN,
    "semicolons": saved(ROWS, ";"),
    "tabs": saved(ROWS, "\t"),
    "pipes": saved(ROWS, "|"),
    "decimal commas": saved(commas(ROWS), ";"),
    "quoted decimal commas": saved(commas(ROWS)),
    "excel's hint": "sep=;\r\n" + saved(commas(ROWS), ";", "\r\n"),
    "bom and crlf": "\ufeff" + saved(ROWS, lineterminator="\r\n"),
    "cr": saved(ROWS, lineterminator="\r"),
    "doubled cr": saved(ROWS, lineterminator="\r\r\n"),
    "no last line end": CLEAN.strip(),
    "all quoted": saved(ROWS, quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", " , "),
    "space before a quote": saved(ROWS, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "empty rows": "\n\n" + CLEAN.replace("\nold", "\n\n,\n  \nold") + ",\n\n",
    "title": "Latency report, March, 2027\n\n" + CLEAN,
    "title with commas, straight above": "Latency, by arm, in March\n" + CLEAN,
    "padded title": "Latency report,\n,\n" + CLEAN,
    "title with a comma over semicolons": "Latency, by arm\n" + saved(commas(ROWS), ";"),
    "notes": "Exported:,2027\nBy:,ops\n\n" + CLEAN,
    "comment": "# exported, by ops\n" + CLEAN,
    "another case": CLEAN.replace("arm,ms", " ARM , Ms "),
    "pandas index": saved([["", "arm", "ms"], *([row[0] - 1, *row[1:]] for row in NUMBERED)]),
    "filtered pandas index": saved([["", "arm", "ms"], *([3 * row[0], *row[1:]] for row in NUMBERED)]),
    "r row names": saved([["arm", "ms"], *NUMBERED]),
    "id column": saved([["id", "arm", "ms"], *NUMBERED]),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on data": CLEAN.replace("\n", ",\n").replace("ms,", "ms"),
    "grouped thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "german thousands": saved(commas(ROWS), ";").replace("1234,5", "1.234,5"),
    "spaced thousands": saved(commas(ROWS), ";").replace("1234,5", "1\u202f234,5"),
    "signs and exponents": CLEAN.replace("-3.5", "\u22123.5")
    .replace("7.25", "+7.25")
    .replace("40.0", "4E+01"),
}
LONE = "".join(f"{value}\n" for value in VALUES)
LONE_SPELLINGS = {
    "header": "ms\n" + LONE,
    "no header": LONE,
    "decimal commas": "ms\n" + LONE.replace(".", ","),
    "decimal commas and whole numbers": LONE.replace(".0", "").replace(".", ","),
    "title": "Latency, March\n\nms\n" + LONE,
    "pandas series": saved([["", 0], *enumerate(VALUES)]),
    "r vector": saved([["x"], *enumerate(VALUES, 1)]),
    "r's write.table": '"x"\n' + "".join(f'"{number}" {value}\n' for number, value in enumerate(VALUES, 1)),
    "r's write.table, unquoted": "x\n" + "".join(f"{n} {value}\n" for n, value in enumerate(VALUES, 1)),
    "quoted header over decimal commas": '"ms"\n' + LONE.replace(".", ","),
    "no header beside text": saved(ROWS[1:]),
}


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_json_reply(api, spelling, is_named):
    text, names = SPELLINGS[spelling], {"column": "ms"} if is_named else {}
    reply = read(api, "/posterior/statistics", text, seed=1, **names)
    assert without_source(reply) == api.job("/posterior/statistics", observations=VALUES, seed=1)
    assert (reply["source"]["rows"], reply["source"]["skipped_rows"]) == (12, 0)

    samples = [{"name": "new", "observations": VALUES[::2]}, {"name": "old", "observations": VALUES[1::2]}]
    reply = read(api, "/posterior/compare", text, seed=1, **names)
    assert without_source(reply) == api.job("/posterior/compare", samples=samples, seed=1)

    reply = read(api, "/predict/novelty", text, column="arm", alpha=1, discount=0)
    assert without_source(reply) == api.job("/predict/novelty", observations=ARMS, alpha=1, discount=0)


@pytest.mark.parametrize("spelling", LONE_SPELLINGS)
def test_a_lone_column_needs_no_name(api, spelling):
    reply = read(api, "/posterior/statistics", LONE_SPELLINGS[spelling], seed=1)
    assert without_source(reply) == api.job("/posterior/statistics", observations=VALUES, seed=1)


@pytest.mark.parametrize("text", [*SPELLINGS.values(), *LONE_SPELLINGS.values()])
def test_the_reported_dialect_gives_the_same_result(api, text):
    reply = read(api, "/posterior/statistics", text, seed=1)
    dialect = {name: value for name, value in reply["source"]["dialect"].items() if value is not None}
    assert read(api, "/posterior/statistics", text, seed=1, **dialect) == reply


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('ms\n12\n"1,234"\n', ["Line 3", "'1,234'", "ambiguous"]),
        ('ms\n12.5\n"1,234"\n', ["Line 3", "ambiguous"]),
        ("ms\n12\n1,234\n5\n", ["Line 3", "ambiguous"]),
        ("a;ms\nx;12\ny;1.234\n", ["Line 3", "ambiguous"]),
        ("a;ms\nx;12,5\ny;1.234\n", ["Line 3", "ambiguous"]),
        ("1,5\n2,25\n3,5\n", ["Line 1", "decimal comma"]),
        ("a,b\n1,5,2,5\n3,5,4,5\n5,5,6,5\n", ["Line 2", "4 cells"]),
        ("ms\n0,120\n1,95\n2,150\n", ["Line 2", "decimal"]),
        ("0\n120\n130\n125\n", ["Line 1", "header"]),
        ("region,2024\na,10\nb,11\n", ["Line 1", "'2024'"]),
        ("name,ms\n\na,none\nb,2\nc,3\n", ["Line 3", "'none'"]),
        ("# name,ms\na,oops\nb,2\nc,3\n", ["Line 2", "'oops'"]),
        ('w,ms\n"Hello,1\nb,2\nc,3\n"Why,4\ne,5\n', ["Line 2", "quote"]),
        ('w\tms\na\t1\n"\t10\nthe\t20\n"\t4\ne\t5\n', ["Line 3", "quote"]),
        ("g,ms\na,1\nb,2\nAll,3\nSource: us,\n", ["Line 4", "totals"]),
        ("ms\n1.5\n2,5\n3.5\n", ["Line 3", "'2,5'"]),
        ("ms\n1\n2\noops\n3\n", ["Line 4", "'ms'", "'oops'"]),
        ("ms\noops\n1\n2\n3\n", ["line 2", "'oops'"]),
        ("a,ms\nx,oops\ny,1\nz,2\n", ["Line 2", "'oops'"]),
        ('a,ms\n"two\nlines",1\n\n \ny,2\nz,12%\n', ["Line 6", "'12%'"]),
        ("ms\n1\ninf\n2\n", ["Line 3", "'inf'"]),
        ("ms\n1\n1e999\n", ["Line 3", "finite"]),
        ('a,ms\n"two\nlines",1\nx,2\ny,3,4\nz,5\n', ["Line 4", "3 cells"]),
        ("a,ms\nx,1\ny,2\nTotal,3\n", ["Line 4", "totals"]),
        ("0\n" + "1.5\n2.5\n" * 6, ["Line 1", "header"]),
        ("a,b\n1.5,2\n3,4\n", ["column", "'a', 'b'"]),
        ("a,ms\nx,1\ncaf\xe9,2\n".encode("latin-1"), ["Line 3", "UTF-8"]),
        (CLEAN.encode("utf-16"), ["Line 1", "UTF-8"]),
        (CLEAN.encode("utf-16-le"), ["UTF-8"]),
        ("name,\na,1\nb,2\n", ["Line 1", "header"]),
        ("```csv\nms\n1\n```\n", ["Markdown"]),
        ("", ["no rows"]),
        ("ms\n", ["no rows", "line 1"]),
    ],
)
def test_doubt_gets_a_message_with_the_cause(api, text, words):
    _, advice = api.problem(upload(api, "/posterior/statistics", text))
    assert all(word in advice for word in words), advice


def test_options_settle_what_is_ambiguous(api):
    def mean(text, **fields):
        return read(api, "/posterior/statistics", text, **fields)["statistics"][0]["mean"]

    assert mean('ms\n"1,234"\n', decimal="point") == 1234
    assert mean('ms\n"1,234"\n', decimal="comma") == 1.234
    assert mean("0\n" + "1.5\n2.5\n" * 6, header="true") == 2
    assert mean("2026,2027\n1,5\n3,7\n", header="true", column="2027") == 6
    assert mean("1.5,5\n3.5,7\n", column="2") == 6
    assert mean("region,2023,2024\na,1,5\nb,3,7\n", column="2024") == 6
    assert mean("ms\n0,120\n1,90\n", decimal="point", level=".9") == 105
    assert mean('"x"\n"1" 101\n"2" 103\n') == 102
    assert mean("Report\nms\n1\n3\n", column="ms") == 2
    assert mean('a,b\n"c\nd",7\narm,ms\nx,1\ny,3\n', skip_rows=2) == 2
    assert mean("arm:ms\nx:1\ny:3\n", separator=":") == 2
    assert mean("a,b\tms\nx,y\t1\nz,w\t3\n", separator="\t") == 2
    assert mean("a;b,ms\nx;y,1\nz;w,3\n", separator="comma") == 2
    assert mean("1,5\n2,5\n", separator="none") == 2
    assert mean("ms\n1\n-999.0\nLost\n3\n", missing=["-999", "lost"]) == 2
    assert mean("gr\xf6\xdfe\n1\n3\n".encode("cp1252"), encoding="windows-1252", column="gr\xf6\xdfe") == 2
    assert mean("a\tms\r\nx\t1\r\ny\t3\r\n".encode("utf-16"), encoding="utf-16") == 2


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("encoding", each) for each in ("klingon", "zlib", "punycode", "a\0")),
        *(("separator", each) for each in (";;", '"', "\xa7")),
        ("skip_rows", -1),
        ("sheet", "Data"),
    ],
)
def test_a_bad_option_is_named(api, field, value):
    assert api.problem(upload(api, "/posterior/statistics", CLEAN, **{field: value}))[0] == f"#/{field}"


def test_missing_cells_are_skipped_with_a_warning(api):
    reply = read(api, "/posterior/statistics", "a,ms\nx,1.5\ny,\nz,NA\nw,2.5\n")
    dialect = {"separator": ",", "skip_rows": 0, "header": True, "decimal": "point", "encoding": "utf-8"}
    assert reply["source"] == {
        "columns": ["ms"],
        "rows": 2,
        "skipped_rows": 2,
        "dialect": dialect | {"sheet": None},
        "ignored_columns": [{"name": "a", "reason": "text"}],
    }
    assert reply["warnings"][0]["code"] == "missing_skipped"
    assert "line 3" in reply["warnings"][0]["message"]
    assert read(api, "/posterior/statistics", 'ms\n1\n""\n\n2\n')["source"]["skipped_rows"] == 1


def test_counts_and_repeated_fields(api):
    fields = {"count_column": "N", "statistics": ["p90", "mean"], "level": "0.9", "seed": "3", "alpha": ""}
    reply = read(api, "/posterior/statistics", "ms,n\n5.5,30\n9,2\n-99,0\n", **fields)
    options = {"statistics": ["p90", "mean"], "level": 0.9, "seed": 3}
    assert without_source(reply) == api.job(
        "/posterior/statistics", observations=[5.5, 9], counts=[30, 2], **options
    )
    response = upload(api, "/posterior/statistics", "ms,n\n5.5,1\n9,2.5\n", count_column="n")
    assert "Line 3" in api.problem(response)[1]


def test_the_picked_seed_is_the_one_used(api):
    response = upload(api, "/posterior/statistics", CLEAN)
    assert read(api, "/posterior/statistics", CLEAN, seed=response.headers["x-seed"]) == response.json()


def test_kinds_stay_as_typed(api):
    kinds = ["007", "7", "7.0", " 7 ", "Seven", "seven", "caf\u00e9", "cafe\u0301", "a,b", 'say "hi"', "null"]
    reply = read(api, "/predict/novelty", saved([["code"], *zip(kinds)]))
    assert (reply["n"], reply["kinds"]) == (11, 9)


def test_a_column_of_text_may_or_may_not_have_a_header(api):
    words = "the\nword\nthe\ncat\n"
    assert read(api, "/predict/novelty", "word\n" + words)["n"] == 4
    assert read(api, "/predict/novelty", words, header="false")["n"] == 4
    assert api.problem(upload(api, "/predict/novelty", words))[0] == "#/header"
    assert api.problem(upload(api, "/predict/novelty", "E17\nE2\nE2\n"))[0] == "#/header"
    assert read(api, "/predict/novelty", "bug\n" + words)["warnings"][0]["code"] == "header_assumed"
    assert read(api, "/predict/novelty", ",word\n0,a\n1,b\n2,a\n")["n"] == 3
    assert read(api, "/predict/novelty", "genres\na|b\na|c\na|b\n", column="genres")["kinds"] == 2
    assert "never closed" in api.problem(upload(api, "/predict/novelty", 'word\na\n"b\nc\nd\n'))[1]


def test_row_order_never_picks_the_baseline(api):
    backwards = saved([ROWS[0], *reversed(ROWS[1:])])
    assert read(api, "/posterior/compare", backwards, seed=1) == read(
        api, "/posterior/compare", CLEAN, seed=1
    )


def test_bad_forms_are_refused(api):
    path = "/posterior/statistics"
    assert "curl -F" in api.problem(api.post(f"{path}/csv", content=CLEAN), 400)[1]
    cut = {"content": b"--b\r\nContent-Disposition: form-data; name=file\r\n\r\nms\n1"}
    api.problem(
        api.post(f"{path}/csv", **cut, headers={"content-type": "multipart/form-data; boundary=b"}), 400
    )
    assert api.problem(api.post(f"{path}/csv", files={"column": (None, "ms")}))[0] == "#/file"
    assert api.problem(upload(api, path, CLEAN, colum="ms")) == (
        "#/colum",
        "There is no such field. Did you mean `column`?",
    )
    assert api.problem(upload(api, path, CLEAN, level="high"))[0] == "#/level"
    assert api.problem(upload(api, path, CLEAN, seed=["1", "2"]))[0] == "#/seed"
    assert "'arm', 'ms'" in api.problem(upload(api, path, CLEAN, column="seconds"))[1]


def test_a_long_file_is_read_to_its_end(api):
    values = np.random.default_rng(0).lognormal(size=30_000).round(4).tolist()
    text = saved([["note", "ms"], *(["a, b", value] for value in values)])
    reply = read(api, "/posterior/statistics", text, seed=1)
    assert without_source(reply) == api.job("/posterior/statistics", observations=values, seed=1)
    assert "Line 30002" in api.problem(upload(api, "/posterior/statistics", text + "c,oops\n"))[1]


@given(
    st.lists(st.sampled_from([*',,;\t"\n\n\n\r .1250-e#a', "NA", "ms", "é", "sep=;"]), max_size=30).map(
        "".join
    )
)
def test_no_text_breaks_the_reader(api, text):
    for path in ("/posterior/statistics", "/posterior/compare", "/predict/novelty"):
        assert upload(api, path, text).status_code in (200, 422)


def objects(names=("arm", "ms")):
    return [dict(zip(names, row, strict=True)) for row in ROWS[1:]]


@pytest.fixture(scope="module")
def fit(api):
    return api.job("/mixture/fit", rows=objects(), sweeps=20, seed=1)


@pytest.mark.parametrize("spelling", [each for each in SPELLINGS if each != "empty rows"])
def test_each_spelling_gives_the_json_mixture(api, fit, spelling):
    reply = read(api, "/mixture/fit", SPELLINGS[spelling], sweeps=20, seed=1)
    names = ("ARM", "Ms") if spelling == "another case" else ("arm", "ms")
    assert without_source(reply) == api.job("/mixture/fit", rows=objects(names), sweeps=20, seed=1)
    files = {"file": SPELLINGS[spelling].encode(), "model": json.dumps(fit)}
    scores = api.checked("/mixture/predict/csv", api.post("/mixture/predict/csv", files=files))
    assert without_source(scores) == api.job("/mixture/predict", model=fit["model"], rows=objects())


def test_empty_rows_keep_their_places_and_change_nothing_else(api, fit):
    def among_blanks(values, blank):
        pairs = zip(values[::2], values[1::2], strict=True)
        return [each for new, old in pairs for each in (new, blank, blank, blank, old)]

    reply = read(api, "/mixture/fit", SPELLINGS["empty rows"], sweeps=20, seed=1)
    assert reply["warnings"].pop(0)["code"] == "blank_rows"
    assert without_source(reply) == fit | {
        "labels": among_blanks(fit["labels"], -1),
        "label_probabilities": among_blanks(fit["label_probabilities"], 0),
    }
    files = {"file": SPELLINGS["empty rows"].encode(), "model": json.dumps(fit)}
    response = api.post("/mixture/predict/csv", files=files, data={"explain": True})
    scores = api.checked("/mixture/predict/csv", response)
    blanks = {"labels": -1, "tail_probability": 1, "probabilities": [0] * len(fit["clusters"]), "reasons": []}
    assert scores["warnings"].pop(0)["code"] == "blank_rows"
    assert without_source(scores) == {
        name: among_blanks(values, blanks.get(name, 0))
        for name, values in api.job(
            "/mixture/predict", model=fit["model"], rows=objects(), explain=True
        ).items()
    }
    assert (scores["source"]["rows"], scores["source"]["skipped_rows"]) == (12, 18)


def test_a_mixture_keeps_missing_cells_and_matches_columns_by_name(api):
    rows = [[value, None if number == 3 else value % 7] for number, value in enumerate(VALUES)]
    reply = read(api, "/mixture/fit", saved([["x", "y"], *rows]), seed=1)
    assert without_source(reply) == api.job("/mixture/fit", data=rows, columns=["x", "y"], seed=1)

    def score(text, model):
        return api.post("/mixture/predict/csv", files={"file": text, "model": model})

    swapped = saved([["note", "Y", "x"], *(["a", y, x] for x, y in rows)])
    scores = api.checked("/mixture/predict/csv", score(swapped, json.dumps(reply["model"])))
    assert without_source(scores) == api.job("/mixture/predict", model=reply["model"], data=rows)
    assert "'y'" in api.problem(score("x,z\n1,2\n", json.dumps(reply)))[1]
    for model in ("x,y", "[]", "{}"):
        assert api.problem(score(swapped, model))[0].startswith("#/model")


def test_a_column_with_one_bad_number_is_never_left_out_of_a_fit(api):
    assert "Line 3, column 'y'" in api.problem(upload(api, "/mixture/fit", "x,y\n1.5,2\n3,oops\n4,5\n"))[1]


def test_what_is_read_as_typed_but_looks_wrong_is_pointed_out(api):
    assert read(api, "/mixture/fit", "x,y\n1.5,\n3,\n4,\n")["warnings"][0]["code"] == "empty_column"
    assert read(api, "/posterior/compare", CLEAN + "NEW,3\n")["warnings"][0]["code"] == "similar_names"


def test_a_file_with_no_header_gives_a_model_with_no_names(api):
    reply = read(api, "/mixture/fit", LONE, seed=1)
    files = {"file": saved(enumerate(VALUES)), "model": json.dumps(reply)}
    scores = api.checked("/mixture/predict/csv", api.post("/mixture/predict/csv", files=files))
    assert without_source(scores) == api.job("/mixture/predict", model=reply["model"], data=VALUES)
