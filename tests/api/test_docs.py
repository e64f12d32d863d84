"""The manual's examples, replayed against a real server. A shown answer may omit fields and round numbers."""

import json
import os
import re
import shlex
import subprocess
from decimal import Decimal
from pathlib import Path

import httpx2 as httpx
import pytest

from stickbreaker.web.settings import Settings
from tests.servers import COMMAND, serve

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [
        (page.stem, re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)) for page in PAGES
    ]
    return [
        pytest.param(block, id=f"{name}-{number}") for name, own in found for number, block in enumerate(own)
    ]


@pytest.fixture(scope="module")
def server():
    with serve() as started:
        yield started


def assert_shows(shown, real):
    if isinstance(shown, dict):
        for name in shown:
            assert_shows(shown[name], real[name])
    elif isinstance(shown, list):
        for pair in zip(shown, real, strict=True):
            assert_shows(*pair)
    elif isinstance(shown, Decimal):
        assert Decimal(str(real)).quantize(shown) == shown
    else:
        assert shown == real


@pytest.mark.parametrize("block", blocks("console"))
def test_a_curl_call_gives_the_answer_shown(server, block):
    command, shown = re.fullmatch(r"\$ (curl .*?')\n(\{.*)", block, re.DOTALL).groups()
    _, address, flag, body = shlex.split(command)
    assert flag == "-d"
    headers = {"content-type": "application/x-www-form-urlencoded"}  # as curl sends it
    response = httpx.post(address.replace("localhost:8000", server.url), content=body, headers=headers)
    assert_shows(json.loads(shown, parse_float=Decimal), response.json())


@pytest.mark.parametrize("block", blocks("python"))
def test_a_script_passes_its_own_checks(server, block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "\nassert " in block
    exec(block.replace("http://localhost:8000", server.url), {})


@pytest.mark.parametrize("block", blocks("bash"))
def test_a_shell_example_runs(block, tmp_path):
    assert replay_in_a_shell(block, Path(COMMAND).parent, tmp_path)


def replay_in_a_shell(block, programs, folder):
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-euo", "pipefail", "-c", block], cwd=folder, env=environment)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (file := page.parent / target if target else page).exists(), (page, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in file.read_text().lower(), (page, anchor)


def test_every_setting_is_documented():
    page = (ROOT / "docs/operating.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
