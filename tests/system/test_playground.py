"""Chromium drives each view of a real server, which has a key and stands behind a root path."""

import json
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import serve
from tests.system.conftest import nginx, program

KEY = "sesame"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
DROPPED = """text => {
    const data = new DataTransfer();
    data.items.add(new File([text], "it's.csv"));
    return data;
}"""
WATCH_PROGRESS = """() => {
    const bar = document.querySelector("[data-view='#file'] progress");
    new MutationObserver(() => { window.sawProgress ||= bar.value > 0 }).observe(bar, {attributes: true});
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve("--root-path", "/dp", env={"STICKBREAKER_API_KEY": KEY}) as server:
        prefixed = {"location / ": "location /dp/ ", "http://replicas;": "http://replicas/;"}
        with nginx([server], tmp_path_factory.mktemp("nginx"), prefixed, "/dp/health") as proxy:
            yield f"{proxy.url}/dp/"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@contextmanager
def visit(browser, url, view, width=1200, refusals=()):
    """Chromium logs each refused request as an error, so a test names the statuses that it provokes."""
    page, errors, asked = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{url}#file")
    page.get_by_text("API key").click()
    page.fill("#key", KEY)
    page.click(f"nav [href='#{view}']")
    yield page, page.locator(f"[data-view='#{view}']")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [error for error in errors if not any(f"status of {status}" in error for status in refusals)] == []
    assert [address for address in asked if not address.startswith((url, "blob:", "data:"))] == []
    page.close()


def shown_picture(view):
    expect(view.locator("img")).to_be_visible()
    return view.locator("img").get_attribute("src")


@pytest.mark.parametrize("width", [1200, 360])
def test_a_learner_moves_the_sliders_by_keyboard(browser, url, width):
    with visit(browser, url, "prior", width) as (page, view):
        for name, key in (
            ("alpha", "End"),
            ("discount", "End"),
            ("alpha", "Home"),
            ("view", "ArrowDown"),
            ("view", "End"),
        ):
            before = shown_picture(view)
            view.locator(f"[name={name}]").focus()
            page.keyboard.press(key)
            expect(view.locator("img")).not_to_have_attribute("src", before)
        expect(view.locator("code")).to_contain_text("/dp/sample/urn")
        expect(view.locator("code")).to_contain_text('"alpha":0.01,"discount":0.9')


def test_observations_move_the_posterior_and_a_bad_one_is_marked(browser, url):
    with visit(browser, url, "posterior", refusals=[422]) as (_, view):
        view.get_by_role("button", name="Add ten").press("Enter")
        expect(view.locator("img")).to_have_attribute(
            "alt", "The posterior CDF and its band after 10 observations"
        )
        view.locator("textarea").fill("1 2 three")
        expect(view.locator("label:has(textarea) + .error")).to_contain_text("only numbers")
        view.get_by_role("button", name="Clear").click()
        expect(view.locator("form .error")).to_have_count(0)


def test_a_missing_key_is_asked_for(browser, url):
    with visit(browser, url, "prior", refusals=[401]) as (page, view):
        page.fill("#key", "")
        page.keyboard.press("Tab")
        expect(view.locator(".result .error")).to_contain_text("API key")


@pytest.mark.parametrize("width", [1200, 360])
def test_an_analyst_runs_every_job_on_a_dropped_file(browser, url, tmp_path, width):
    rng = np.random.default_rng(0)
    rows = [f"{('<b>A', 'B')[k % 2]};{rng.normal(8 * (k % 2)):.2f};{rng.normal():.2f}" for k in range(80)]
    (file := tmp_path / "it's.csv").write_text("\n".join(["arm;<i>x;y", *rows, "B;NA;1"]).replace(".", ","))
    with visit(browser, url, "file", width, refusals=[422]) as (page, view):
        view.locator(".drop").dispatch_event(
            "drop", {"dataTransfer": page.evaluate_handle(DROPPED, file.read_text())}
        )
        expect(view.get_by_role("checkbox")).to_have_count(3)
        page.evaluate(WATCH_PROGRESS)
        for job, words in (
            ("mixture/fit", "Mean <i>x"),
            ("mixture/predict", "Tail probability"),
            ("predict/novelty", "New kinds"),
            ("posterior/compare", "<b>A"),
            ("posterior/statistics", "Interval"),
        ):
            view.locator("[name=job]").select_option(job)
            view.get_by_role("button", name="Run").click()
            expect(view.locator("table")).to_contain_text(words)
            expect(view.get_by_role("link", name=f"{job.split('/')[1]}.png")).to_be_visible()
        assert page.evaluate("window.sawProgress")
        expect(view.locator(".warnings")).to_contain_text("skipped")

        saved = {}
        for name in ("statistics.json", "statistics.png"):
            with page.expect_download() as download:
                view.get_by_role("link", name=name).click()
            saved[name] = download.value.path().read_bytes()
        assert json.loads(saved["statistics.json"])["n"] == 80
        command = f"STICKBREAKER_API_KEY={KEY}; {view.locator('code').inner_text()} --silent"
        subprocess.run(["bash", "-c", command], cwd=tmp_path, check=True)
        assert (tmp_path / "picture.png").read_bytes() == saved["statistics.png"]

        view.locator("[name=statistics]").fill("average")
        view.get_by_role("button", name="Run").click()
        expect(view.locator("label:has([name=statistics]) + .error")).to_contain_text("mean, std")


def test_the_reference_loads_from_this_host_alone(browser, url):
    with visit(browser, url, "file") as (page, _):
        page.get_by_role("link", name="API").click()
        page.route("**/sample/crp", lambda route: route.continue_(headers={"authorization": f"Bearer {KEY}"}))
        page.get_by_text("Draw random partitions").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("expected_clusters")
