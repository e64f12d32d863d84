"""The saved model that a job is asked about, in a request or in a form."""

from typing import Annotated, Any

from pydantic import Field

from stickbreaker.formats.tables import File
from stickbreaker.jobs.tables import BINARY, Upload
from stickbreaker.schemas.mixture import MixtureModel
from stickbreaker.schemas.requests import Request

ModelFile = Annotated[Any, BINARY]


class WithModel(Request):
    model: MixtureModel = Field(description="The `model` of a /mixture/fit reply.")


def uploaded_model(given: ModelFile, upload: Upload) -> MixtureModel:
    if isinstance(given, File):
        return MixtureModel.read(given.content, upload.limits)
    return upload.request(WithModel).model  # from Python
