"""The image's own command serves, as a user who is not root, with no writing and no compiling."""

from pathlib import Path

import httpx2 as httpx

from tests.api.test_seeds import JOBS, PINNED, pinned_digest
from tests.system.conftest import run
from tests.system.image import Container, built

FILE = {"file": "a,b\n" + "".join(f"{k % 2 * 9 + k / 50},{k % 7}.5\n" for k in range(40))}


def test_the_image(tmp_path):
    with built(tmp_path) as buildah, (tmp_path / "log").open("w") as log:
        container = Container(buildah, "NUMBA_DEBUG_CACHE=1", "PYTHONUNBUFFERED=1")
        with (
            container.serving(log=log) as (server, service),
            httpx.Client(base_url=server.url, timeout=60) as client,
        ):
            assert {job: pinned_digest(client, job) for job in JOBS} == PINNED
            assert (
                client.post("/mixture/fit/csv", files=FILE, headers={"accept": "image/png"}).content[1:4]
                == b"PNG"
            )
            run(*container.inside, *container.config["Healthcheck"]["Test"][1:])
            assert Path(f"/proc/{service}").stat().st_uid == 10001
        assert run("find", container.files, "-xdev", "-user", "10001", "-not", "-path", "*/dev/*") == ""
    output = (tmp_path / "log").read_text()
    assert ("data loaded" in output, "data saved" in output) == (True, False)
