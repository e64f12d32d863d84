"""What the playground needs beyond the public jobs."""

from stickbreaker.core.errors import InputError
from stickbreaker.plots.canvas import Canvas
from stickbreaker.schemas.files import FileForm, FileReply
from stickbreaker.web.jobs import Jobs
from stickbreaker.web.plan import Answer, Plan
from stickbreaker.web.uploads import Upload

jobs = Jobs("playground")


def _no_picture(canvas: Canvas) -> None:
    raise InputError("", "A list of columns has no picture. Ask for JSON.")


@jobs.post_file("/playground/columns", FileReply, tag=jobs.tag)
def list_columns(form: FileForm, upload: Upload) -> Plan:
    """List a file's columns, so that the page needs no CSV reader of its own."""
    answer = Answer({"columns": upload.read().overview()}, _no_picture)
    return Plan(lambda: answer)
