"""Tests with real components. A missing program fails its test: `.ci/run` shows how to install each."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import free_port, running, serve

ROOT = Path(__file__).parents[2]


def program(name):
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    assert found, f"{name} is not installed"
    return found


def run(name, *arguments, **options):
    command = [program(str(name)), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def nginx(replicas, folder, changes=None, path="/health"):
    """The shipped configuration, on loopback."""
    port, site = free_port(), (ROOT / "deploy/nginx.conf").read_text()
    servers = " ".join(f"server 127.0.0.1:{replica.port} max_fails=0;" for replica in replicas)
    local = {"listen 8080": f"listen 127.0.0.1:{port}", "server stickbreaker:8000 max_fails=0;": servers}
    for old, new in (local | (changes or {})).items():
        assert old in site
        site = site.replace(old, new)
    paths = " ".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    top = "daemon off; user root; pid pid; events {}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log off; {paths}\n{site} }}")
    return running([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "errors.log"], port, path=path)


@pytest.fixture(scope="session")
def server():
    with serve() as started:
        yield started
