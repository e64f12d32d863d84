"""Writing a reply to files, each in the format of its extension."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from stickbreaker.core import work
from stickbreaker.core.errors import InputError
from stickbreaker.formats.replies import ARROW, CSV, JSON, NDJSON, PNG, SVG
from stickbreaker.jobs.job import Call, Job
from stickbreaker.schemas.results import Reply

FORMATS = {
    ".json": JSON,
    ".ndjson": NDJSON,
    ".jsonl": NDJSON,
    ".csv": CSV,
    ".arrows": ARROW,  # the stream, as over HTTP
    ".arrow": ARROW,  # the file, which is Feather
    ".parquet": ARROW,
    ".png": PNG,
    ".svg": SVG,
}


def extensions_of(job: Job[Any, Any]) -> list[str]:
    return [extension for extension, media_type in FORMATS.items() if media_type in job.formats]


def check(job: Job[Any, Any], outputs: list[Path], model: Path | None, inputs: list[Path]) -> None:
    """Before any work is done."""
    for path in outputs:
        if path.suffix.lower() not in extensions_of(job):
            raise InputError(
                "output", f"{path.name} has none of this job's extensions: {', '.join(extensions_of(job))}."
            )
    for path in [*outputs, *filter(None, [model])]:
        if not path.parent.is_dir():
            raise InputError("output", f"There is no folder {path.parent}.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(
                "output", f"{path.name} is also an input, which would be lost. Use another name."
            )


def pieces(call: Call, media_type: str, reply: Reply) -> Iterator[bytes]:
    """The reply's bytes, reporting each block of draws as progress."""
    n_blocks = len(draws.block_numbers) if (draws := call.blocks) else 0
    for done, part in enumerate(call.parts(media_type, reply), 1):
        yield from part
        if n_blocks > 1:
            work.report(min(done, n_blocks), n_blocks)


def write(call: Call, reply: Reply, path: Path) -> None:
    extension = path.suffix.lower()
    with _whole_or_not_at_all(path) as file:
        if extension in (".arrow", ".parquet"):
            _write_batches(pieces(call, ARROW, reply), file, is_parquet=extension == ".parquet")
        else:
            file.writelines(pieces(call, FORMATS[extension], reply))


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class _Readable:
    """Pieces of bytes as a file for Arrow to read, so that the stream is never held whole."""

    closed = False

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._held = iter(pieces), bytearray()

    def read(self, size: int) -> bytes:
        while len(self._held) < size and (piece := next(self._pieces, None)) is not None:
            self._held += piece
        taken, self._held[:size] = bytes(self._held[:size]), b""
        return taken


def _write_batches(stream: Iterable[bytes], file: IO[bytes], *, is_parquet: bool) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    batches = pa.ipc.open_stream(_Readable(stream))
    with (parquet.ParquetWriter if is_parquet else pa.ipc.new_file)(file, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
