"""The command's files, messages and terminal."""

import json
import re
import signal
import subprocess

import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from stickbreaker.cli import COMMANDS
from tests.doors.shell import command, on_a_terminal
from tests.doors.test_same_numbers import TABLE
from tests.servers import COMMAND

DRAWS = ["sample-urn", "--n", 700, "--alpha", 3, "--draws", 200, "--seed", 1]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "times.csv").write_text(TABLE)


def test_draws_go_to_a_file_by_its_extension(tmp_path):
    draws, names = (
        command(*DRAWS).json()["draws"],
        ["d.json", "d.NDJSON", "d.parquet", "d.arrow", "d.arrows", "d.svg"],
    )
    assert command(*DRAWS, *(word for name in names for word in ("-o", name))).json() == {"seed": 1}
    assert json.loads((tmp_path / "d.json").read_text())["draws"] == draws
    assert list(map(json.loads, (tmp_path / "d.NDJSON").read_text().splitlines())) == draws
    streamed = pa.ipc.open_stream((tmp_path / "d.arrows").read_bytes()).read_all()
    for table in (parquet.read_table("d.parquet"), feather.read_table("d.arrow"), streamed):
        assert table.to_pylist() == draws
    assert "<svg" in (tmp_path / "d.svg").read_text()


def test_one_fit_gives_rows_a_picture_and_a_model(tmp_path):
    fit = command(
        "mixture-fit", "times.csv", "-o", "rows.csv", "-o", "fit.png", "--save-model", "model.json"
    ).json()
    header, *rows = (line.split(",") for line in (tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    assert header == ["arm", "ms", "cluster", "cluster_probability"]
    assert [int(row[2]) for row in rows] == fit["labels"]
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    first = json.dumps([{"arm": arm, "ms": float(ms)} for arm, ms, *_ in rows[:2]])
    assert (
        command("mixture-predict", "--model", "model.json", "--rows", first).json()["labels"]
        == fit["labels"][:2]
    )


@pytest.mark.parametrize(
    "types",
    [
        ["arm=ignore", "ms:number"],
        ["arm=ignore", "--types", "ms=number"],
        ['{"arm": "ignore", "ms": "number"}'],
        ["types.json"],
    ],
)
def test_types_are_pairs_or_json(tmp_path, types):
    (tmp_path / "types.json").write_text('{"arm": "ignore", "ms": "number"}')
    flags = ["--types", *types, "--sweeps", 20, "--save-model", "model.json"]
    fit = command("mixture-fit", "times.csv", *flags).json()
    assert fit["source"]["columns"] == ["ms"]
    scores = command("mixture-predict", "--model", "model.json", "--data", 3.5, 35).json()
    assert scores["labels"] == fit["labels"][:2]


def test_rows_in_a_request_come_back_as_a_table(tmp_path):
    request = {"rows": [{"id": f"u{k}", "ms": k % 2 * 30 + k / 7} for k in range(20)], "sweeps": 20}
    command("mixture-fit", "--request", "-", "-o", "rows.csv", given=json.dumps(request).encode()).json()
    assert (tmp_path / "rows.csv").read_text().startswith("id,ms,cluster,cluster_probability\nu0,0,")


def test_words_are_read_as_their_field_wants():
    assert command("predict", "--alpha", 1, "--observations", "007", "7").json()["values"] == ["007", "7"]
    assert command("predict", "--alpha", 1, "--observations", "-1e-3", "7").json()["values"] == [-0.001, 7]
    buckets = ["--edges", 1, 5, "--counts", "[10, 30, 40]", "--cumulative", "--cap", "p90"]
    assert command("posterior-statistics", *buckets).json()["n"] == 40
    assert command("sample-crp", "-", "--n", 3, given=b'{"n": 9, "alpha": 1e-9}').json()["draws"][0][
        "sizes"
    ] == [3]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["sample-crp", "--n", 5], "alpha: This field is required"),
        (["sample-crp", "--n", "five", "--alpha", "nan"], "finite number"),
        (["sample-crp", "--sead", 1], "--sead"),
        (["sample-crab"], "no command"),
        (["sample-crp", "times.csv"], "not JSON"),
        ([*DRAWS, "-o", "d.xyz"], ".parquet"),
        ([*DRAWS, "-o", "nowhere/d.json"], "no folder"),
        ([*DRAWS, "--draws", 0, "-o", "d.png"], "shows a draw"),
        (["mixture-fit", "absent.csv"], "absent.csv: No such file"),
        (["mixture-fit", "times.csv", "-o", "./times.csv"], "also an input"),
        (["mixture-fit", "times.csv", "--data", 1], "one or the other"),
        (["posterior-statistics", "--column", "ms"], "needs a table"),
        (["posterior-statistics", "times.csv", "--column", "\x1b[2Jms\n?"], "No column"),
    ],
    ids=range(13),
)
def test_bad_input_exits_2_with_one_message(tmp_path, words, cause):
    ran = command(*words)
    assert (ran.status, ran.output, ran.errors.count("\n"), "\x1b" in ran.errors) == (2, b"", 1, False)
    assert cause in ran.errors
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("times.csv", TABLE)]


def test_every_command_has_help():
    listed = command("--help").output.decode()
    for name in [*COMMANDS, "serve"]:
        assert name in listed
        assert command(name, "--help").status == 0


def test_a_terminal_gets_a_summary_in_which_text_stays_text(tmp_path):
    (tmp_path / "odd.csv").write_text(TABLE.replace("\na,", "\n[bold]a\x1b[2J,"))
    seen, status = on_a_terminal(COMMAND, "posterior-compare", "odd.csv", "--statistics", "p99")
    assert (status, "\x1b[2J" in seen, "{" in seen) == (0, False, False)
    assert r"[bold]a\x1b[2J" in seen
    assert re.search(r"probability greater.*\d", seen)
    assert "Warning (tail_unsupported)" in seen


def test_long_work_shows_progress_and_ctrl_c_leaves_no_file(tmp_path):
    words = [COMMAND, "sample-crp", "--n", 10**6, "--alpha", 1, "--draws", 10**6, "-o", "d.parquet"]
    seen, status = on_a_terminal(*words, until="%", then=lambda process: process.send_signal(signal.SIGINT))
    assert (status, "Traceback" in seen) == (130, False)
    assert [file.name for file in tmp_path.iterdir()] == ["times.csv"]


def test_a_reader_may_stop_early():
    words = [COMMAND, "sample-crp", "--n", "1000000", "--alpha", "1", "--draws", "1000000"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(8) == b'{"seed":'
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
