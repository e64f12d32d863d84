"""Outside the checkout, the package runs the README's examples, and serves the pinned draws."""

import os
import re
import sys

import httpx2 as httpx

from tests.api.test_docs import blocks, replay_in_a_shell
from tests.api.test_seeds import JOBS, PINNED, pinned_digest
from tests.servers import serve
from tests.system.conftest import ROOT, run


def assert_runs_the_readmes_examples(environment):
    (folder := environment / "elsewhere").mkdir()
    (script,), (commands,) = (
        [block.values[0] for block in blocks(language) if block.id.startswith("README")]
        for language in ("python", "bash")
    )
    run(environment / "bin/python", "-W", "error", "-c", script, cwd=folder)
    assert replay_in_a_shell(commands, environment / "bin", folder)
    assert next(environment.glob("lib/*/site-packages/stickbreaker/__init__.pyi"))


def assert_serves_the_pinned_draws(python, package, folder):
    run(python, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package)
    assert_runs_the_readmes_examples(folder)
    with (
        serve(command=folder / "bin/stickbreaker", cwd=folder) as server,
        httpx.Client(base_url=server.url) as client,
    ):
        assert {job: pinned_digest(client, job) for job in JOBS} == PINNED
        assert client.get("/").status_code == client.get("/static/main.js").status_code == 200


def test_a_wheel_on_the_images_python(tmp_path):
    version = re.search(r"ARG BASE=python:([\d.]+)", (ROOT / "Dockerfile").read_text())[1]
    python = os.environ.get("IMAGE_PYTHON", f"python{version}")
    assert run(python, "--version").startswith(f"Python {version}.")
    run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    assert_serves_the_pinned_draws(python, next(tmp_path.glob("*.whl")), tmp_path / "environment")


def test_an_install_from_git(tmp_path):
    assert_serves_the_pinned_draws(sys.executable, f"git+{ROOT.as_uri()}", tmp_path)
