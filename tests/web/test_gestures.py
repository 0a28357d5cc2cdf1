"""Fingers, Back and the keyboard's focus, on sweeps that are written straight into the tables."""

from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.fleet import PATIENCE_SECONDS
from tests.support.stored import runs_of, store_sweep
from tests.web.serving import viewer

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextmanager
def opened(browser, db, path, **device):
    with viewer(db) as url, closing(browser.new_page(**device)) as page:
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(url + path)
        yield page


def middle_of(page, selector):
    mark = page.locator(selector).first
    mark.evaluate("mark => mark.scrollIntoView({block: 'center', inline: 'center'})")
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def swipe_up(page, x, y, pixels):
    touch = page.context.new_cdp_session(page)
    send = lambda kind, *points: touch.send(  # noqa: E731
        "Input.dispatchTouchEvent", {"type": kind, "touchPoints": list(points)}
    )
    send("touchStart", {"x": x, "y": y})
    for moved in range(10, pixels + 1, 10):
        send("touchMove", {"x": x, "y": y - moved})
    # A finger that rests before it lifts does not fling the page.
    page.wait_for_timeout(200)
    send("touchEnd")


def store_two_models(db):
    runs = [
        run
        for number in range(24)
        for model, letter in {"small": "FFP"[number % 3], "big": "FPPP"[number % 4]}.items()
        for run in runs_of(f"t{number}", letter, model=model)
    ]
    store_sweep(db, "s", runs)


@pytest.mark.slow
def test_a_swipe_on_the_heat_map_scrolls_and_a_tap_selects(browser, db):
    store_two_models(db)
    with opened(browser, db, "/report?sweep=s", **PHONE) as page:
        page.wait_for_selector("body[data-ready]")
        x, y = middle_of(page, ".heat-map .nsewdrag")
        start = page.evaluate("scrollY")
        swipe_up(page, x - 10, y + 5, 100)
        page.wait_for_function(f"() => scrollY > {start + 50}")
        assert page.input_value("#failures [name=task]") == ""
        assert page.evaluate("scrollY") < start + 200
        x, y = middle_of(page, ".heat-map .nsewdrag")
        page.touchscreen.tap(x - 10, y + 5)
        expect(page.locator("#failures [name=task]")).not_to_have_value("")


@pytest.mark.slow
def test_back_returns_to_the_selection_that_a_point_made(browser, db):
    store_two_models(db)
    with opened(browser, db, "/report?sweep=s&utm_source=x") as page:
        page.wait_for_selector("body[data-ready]")
        page.mouse.move(*middle_of(page, ".chart .scatterlayer .point"))
        page.wait_for_selector(".hovertext")
        page.mouse.down()
        page.mouse.up()
        expect(page.locator("#failures [name=cell]")).not_to_have_value("")
        selection, listed = page.url, page.inner_text("#failures output")
        assert not listed.endswith("of 22")
        page.click("#failures tbody a")
        page.wait_for_url("**/runs/*")
        page.go_back()
        expect(page.locator("#failures output")).to_have_text(listed)
        expect(page.locator("#failures tbody tr").first).to_be_in_viewport()
        assert page.url == selection


@pytest.mark.slow
def test_the_list_of_sweeps_updates_while_one_types(browser, db):
    store_sweep(db, "first", runs_of("t", "P"))
    with opened(browser, db, "/") as page:
        page.keyboard.press("/")
        page.keyboard.type("sec")
        store_sweep(db, "second", runs_of("t", "P"))
        expect(page.locator("#sweeps .name")).to_have_text(["second", "first"])
        page.keyboard.type("ond\n")
        expect(page.locator("#sweeps .name")).to_have_text(["second"])


@pytest.mark.slow
def test_a_workers_other_jobs_unfold_and_stay_open(browser, db):
    store_sweep(
        db,
        "s",
        runs_of("mine", "R" * 10) + runs_of("other", "RR"),
        state="paused",
        pause_reason="so.",
    )
    for name in ("mine", "other"):
        db.run(
            "INSERT INTO store.workers (name, slots, expires_at, pool) "
            "VALUES (%(name)s, 16, 'infinity', 'default')",
            name=name,
        )
    db.run(
        "UPDATE store.jobs SET started_at = now(), "
        "worker = (SELECT task_id FROM store.tasks WHERE key = task_key)"
    )
    with opened(browser, db, "/progress?sweep=s") as page:
        page.click("text=2 more")
        db.run("UPDATE store.workers SET slots = 32")
        expect(page.locator("#workers")).to_contain_text("10 of 32 slots")
        expect(page.locator("#workers details a:visible")).to_have_text(["mine", "mine"])
