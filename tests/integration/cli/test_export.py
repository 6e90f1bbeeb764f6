"""The exported page, in a real browser."""

import contextlib

import pytest
from playwright.sync_api import sync_playwright

from recipes.core.workspace.journal import Entry, Journal
from recipes.tools.capture.dependencies import CHROMIUM
from tests.support.recorded import Recorded
from tests.support.running import Command

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@contextlib.contextmanager
def exported(run, width=1200):
    file = run.root.parent / "review.html"
    assert Command().run("export", run.recipe, "-w", run.root, "-o", file).returncode == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM.require())
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(file.as_uri())
        yield page
        assert [url for url in fetched if not url.startswith("data:")] == [file.as_uri()]
        browser.close()


@pytest.mark.parametrize(("recipe", "words"), [("postgres", "Seq Scan"), ("pyspy", "top_hotspots")])
def test_the_page_is_whole_and_fits_a_phone(tmp_path, recipe, words):
    run = Recorded(recipe, tmp_path)
    with exported(run, width=400) as page:
        text = page.text_content("body")
        for wanted in ("0.60", "Checklist", "Timeline", "autopilot", words):
            assert wanted in text
        decoded = "all => Promise.all(all.map(each => (each.loading = 'eager', each.decode())))"
        assert len(page.eval_on_selector_all("img", decoded)) == len([*run.results.glob("*.png")])
        assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_step_outside_the_list_has_its_title(tmp_path):
    run, file = Recorded("postgres", tmp_path), tmp_path / "review.html"
    Journal(run.job.workspace).append(Entry(step="connect", action="finished", by="operator"))
    assert Command().run("export", run.recipe, "-w", run.root, "-o", file).returncode == 0
    assert "<b>Open the SQL prompt</b>" in file.read_text()


def test_text_stays_text_and_secrets_stay_behind(tmp_path):
    run = Recorded("pyspy", tmp_path)
    (tmp_path / "private.md").write_text("kept elsewhere")
    (run.results / "link.md").symlink_to(tmp_path / "private.md")
    run.write("<b>odd.md", "postgresql://me:hunter2-hunter2@db/shop and password=swordfish")
    run.write("report.md", f"{run.read('report.md')}\n{MARKUP}\n\n[go](javascript:alert(1))")
    run.replace("profile.json", r'"name": ?"main"', '"name": "<i>main</i>"')
    with exported(run) as page:
        assert page.title() != "ran"
        assert page.locator("script, [onerror], [href^=javascript]").count() == 0
        for literal in ("<script>", "<b>odd.md", "<i>main</i>"):
            assert literal in page.text_content("body")
        for secret in ("hunter2", "swordfish", "kept elsewhere", str(tmp_path)):
            assert secret not in page.content()


def test_it_does_not_write_over_a_deliverable(tmp_path):
    run = Recorded("pyspy", tmp_path)
    report = run.read("report.md")
    done = Command().run("export", "pyspy", "-w", run.root, "-o", run.results / "report.md")
    assert (done.returncode, run.read("report.md")) == (2, report)
