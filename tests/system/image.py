"""The real Dockerfile, built by buildah on a stand-in base from Debian, with no engine or registry."""

import json
import os
import signal
from contextlib import contextmanager
from pathlib import Path

from tests.servers import free_port, running
from tests.system.conftest import ROOT, program, run

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
BASE_FILES = ROOT / ".cache/base.tar"


@contextmanager
def built(store):
    """The command, with a store of its own that holds the image `stickbreaker`."""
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


class Container:
    def __init__(self, buildah, *variables):
        self.config = json.loads(run(*buildah, "inspect", "--type=image", "stickbreaker"))["Docker"]["config"]
        name = run(*buildah, "from", "--pull-never", "stickbreaker").strip()
        self.files, self.port = run(*buildah, "mount", name).strip(), free_port()
        variables = [f"STICKBREAKER_PORT={self.port}", "STICKBREAKER_HOST=127.0.0.1", *variables]
        options = ["--isolation=chroot", "--network=host", *(f"--env={each}" for each in variables)]
        self.inside = [*buildah, "run", *options, name, "--"]

    @contextmanager
    def serving(self, **options):
        """Runs the image's own command, and gives the server with the id of the service's process."""
        with running([*self.inside, *self.config["Cmd"]], self.port, **options) as server:
            service = descendants(server.process.pid)[-1]
            try:
                yield server, service
            finally:
                os.kill(service, signal.SIGTERM)
                server.process.wait(60)
