import random
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sweepbench.cli.reading import report
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from sweepbench.render.glossary import REASONS
from sweepbench.render.html import page as html
from sweepbench.render.html.templates import SCRIPTS, read_asset
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task

PATIENCE_MS = 180_000
ODD = "</script><img src=x onerror=alert(1)><b>&amp;%{x}{{1}}"


@contextmanager
def opened(browser, path, **device):
    """The page once it is drawn. It must make no request, and log no error."""
    faults = []
    with closing(browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | device)) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page
    assert faults == []


@pytest.fixture
def view(db, browser, tmp_path):
    def store_and_open(runs, name="s", device=(), **fields):
        store_sweep(db, name, runs, **fields)
        html.write_html(db, name, tmp_path / "page.html")
        return opened(browser, tmp_path / "page.html", **dict(device))

    return store_and_open


def cell(letters, cost=0.01, tokens=100, **fields):
    steps = (ModelStep(text="", input_tokens=tokens, cost_usd=cost, latency_ms=200),)
    return [
        run
        for n, letter in enumerate(letters)
        for run in runs_of(
            task(f"t{n}", expected_tool_calls=[{"name": "a"}] * (n % 2 * 3)),
            letter,
            steps=steps,
            **fields,
        )
    ]


def drawn(page, selector, field):
    return page.locator(selector).first.evaluate(f"chart => chart.data.map(line => line.{field})")


def point_at(page, mark, across=0.5, down=0.5):
    """Moves the mouse there, and returns the lines of the tooltip."""
    mark.evaluate("mark => mark.scrollIntoView({block: 'center'})")
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] * across, box["y"] + box["height"] * down)
    tooltip = mark.locator("xpath=ancestor::figure").locator(".hovertext")
    tooltip.wait_for()
    return tooltip.locator("tspan.line").all_text_contents()


def click(page):
    page.mouse.down()
    page.mouse.up()


def listed_tasks(page):
    return page.locator("#failures tbody td:nth-child(2)").all_text_contents()


def test_charts_show_the_views_figures_and_lead_to_the_traces(db, view):
    runs = cell("P" * 10) + cell("F" * 9 + "P", tokens=900, domain_count=4, detail="It strayed.")
    runs += cell("U" * 10, domain_count=8) + cell("PPPPPPFPPE", cost=None, model="unpriced")
    with view(runs, simulated=["small", "unpriced"]) as page:
        assert "Simulated results" in page.inner_text("header")
        assert "small is first significantly worse than its control at 4" in page.inner_text("main")
        assert drawn(page, "#domains .chart", "y") == [[1, 0.1, None], [pytest.approx(8 / 9)]]
        [(high,)] = db.run("SELECT ci_high FROM pass_rates WHERE domain_count = 4")
        assert drawn(page, "#domains .chart", "error_y.array")[0][1] == pytest.approx(high - 0.1)
        assert page.inner_text("#domains figcaption") == (
            "11 runs left out. Unknown, so not drawn: small at 8 domains."
        )
        assert drawn(page, "#tokens .chart", "x")[0] == [100, 900, None]
        assert drawn(page, "#length .chart", "y")[0] == [1, 0, None]
        assert drawn(page, "#latency .chart", "y")[0] == [200, 200, None]
        assert "small 9 · unpriced 1" in page.inner_text("#reasons")
        assert drawn(page, "#cost .chart", "x") == [[0.01, 0.01, None], [None]]
        assert "unpriced" in page.inner_text("#cost figcaption")
        assert drawn(page, ".heat-map", "z")[0][0] == [1, 0, None, 0]
        assert page.locator(".heat-map .textpoint").count() == 11
        assert len(listed_tasks(page)) == 10

        tip = point_at(page, page.locator("#domains .point").nth(1))
        assert (tip[0], tip[2]) == ("small, 4 domains", "10 runs scored, 0 left out")
        click(page)
        assert listed_tasks(page) == [f"t{n}" for n in range(9)]
        page.click("#failures tbody button")
        assert all(words in page.inner_text("dialog") for words in ("It strayed.", "Do t0."))
        page.keyboard.press("Escape")

        tip = point_at(page, page.locator(".heat-map .nsewdrag"), across=7 / 8, down=0.05)
        assert tip == ["t6", "unpriced, 1 domain", "0 of 1 passed, 0 left out"]
        click(page)
        assert listed_tasks(page) == ["t6"]

        for chart, tasks in ((0, "02468"), (1, "1357")):
            point_at(page, page.locator("#length .chart").nth(chart).locator(".point").nth(1))
            click(page)
            assert listed_tasks(page) == [f"t{n}" for n in tasks]

        page.click("#domains .legend button")
        assert drawn(page, "#domains .chart", "visible") == [False, True]


@pytest.mark.slow
def test_a_criterion_a_tag_and_a_job_in_a_sentence_lead_to_their_runs(view):
    criteria = {"c1": "Is polite & brief?", "c2": "Is true."}
    runs = [
        run
        for n, missed in enumerate(["c1", "c1", "c2", *[None] * 5])
        for run in runs_of(
            task(f"t{n}", tags=["dates"] * (0 < n < 4), acceptance_criteria=criteria),
            "F" if missed else "P",
            reason=missed and "rubric",
            verdicts={"j": [Verdict(name, name != missed, "") for name in criteria]},
        )
    ]
    with view(runs, judge="j") as page:
        for words, tasks in (("Is polite & brief?", ["t0", "t1"]), ("dates", ["t1", "t2"])):
            page.locator("#summary a", has_text=words).click()
            expect(page.locator("#failures tbody td:nth-child(2)")).to_have_text(tasks)
        page.locator("#summary a", has_text="job").click()
        assert "Do t0." in page.inner_text("dialog")
        assert "--" not in page.inner_text("main")


@pytest.mark.slow
def test_on_a_dark_phone_a_tap_lists_one_class_and_opens_no_trace(view):
    criteria = {"polite": "Is polite.", "brief": "Is brief."}
    verdicts = {"j": [Verdict("polite", False, "Rude."), Verdict("brief", True, "Short.")]}
    runs = [
        run
        for n in range(24)
        for run in runs_of(
            task(f"t{n}", task_class="ab"[n % 2], tags=["dates"], acceptance_criteria=criteria),
            "F",
            reason="rubric",
            detail="It was rude. " * 30,
            verdicts=verdicts,
            steps=(ModelStep(text="", input_tokens=100, cost_usd=0),),
        )
    ]
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with view(runs, judge="j", device=phone | {"color_scheme": "dark"}) as page:
        assert page.locator("#cost, #tokens, nav [href='#cost']").count() == 0
        assert REASONS["rubric"] in page.inner_text("#reasons")
        assert page.evaluate("getComputedStyle(document.body).color") == "rgb(227, 232, 238)"
        assert drawn(page, "#domains .chart", "line.color") == ["#3d9be0"]

        mark = page.locator("#classes .point").last
        mark.evaluate("mark => mark.scrollIntoView({block: 'center'})")
        box = mark.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.locator("#failures output")).to_have_text("12 of 12")
        assert listed_tasks(page) == [f"t{n}" for n in range(1, 24, 2)]
        row = page.locator("#failures tbody tr").first
        reason = row.get_by_text("rubric").bounding_box()
        assert row.bounding_box()["height"] < 140 and reason["x"] + reason["width"] <= 390
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert not page.locator("dialog").is_visible()
        row.tap()
        assert page.locator("dialog").is_visible()


@pytest.mark.slow
def test_an_embedded_report_runs_from_files_and_links_to_traces(db, browser, tmp_path):
    [job] = store_sweep(db, "s", cell("F", detail="It strayed."))
    for name in SCRIPTS:
        (tmp_path / name).write_text(read_asset(name), encoding="utf-8")
    (tmp_path / "host.html").write_text(
        """<meta charset="utf-8">"""
        """<meta http-equiv="Content-Security-Policy" content="script-src file:">"""
        + str(html.report_body(db, "s", trace_url="/runs/{job}"))
        + "".join(f'<script src="{name}"></script>' for name in SCRIPTS),
        encoding="utf-8",
    )
    with closing(browser.new_page()) as page:
        page.goto((tmp_path / "host.html").as_uri(), timeout=PATIENCE_MS)
        page.wait_for_selector("body[data-ready]", timeout=PATIENCE_MS)
        assert page.get_attribute("#failures tbody a", "href") == f"/runs/{job}"
        assert "It strayed." in page.inner_text("#failures tbody")
        assert page.evaluate("traces.size") == 0


@pytest.mark.slow
def test_all_text_stays_text_even_in_labels_and_tooltips(view):
    what = task(ODD, prompt=ODD, task_class=ODD, acceptance_criteria={ODD: ODD})
    steps = (ModelStep(text=ODD), ToolCall(name=ODD, arguments={ODD: ODD}, result=ODD))
    fields = {"model": ODD, "dataset": ODD, "steps": steps, "reply": ODD, "detail": ODD}
    runs = runs_of(what, "FE", verdicts={"<i>j": [Verdict(ODD, False, ODD)]}, **fields)
    runs += runs_of(task("<b>t</b>\u202e"), "P", model="<b>m</b>", dataset=ODD)
    with view(runs, name=ODD, judge="<i>j") as page:
        assert page.inner_text("h1") == ODD
        assert page.locator("#domains .legend button").all_text_contents() == [ODD, "<b>m</b>"]
        assert "<b>m</b>" in page.locator("#domains .ytick").all_text_contents()
        assert "<b>m</b>" in page.locator(".heat-map .annotation").all_text_contents()
        assert "<b>t</b>\\u202e" in page.locator(".heat-map .ytick").all_text_contents()
        assert point_at(page, page.locator("#domains .point").first)[0] == f"{ODD}, 1 domain"
        page.click("#failures tbody button")
        assert page.locator("dialog pre").all_text_contents().count(ODD) == 5
        assert page.locator("img, dialog b, svg a").count() == 0


@pytest.mark.slow
def test_agents_share_a_chart_and_each_position_starts_at_the_control(view):
    runs = [
        run
        for model in ("a", "b")
        for agent in ("react", "supervisor")
        for letters, count, position in (("P", 1, "first"), ("P", 4, "first"), ("F", 4, "middle"))
        for run in cell(letters, model=model, agent=agent, domain_count=count, position=position)
    ]
    with view(runs) as page:
        titles = page.locator("#domains h3").all_text_contents()
        assert titles == ["tasks, first position", "tasks, middle position"]
        assert drawn(page, "#domains .chart[data-place='1']", "y") == [[1, 0]] * 4


@pytest.mark.slow
def test_one_cell_with_nothing_scored_shows_unknown_and_no_zero(view):
    with view(cell("UU")) as page:
        assert "No run is scored" in page.inner_text("#summary")
        assert page.locator(".chart").count() == 0
        assert page.locator("#tables tbody td").all_text_contents()[1] == "unknown"
        assert page.locator("#left-out tbody td").all_text_contents()[1] == "unsupported"


@pytest.mark.slow
def test_traces_that_do_not_fit_are_counted_and_still_listed(db, view, monkeypatch, tmp_path):
    store_sweep(db, "bare", cell("F"))
    html.write_html(db, "bare", tmp_path / "bare.html")
    limit = (tmp_path / "bare.html").stat().st_size + 20_000
    monkeypatch.setattr(html, "MOST_BYTES", limit)
    noise = random.Random(0)
    runs = [runs_of(f"t{n}", "F", reply=noise.randbytes(390).hex())[0] for n in range(70)]
    with view(runs + runs_of("rare", "F", reason="rubric")) as page:
        assert (tmp_path / "page.html").stat().st_size <= limit
        held = page.evaluate("traces.size")
        assert 2 <= held < 71 and f"holds {held} traces" in page.inner_text("#failures .lead")
        assert "11 easier tasks left out" in page.inner_text("#tasks figcaption")
        assert listed_tasks(page)[1] == "rare"
        page.click("#more")
        assert len(listed_tasks(page)) == 71
        page.locator("#failures tbody button").last.click()
        assert "left out of the page" in page.inner_text("dialog")
        assert "sweepbench show" in page.inner_text("dialog")


def test_the_command_writes_the_file_and_prints_its_path(db, servers, tmp_path):
    store_sweep(db, "s", cell("P"))
    output = invoke(report, servers, "s", "--html", tmp_path / "s.html").output
    assert output == f"Report: {tmp_path / 's.html'}\n"
    assert (tmp_path / "s.html").read_text(encoding="utf-8").lstrip().startswith("<!doctype html>")


@pytest.mark.slow
def test_twenty_thousand_runs_stay_under_ten_megabytes(db, browser, tmp_path):
    chance = random.Random(0)
    words = Path(random.__file__).read_text(encoding="utf-8").split()

    def text():
        return " ".join(chance.choices(words, k=60))

    def run(what, **fields):
        turn = ModelStep(text="", input_tokens=1400 * fields["domain_count"], cost_usd=0.01)
        steps = [step for _ in range(3) for step in (turn, ToolCall(name="find", result=text()))]
        return runs_of(what, chance.choice("PPF"), steps=tuple(steps), reply=text(), **fields)[0]

    tasks = [task(f"t{n}", prompt=text()) for n in range(50)]
    runs = [
        run(what, dataset=dataset, model=model, domain_count=count)
        for dataset in ("calendar", "support")
        for model in "abcde"
        for count in (1, 2, 4, 8, 16, 24, 40, 55)
        for what in tasks * 5
    ]
    store_sweep(db, "s", runs)
    path, started, cpu_started = tmp_path / "page.html", time.monotonic(), time.process_time()
    html.write_html(db, "s", path)
    seconds, cpu = time.monotonic() - started, time.process_time() - cpu_started
    with opened(browser, path) as page:
        assert page.locator("#domains .point").count() == 80
        held = f"{page.evaluate('traces.size')} of {page.evaluate('failedRuns.length')} traces"
    size = path.stat().st_size
    print(f"{len(runs)} runs: {size} bytes, {held}, {seconds:.1f} s, {cpu:.1f} s of Python's CPU")
    assert size < 10_000_000
