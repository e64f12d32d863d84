"""A newcomer runs every operation on the real Swagger page, and reads what its fields mean."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.api.test_openapi import DOCUMENT, POSTS, SCHEMAS, examples_of
from tests.servers import eventually

OPERATIONS = {path: next(iter(item.values())) for path, item in DOCUMENT["paths"].items()}
ROWS = [(("free", "pro")[k % 2], k % 2 * 60 + k * 7 % 11 + 10.5, k * 5 % 13) for k in range(60)]
TWO_COLUMNS = "plan,spend\n" + "".join(f"{plan},{spend}\n" for plan, spend, _ in ROWS)
COMMAS = 'plan,"spend, net","visits, all"\n' + "".join("{},{},{}\n".format(*row) for row in ROWS)
SUITABLE = {
    "/posterior/statistics/csv": (TWO_COLUMNS, ["spend"]),
    "/posterior/compare/csv": (TWO_COLUMNS, ["spend", "plan"]),
    "/predict/novelty/csv": ("error\n" + "timeout\n" * 9 + "refused\nrefused\nreset\n", ["error"]),
    "/mixture/fit/csv": (TWO_COLUMNS, ["plan", "spend"]),
    "/mixture/predict/csv": (TWO_COLUMNS, ["plan", "spend"]),
    "/mixture/impute/csv": (TWO_COLUMNS + "pro,\n", ["plan", "spend"]),
}


@contextmanager
def api_page(browser, server, width=1200):
    page, errors = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(f"{server.url}/docs")
    yield page
    assert errors == []
    expect(page.get_by_text("Could not render")).to_have_count(0)
    page.close()


@pytest.fixture
def page(browser, server):
    with api_page(browser, server) as opened:
        yield opened


class Operation:
    """One operation on the page, unfolded."""

    def __init__(self, page, path):
        self.page, self.path, described = page, path, OPERATIONS[path]
        self.block = page.locator(f"#operations-{described['tags'][0]}-{described['operationId']}")
        self.block.locator(".opblock-summary-control").click()
        expect(self.block.get_by_role("button", name="Execute")).to_be_visible()

    def field(self, name):
        return self.block.locator(f"[data-property-name='{name}']")

    def choose(self, name, text, file_name="table.csv"):
        file = {"name": file_name, "mimeType": "text/plain", "buffer": text.encode()}
        self.field(name).locator("[type=file]").set_input_files(file)
        return self

    def add(self, name, *items):
        for item in items:
            self.field(name).get_by_role("button", name="Add").click()
            box = self.field(name).locator("[type=text]").last
            expect(box).to_have_value("")
            self.write(box, item)

    def write(self, box, text):
        """The page takes a box's text after a pause, or at once on Enter."""
        box.press_sequentially(text)
        box.press("Enter")

    def execute(self, status=200):
        with self.page.expect_response(lambda response: response.url.endswith(self.path)) as reply:
            self.block.get_by_role("button", name="Execute").click()
        assert reply.value.status == status, reply.value.text()
        expect(self.block.locator(".live-responses-table .response .response-col_status")).to_have_text(
            str(status)
        )
        return reply.value.json()

    def download(self, folder):
        """Playwright hears nothing of Firefox's downloads, so there the file is awaited in its folder."""
        button = self.block.get_by_role("button", name="Download")
        if self.page.context.browser.browser_type.name == "firefox":
            button.click()
            eventually(
                lambda: (
                    [(each.suffix, each.stat().st_size > 0) for each in folder.iterdir()] == [(".json", True)]
                )
            )
            (saved,) = folder.iterdir()
            text = saved.read_text()
            saved.unlink()
            return text
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_text()


@pytest.mark.parametrize("path", [path for path in OPERATIONS if not path.endswith("/csv")])
def test_an_operation_runs_as_prefilled(page, path):
    operation = Operation(page, path)
    reply = operation.execute()
    documented = OPERATIONS[path]["responses"]["200"]["content"]["application/json"]["schema"]["$ref"]
    assert set(reply) == set(SCHEMAS[documented.split("/")[-1]]["properties"])
    if path in POSTS:
        assert json.loads(operation.block.locator("textarea").input_value()) == examples_of(POSTS[path])[0]


@pytest.mark.parametrize("path", [path for path in OPERATIONS if path.endswith("/csv")])
def test_a_form_needs_only_its_files(page, downloads, path):
    table, columns = SUITABLE[path]
    operation = Operation(page, path).choose("file", table)
    if path == "/mixture/predict/csv":
        expect(operation.block).to_contain_text("press Download")
        (fit := Operation(page, "/mixture/fit/csv").choose("file", table)).execute()
        operation.choose("model", fit.download(downloads), "response.json")
    reply = operation.execute()
    assert reply["source"]["columns"] == columns
    assert reply.get("seed") not in (0, 2**53 - 1), "a seed was made up by the page"


def test_a_list_is_sent_as_a_field_for_each_item(page):
    statistics = Operation(page, "/posterior/statistics/csv").choose("file", TWO_COLUMNS + "pro,-\npro,?\n")
    statistics.add("missing", "-", "?")
    statistics.add("statistics", "p90")
    reply = statistics.execute()
    assert [each["name"] for each in reply["statistics"]] == ["mean", "median", "p90"]
    assert reply["source"]["skipped_rows"] == 2

    novelty = Operation(page, "/predict/novelty/csv").choose("file", SUITABLE["/predict/novelty/csv"][0])
    novelty.add("future", "10", "20")
    assert [each["future"] for each in novelty.execute()["forecasts"]] == [10, 20]


def test_names_with_commas_and_objects_arrive_whole(page):
    fit = Operation(page, "/mixture/fit/csv").choose("file", COMMAS)
    fit.add("columns", "spend, net", "visits, all")
    fit.write(fit.field("types").locator("textarea"), json.dumps({"visits, all": "number"}))
    fit.write(fit.field("seed").locator("[type=text]"), "7")
    reply = fit.execute()
    columns = [(each["name"], each["type"]) for each in reply["columns"]]
    assert (columns, reply["seed"]) == ([("spend, net", "number"), ("visits, all", "number")], 7)


def test_a_file_with_several_columns_is_told_which_to_name(page):
    statistics = Operation(page, "/posterior/statistics/csv").choose("file", COMMAS)
    assert "Set column to one of" in statistics.execute(422)["detail"]
    statistics.write(statistics.field("column").locator("[type=text]"), "spend, net")
    assert statistics.execute()["source"]["columns"] == ["spend, net"]


def test_a_reply_says_what_its_fields_mean(page):
    fit = Operation(page, "/mixture/fit")
    reply = fit.block.locator(".responses-table [data-code='200']")
    reply.get_by_role("tab", name="Schema").click()
    for field in SCHEMAS["MixtureFitReply"]["properties"].values():
        expect(reply).to_contain_text(field["description"].replace("`", ""))
    reply.get_by_role("button", name="r_hat").click()
    expect(reply).to_contain_text(SCHEMAS["MixtureDiagnostics"]["properties"]["r_hat"]["description"])


def test_a_form_fits_a_phone(browser, server):
    with api_page(browser, server, 360) as page:
        Operation(page, "/mixture/fit/csv").choose("file", TWO_COLUMNS).execute()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
