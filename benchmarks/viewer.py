"""Times each page of the viewer on a sweep of 100,000 runs (simulated, mostly in bulk)."""

import argparse
import statistics
import time

import httpx2

from benchmarks.bulk import finish_in_bulk
from benchmarks.harness import Figures, command, private_fleet, scalar, start_services
from benchmarks.scale import write_spec
from sweepbench.local.processes import free_port
from sweepbench.settings import DEFAULT_CONCURRENCY
from tests.support.fleet import wait_until

REAL_RUNS = 100
REVIEWED_RUNS = 20
# Seconds until a page's whole result, where that is not one.
_ALLOWED = {"Report": 2}
_SCORED = "SELECT count(*) FROM store.results"
_A_RUN = """
    SELECT max(job_id) FROM runs WHERE task_id = 'order-1' AND outcome = %(outcome)s
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=100_000)
    runs, figures, port = parser.parse_args().runs, Figures(), free_port()
    with private_fleet() as fleet:
        fill(fleet, runs)
        figures.expect("runs stored", scalar(fleet, _SCORED), runs)
        server = fleet.start("view", "--port", port)
        wait_until(lambda: "Viewer:" in server.log)
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as web:
            web.get("/healthcheck")
            for name, path in pages(fleet).items():
                measure(figures, web, name, path)
            review(figures, web)
    figures.exit()


def fill(fleet, runs):
    start_services(fleet, 1, DEFAULT_CONCURRENCY)
    command(fleet, "submit", write_spec(fleet, "huge", runs))
    wait_until(lambda: scalar(fleet, _SCORED) >= REAL_RUNS)
    for service in fleet.processes:
        service.kill()
    finish_in_bulk(fleet.db)


def pages(fleet):
    passed, failed = (scalar(fleet, _A_RUN, outcome=outcome) for outcome in ("passed", "failed"))
    return {
        "All sweeps": "/",
        "Progress": "/progress?sweep=huge",
        "Report": "/report?sweep=huge",
        "Runs, the last page": "/runs?sweep=huge&page=1000000",
        "Runs, filtered": "/runs?sweep=huge&outcome=failed&tag=tag-1&model=model-2",
        "Runs, slowest first": "/runs?sweep=huge&order=slowest",
        "Runs, by a text that none holds": "/runs?sweep=huge&text=aardvark",
        "One trace": f"/runs/{failed}?sweep=huge",
        "Side by side": f"/side-by-side?a={passed}&b={failed}",
        "Compare two models": "/compare?a=huge&b=huge&a.model=model-0&b.model=model-1",
        "History": "/history?sweep=huge",
        "Review": "/review?sweep=huge",
    }


def measure(figures, web, name, path):
    """A page may first answer that it is still working, so its whole result is timed as well."""
    figures.heading(name)
    started = time.monotonic()
    answers = [timed(web, path)]
    while not answers[-1][1]:
        time.sleep(0.2)
        answers.append(timed(web, path))
    whole = time.monotonic() - started
    figures.show(
        "first request, until its whole result", whole, "{:.2f} s", under=_ALLOWED.get(name, 1)
    )
    figures.show("the slowest answer meanwhile", max(s for s, _ in answers), "{:.2f} s", under=1)
    again = statistics.median(timed(web, path)[0] for _ in range(3))
    figures.show("later requests", again, "{:.2f} s", under=1)


def review(figures, web):
    """Each label changes the sweep, so that nothing which the viewer has kept is current."""
    figures.heading("Review, from one answer to the next run")
    answer = {"author": "ann", "criterion-0": "pass", "criterion-1": "pass"}
    page, seconds = web.get("/review?sweep=huge", follow_redirects=True), []
    for _ in range(REVIEWED_RUNS):
        started = time.monotonic()
        own_page = {"Origin": str(web.base_url).rstrip("/")}
        page = web.post(page.url, data=answer, headers=own_page, follow_redirects=True)
        page.raise_for_status()
        seconds.append(time.monotonic() - started)
    figures.show("median", statistics.median(seconds), "{:.2f} s", under=1)
    figures.show("slowest", max(seconds), "{:.2f} s")


def timed(web, path):
    """The seconds that it took, and whether the page was whole."""
    started = time.monotonic()
    response = web.get(path, follow_redirects=True).raise_for_status()
    is_whole = response.status_code == httpx2.codes.OK and "data-working" not in response.text
    return time.monotonic() - started, is_whole


if __name__ == "__main__":
    main()
