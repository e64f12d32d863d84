"""The playground as a user handles it, and the tables that its tests give it."""

import csv
import io
import subprocess

import numpy as np
from playwright.sync_api import expect

from tests.servers import eventually
from tests.system.conftest import KEY

PHONE = {"width": 360, "height": 640}

# Notes each call and each breach of the page's policy. While `hanging`, a call ends only if it is aborted.
WATCH = """
    Object.assign(window, {calls: [], breaches: [], hanging: false});
    addEventListener("securitypolicyviolation", (event) => breaches.push(event.violatedDirective));
    const fetchAtOnce = window.fetch;
    window.fetch = (path, options) => {
        calls.push(String(path));
        if (!hanging) return fetchAtOnce(path, options);
        const {signal} = options;
        return new Promise((_, fail) => signal.addEventListener("abort", () => fail(signal.reason)));
    };
"""
DROP = """(target, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    target.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
CELLS = """rows => {
    const words = (cell) => [...cell.childNodes].map((each) => each.textContent).join(" ");
    return rows.map((row) => [...row.cells].map(words));
}"""


def type_in(field, text):
    """By keys, since in Firefox a field that Playwright fills reports no change."""
    field.press("ControlOrMeta+a")
    field.press("Backspace")
    field.press_sequentially(text)
    field.press("Tab")


class Playground:
    def __init__(self, browser, url, folder, downloads):
        self.url, self.folder, self.downloads = url, folder, downloads
        self.errors, self.asked = [], []
        self.page = browser.new_page(viewport={"width": 1280, "height": 800})
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.asked.append(request.url))
        self.page.add_init_script(WATCH)
        self.page.goto(f"{url}#file")
        self.view = self.page.locator("[data-view='#file']")
        self.enter_key(KEY)

    def check_conduct(self):
        """What holds of every visit."""
        assert self.errors == []
        assert self.page.evaluate("breaches") == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert [each for each in self.asked if not each.startswith((self.url, "blob:", "data:"))] == []
        assert self.page.locator("main :is(b, i, script)").count() == 0, "a user's text became markup"

    def enter_key(self, key):
        self.page.locator("#access").evaluate("access => access.open = true")
        type_in(self.page.locator("#key"), key)
        self.page.locator("#access").evaluate("access => access.open = false")

    def go_to(self, view):
        self.page.click(f"nav [href='#{view}']")
        self.view = self.page.locator(f"[data-view='#{view}']")
        expect(self.view).to_be_visible()

    def part(self, selector):
        return self.view.locator(selector)

    def field(self, name):
        return self.part(f"[name={name}]")

    def set(self, **values):
        for name, value in values.items():
            field = self.field(name)
            field.evaluate("field => field.closest('details')?.setAttribute('open', '')")
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                type_in(field, value)
            self.wait()

    def type_of(self, column):
        return self.view.get_by_label(f"Type of {column}", exact=True)

    def wait(self):
        expect(self.part(".progress")).to_be_hidden()

    def choose(self, name, content=None, field="file"):
        """A file of the test's folder, which is written first if there is `content`."""
        path = self.folder / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.field(field).set_input_files(path)
        expect(self.part(f".drop:has([name={field}]) strong")).to_have_text(name)
        self.wait()
        return path

    def drop(self, target, name, text):
        self.part(target).evaluate(DROP, [name, text])
        self.wait()

    def start(self):
        self.view.get_by_role("button", name="Run").click()

    def run(self, job=None, **values):
        """The answer's sentence."""
        assert self.attempt(job, **values) == ""
        return self.part(".sentence").inner_text()

    def attempt(self, job=None, **values):
        """What the page says is wrong."""
        self.set(**({"job": job} if job else {}), **values)
        self.start()
        self.wait()
        return self.fault

    @property
    def fault(self):
        return " ".join(self.part(".error").all_text_contents()).strip()

    @property
    def calls(self):
        return self.page.evaluate("calls")

    def cells(self, table):
        return self.part(f"{table} tbody tr").evaluate_all(CELLS)

    def download(self, words):
        """Playwright hears nothing of Firefox's downloads, so there the file is awaited on disk."""
        link = self.part(".downloads a").filter(has_text=words)
        (path := self.folder / "downloads" / link.get_attribute("download")).parent.mkdir(exist_ok=True)
        if self.page.context.browser.browser_type.name == "firefox":
            link.click()
            saved = self.downloads / path.name
            eventually(lambda: list(self.downloads.iterdir()) == [saved] and saved.stat().st_size)
            return saved.replace(path)
        with self.page.expect_download() as download:
            link.click()
        download.value.save_as(path)
        return path

    def csv(self, delimiter=","):
        text = self.download("CSV").read_bytes().decode("utf-8-sig")
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))

    def run_curl(self):
        """The page's command, in the test's folder."""
        command = f"STICKBREAKER_API_KEY={KEY}; {self.part('code').text_content()} --silent --fail"
        subprocess.run(["bash", "-c", command], cwd=self.folder, check=True)


def as_csv(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows])


def birds(n=120, seed=0):
    """Row k is of the species k % 3, which its measurements give away."""
    rng, names = np.random.default_rng(seed), ("wren", "finch", "crow")
    return [
        [
            f"B{seed}{k:04}",
            names[k % 3],
            f"{rng.normal(10 + 12 * (k % 3)):.1f}",
            round(rng.normal(200 + 150 * (k % 3), 12)),
        ]
        for k in range(n)
    ]


BIRD_COLUMNS = ["ring", "species", "bill", "mass"]
BIRDS = as_csv(BIRD_COLUMNS, birds())


def measurements(n, n_columns):
    """Three groups, which differ only in the last three columns."""
    cells = np.random.default_rng(0).normal(size=(n, n_columns))
    cells[:, -3:] += 9 * np.eye(3)[np.arange(n) % 3]
    return as_csv([f"m{place}" for place in range(n_columns)], cells.round(2).tolist())


def orders():
    """Two orders of each user. `new` has 20% more revenue than `old`, and comes first by name."""
    rng, rows = np.random.default_rng(0), []
    for user in range(400):
        habit, arm = rng.gamma(9, 2), ("old", "new")[user % 2]
        for _ in range(2):
            revenue = habit * (1.2 if arm == "new" else 1) + rng.normal(0, 0.5)
            day, views = f"2026-03-{rng.integers(1, 15):02}", rng.integers(1, 9)
            rows.append([9000 + len(rows), day, 100 + user, views, f"{habit:.2f}", arm, f"{revenue:.2f}"])
    return ["order_id", "date", "user_id", "views", "pre_revenue", "variant", "revenue"], rows
