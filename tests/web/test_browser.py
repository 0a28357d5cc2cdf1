"""Chromium walks the viewer while a sweep runs. Set SCREENSHOTS to a folder to keep pictures."""

import os
import re
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sweepbench.web.rendering import address
from tests.support.fleet import PATIENCE_SECONDS, wait_until
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import call, hang, text, verdicts
from tests.web.serving import viewer

ODD = "</pre></script><img src=x onerror=alert(1)><b id=odd>{{7*7}}&amp;\u202e"
SHOWN = ODD.replace("\u202e", "\\u202e")
MODEL = "<i id=odd>b</i>"
FIRST, LIVE = "weekly", "weekly-20260105-090000-000"
SIZES = {"desktop": (1280, 900), "phone": (390, 844)}
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="module")
def world(fleet, tmp_path_factory):
    """A finished sweep, and a rerun in which `a` fails t2 and the runs of t5 are held."""
    is_rerun, may_answer = threading.Event(), threading.Event()

    def script(request):
        if request.role == "judge":
            return verdicts({"count": True, "polite": request.item != 3})
        if request.role == "probe":
            return well_behaved(request)
        if request.turn:
            reply = text(f"There are 3. {ODD}")
            return hang(may_answer, reply) if is_rerun.is_set() and request.item == 5 else reply
        strays = is_rerun.is_set() and (request.model, request.item) == ("a", 2)
        return call("look_up", {"item": 99 if strays else request.item})

    with Provider(script) as provider, viewer(fleet.db, fleet.servers.redis_url) as url:
        spec = write_sweep(
            tmp_path_factory.mktemp("spec"),
            provider,
            tasks=5,
            judged=True,
            models=[provider.model("a"), provider.model(MODEL)],
            domain={"instructions": f"Look it up. {ODD}"},
            task={"acceptance_criteria": {"count": "Gives it.", "polite": ODD}, "tags": [MODEL]},
        )
        code, _, said = fleet.cli(
            "run", spec, "--name", FIRST, environment={"SWEEPBENCH_VIEWER_URL": url}
        )
        assert code == 0, said
        assert f"Viewer: {url}/progress?sweep={FIRST}" in said
        is_rerun.set()
        assert fleet.cli("submit", spec, "--name", LIVE).code == 0
        scored = "SELECT sum(scored) FROM pass_rates"
        wait_until(lambda: fleet.db.run(scored) == [(18,)])
        rows = fleet.db.run("SELECT sweep, task_id, job_id FROM runs WHERE model = 'a'")
        jobs = {(sweep, task): job for sweep, task, job in rows}
        yield SimpleNamespace(url=url, db=fleet.db, jobs=jobs, may_answer=may_answer)


@contextmanager
def opened(browser, world, size="desktop", scheme="light"):
    """A tab that must ask no other server for anything, and log no error."""
    faults = []
    width, height = SIZES[size]
    options = {"viewport": {"width": width, "height": height}, "color_scheme": scheme}
    with closing(browser.new_page(base_url=world.url, **options)) as page:
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        ours = (world.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(ours) or faults.append(sent.url))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        yield page
    assert faults == []


@pytest.mark.parametrize(
    ("size", "scheme"),
    [
        ("phone", "dark"),
        pytest.param("desktop", "light", marks=pytest.mark.slow),
        pytest.param("desktop", "dark", marks=pytest.mark.slow),
        pytest.param("phone", "light", marks=pytest.mark.slow),
    ],
)
def test_each_page_fits_and_keeps_text_inert(browser, world, size, scheme):
    passed, failed = world.jobs[FIRST, "t2"], world.jobs[LIVE, "t2"]
    pages = {
        "/": MODEL,
        f"/progress?sweep={LIVE}": MODEL,
        f"/report?sweep={LIVE}": MODEL,
        f"/runs?sweep={LIVE}": SHOWN,
        f"/runs/{failed}": SHOWN,
        address("/side-by-side", a=passed, b=failed): SHOWN,
        address("/compare", a=FIRST, b=LIVE): MODEL,
        f"/history?sweep={FIRST}": MODEL,
        f"/review?sweep={LIVE}": SHOWN,
    }
    with opened(browser, world, size, scheme) as page:
        for number, (path, odd_text) in enumerate(pages.items()):
            page.goto(path)
            if path.startswith("/report"):
                page.wait_for_selector("body[data-ready]")
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{size}-{scheme}-{number}.png"), full_page=True)
            assert odd_text in page.inner_text("main"), path
            assert page.locator("#odd, main img").count() == 0, path
            assert page.evaluate("document.documentElement.scrollWidth") <= SIZES[size][0], path
            paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
            assert (int(re.search(r"\d+", paper)[0]) < 128) == (scheme == "dark"), path


@pytest.mark.slow
def test_filters_have_addresses_and_back_undoes_them(browser, world):
    with opened(browser, world) as page:
        page.goto(f"/runs?sweep={LIVE}")
        page.select_option("[name=outcome]", "failed")
        expect(page.locator("h1")).to_have_text("3 runs")
        page.select_option("[name=model]", "a")
        expect(page.locator("#runs .name")).to_have_text(["t2", "t3"])
        assert page.url.endswith("&model=a&outcome=failed&order=job")
        page.click("#runs .name >> nth=0")
        page.wait_for_url("**/runs/*")
        page.keyboard.press("j")
        expect(page.locator("h1")).to_have_text("t3")
        for _ in range(3):
            page.go_back()
        expect(page.locator("h1")).to_have_text("3 runs")
        expect(page.locator("[name=model]")).to_have_value("")


def test_a_flipped_task_leads_to_the_step_at_which_its_runs_part(browser, world):
    with opened(browser, world) as page:
        page.goto(f"/history?sweep={FIRST}")
        page.click("#reruns >> text=Compare")
        page.click("#flips >> text=Side by side")
        expect(page.locator("#divergence")).to_contain_text("B calls look_up with another item")
        expect(page.locator("[data-side=A] .marked pre").first).to_contain_text('{"item": 2}')
        expect(page.locator("[data-side=B] .marked pre").first).to_contain_text('{"item": 99}')


def test_a_label_overrules_and_can_be_undone(browser, world):
    job = world.jobs[FIRST, "t3"]
    with opened(browser, world, "phone") as page:
        page.goto(f"/runs/{job}")
        page.click("#criteria summary >> nth=1")
        page.fill("#label-1 [name=note]", ODD)
        page.fill("#label-1 [name=author]", "Zoë")
        page.click("#label-1 [value=pass]")
        expect(page.locator("#outcome .pill")).to_have_text(["passed", "overruled"])
        expect(page.locator(".failure")).to_contain_text("As scripted.")
        expect(page.locator(".given")).to_contain_text(SHOWN)
        stored = "SELECT job_id, criterion, passed, author, note, blind FROM labels"
        assert world.db.run(stored) == [(job, "polite", True, "Zoë", ODD, False)]
        assert page.input_value("#label-run [name=author]") == "Zoë"
        page.click("#criteria summary >> nth=1")
        page.click("#label-1 [value=clear]")
        expect(page.locator("#outcome .pill")).to_have_text(["failed"])
        assert world.db.run(stored) == []


@pytest.mark.slow
def test_a_review_works_from_the_keyboard(browser, world):
    def press(*keys):
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    with opened(browser, world) as page:
        page.goto(f"/review?sweep={FIRST}")
        expect(page.locator(".part", has_text="Reply").locator("pre").first).to_be_in_viewport()
        skipped = page.inner_text("#review h2")
        press("s")
        dealt = page.inner_text("#review h2")
        assert dealt != skipped
        # One key more than there are criteria changes no answer.
        press("f", "f", "p", "Enter")
        assert world.db.run("SELECT passed FROM labels") == [(False,), (False,)]
        press("u")
        assert page.inner_text("#review h2") == dealt
        assert world.db.run("SELECT * FROM labels") == []
        for _ in range(10):
            assert "As scripted" not in page.content()
            # The person fails t1, which the judge passed, and passes t3, which it failed.
            press("f" if "item 1 " in page.inner_text("main") else "p", "p", "Enter")
        assert "Every judged run has been reviewed" in page.inner_text("main")
        false_passes, false_failures = page.locator("#judge tbody tr >> nth=0 >> td").all()
        assert "2 of 2" in false_passes.inner_text()
        assert "2 of 8" in false_failures.inner_text()


def test_progress_follows_the_sweep_to_its_end(browser, world):
    """It lets the sweep finish, so it comes last."""
    with opened(browser, world) as page:
        page.goto(f"/progress?sweep={LIVE}")
        expect(page.locator("#done")).to_have_text("8 of 10")
        expect(page.locator("#workers")).to_contain_text(re.compile(r"2 of \d+ slots busy"))
        expect(page.locator("#workers .spread a")).to_have_text(["t5", "t5"])
        expect(page.locator("#time-left")).to_contain_text("about")
        world.may_answer.set()
        expect(page.locator("#done")).to_have_text("10 of 10")
        expect(page.locator(".heading .pill")).to_have_text("finished")
