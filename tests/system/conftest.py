"""Tests with real components. A missing program fails its test: `.ci/run` shows how to install each."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import free_port, running, serve

KEY = "sesame"
ROOT = Path(__file__).parents[2]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Playwright loses sight of a page that comes back from this cache, and turns off Chromium's too.
NO_BACK_CACHE = {"browser.sessionhistory.max_total_viewers": 0}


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


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A server that has a key, and its address behind a proxy and a root path."""
    with serve("--root-path", "/dp", env={"STICKBREAKER_API_KEY": KEY}) as started:
        prefixed = {"location / ": "location /dp/ ", "http://replicas;": "http://replicas/;"}
        with nginx([started], tmp_path_factory.mktemp("nginx"), prefixed, "/dp/health") as proxy:
            yield started, f"{proxy.url}/dp/"


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    """Debian's own builds. Playwright drives a stock Firefox by WebDriver BiDi."""
    from playwright.sync_api import expect, sync_playwright  # the benchmarks use this file without it

    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        if request.param == "chromium":
            launched = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        else:
            launched = playwright.firefox.launch(
                executable_path=program("firefox-esr"),
                channel="moz-firefox",
                downloads_path=downloads,
                firefox_user_prefs=NO_BACK_CACHE,
            )
        yield launched
        launched.close()


@pytest.fixture
def play(browser, site, tmp_path, downloads):
    """The playground, open at its view for a file, with the key entered."""
    from tests.system.playground import Playground

    playground = Playground(browser, site[1], tmp_path, downloads)
    try:
        yield playground
        playground.check_conduct()
    finally:
        playground.page.close()
