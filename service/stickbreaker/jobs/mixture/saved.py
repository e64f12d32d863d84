"""The saved model that a job is asked about, in a request or in a form."""

from typing import Annotated, Any

from pydantic import Field

from stickbreaker.formats.tables import File
from stickbreaker.jobs.tables import BINARY, Upload
from stickbreaker.schemas.mixture import MixtureModel
from stickbreaker.schemas.requests import Request

EXAMPLE_CONTENT = (  # one draw from the fit that /docs shows
    "U0JEUEdNTTEBAAAAAQAAAAEAAAADAAAABQAAAB+F61G4HhJAGoOfuI4fDEAAAAAAAAAAAAAAAAAAAPA/AAAAAAAA8L9H+sAiNo7c"
    "P1pY/tcAjds/e7UCFSSTvz/9SLHuMebwv0iMwNZ3dvA/AAAAAAAAAABWF2kBSaYhQJAVP5Zq+hlA1P3DOPXEDEDCudvmOxavPzNY"
    "DCQ0PQ1A7A3TnBZvKMD3s7GoMuoHwENxm9ZfpwTA5CvhPlacnL9lbx9OIKjdPyAA/h8A/i8/FLh+FLh+lD8aZL4ZZL65PxD/DhD/"
    "DuA/IAD+HwD+7z+cd2Q1"
)
EXAMPLE_MODEL = {"format": 1, "content": EXAMPLE_CONTENT}

ModelFile = Annotated[Any, BINARY]


class WithModel(Request):
    model: MixtureModel = Field(description="The `model` of a /mixture/fit reply.")


def uploaded_model(given: ModelFile, upload: Upload) -> MixtureModel:
    if isinstance(given, File):
        return MixtureModel.read(given.content, upload.limits)
    return upload.request(WithModel).model  # from Python
