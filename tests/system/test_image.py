"""The real Dockerfile, built by buildah on a stand-in base from Debian, with no engine or registry."""

import json
import os
import signal
from pathlib import Path

import httpx2 as httpx
import pytest

from tests.api.test_seeds import JOBS, PINNED, pinned_digest
from tests.servers import free_port, running
from tests.system.conftest import ROOT, program, run

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
BASE_FILES = ROOT / ".cache/base.tar"


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """The command, with a store of its own that holds the image `stickbreaker`."""
    store = tmp_path_factory.mktemp("images")
    command = [
        program("buildah"),
        "--root",
        store / "root",
        "--runroot",
        store / "run",
        "--storage-driver",
        "vfs",
    ]
    if not BASE_FILES.exists():
        BASE_FILES.parent.mkdir(exist_ok=True)
        packages = "--include=python3,python3-venv,python3-pip,ca-certificates"
        run(
            "mmdebstrap",
            "--variant=apt",
            packages,
            "bookworm",
            partial := BASE_FILES.with_name("partial.tar"),
        )
        partial.rename(BASE_FILES)
    base = run(*command, "from", "scratch").strip()
    run(*command, "add", base, BASE_FILES, "/")
    variables = ["PATH=/usr/sbin:/usr/bin", f"SSL_CERT_FILE={CERTIFICATES}", f"PIP_CERT={CERTIFICATES}"]
    run(*command, "config", *(f"--env={variable}" for variable in variables), base)
    run(*command, "commit", "--rm", base, "stand-in")
    options = [
        "--isolation=chroot",
        "--network=host",
        "--pull-never",
        "--format=docker",
        "--tag=stickbreaker",
    ]
    run(
        *command,
        "bud",
        *options,
        f"--volume={CERTIFICATES}:{CERTIFICATES}:ro",
        "--build-arg=BASE=localhost/stand-in",
        ROOT,
    )
    yield command
    run(*command, "rm", "--all")
    run(*command, "rmi", "--all", "--force")


def descendants(pid):
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return children + [each for child in children for each in descendants(child)]


def test_the_images_own_command_serves_without_root_writing_or_compiling(buildah, tmp_path):
    config = json.loads(run(*buildah, "inspect", "--type=image", "stickbreaker"))["Docker"]["config"]
    container = run(*buildah, "from", "--pull-never", "stickbreaker").strip()
    files, port = run(*buildah, "mount", container).strip(), free_port()
    variables = [
        f"STICKBREAKER_PORT={port}",
        "STICKBREAKER_HOST=127.0.0.1",
        "NUMBA_DEBUG_CACHE=1",
        "PYTHONUNBUFFERED=1",
    ]
    inside = [
        *buildah,
        "run",
        "--isolation=chroot",
        "--network=host",
        *(f"--env={each}" for each in variables),
        container,
        "--",
    ]

    with (tmp_path / "log").open("w") as log, running([*inside, *config["Cmd"]], port, log=log) as server:
        with httpx.Client(base_url=server.url, timeout=60) as client:
            assert {job: pinned_digest(client, job) for job in JOBS} == PINNED
            file = {"file": "a,b\n" + "".join(f"{k % 2 * 9 + k / 50},{k % 7}.5\n" for k in range(40))}
            assert (
                client.post("/mixture/fit/csv", files=file, headers={"accept": "image/png"}).content[1:4]
                == b"PNG"
            )
        run(*inside, *config["Healthcheck"]["Test"][1:])
        service = descendants(server.process.pid)[-1]
        assert Path(f"/proc/{service}").stat().st_uid == 10001
        os.kill(service, signal.SIGTERM)
        server.process.wait(60)

    output = (tmp_path / "log").read_text()
    assert ("data loaded" in output, "data saved" in output) == (True, False)
    assert run("find", files, "-xdev", "-user", "10001", "-not", "-path", "*/dev/*") == ""
