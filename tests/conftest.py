from functools import cache

import pytest
from hypothesis import settings
from pydantic import TypeAdapter
from starlette.testclient import TestClient

from stickbreaker.limits import Limits
from stickbreaker.web.app import create_app
from stickbreaker.web.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

adapter_of = cache(TypeAdapter)


class Api(TestClient):
    """The application in process. Every JSON reply is held to the model that documents it."""

    def __init__(self, **options):
        super().__init__(create_app(Settings(**options)))
        self.models = {route.path: getattr(route, "response_model", None) for route in self.app.routes}

    def job(self, path, **body):
        return self.checked(path, self.post(path, json=body))

    def checked(self, path, response):
        assert response.status_code == 200, response.text
        adapter_of(self.models[path]).validate_json(
            response.content, strict=True, extra="forbid", context=Limits()
        )
        return response.json()

    def refusal(self, path, status=422, **body):
        """The first error's pointer and advice."""
        return self.problem(self.post(path, json=body), status)

    @staticmethod
    def problem(response, status=422):
        assert response.status_code == status, response.text[:500]
        assert response.headers["content-type"] == "application/problem+json"
        problem = response.json()
        assert set(problem) == {"type", "title", "status", "detail", "errors"}
        first = (problem["errors"] or [{"pointer": None, "detail": problem["detail"]}])[0]
        return first["pointer"], first["detail"]


@pytest.fixture(scope="session")
def api():
    with Api() as client:
        yield client


@pytest.fixture
def api_with():
    """Makes an application with other settings."""
    return Api
