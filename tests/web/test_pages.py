"""The viewer over plain HTTP: its guards, its filters, and what it says of bad input."""

import html
import re
import socket
from contextlib import contextmanager

import httpx2
import pytest

from sweepbench.analysis.trace import read_trace
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall
from sweepbench.render.trace import LABELS, describe
from sweepbench.review import labels
from sweepbench.web.sent_prompts import rebuilt_prompts
from sweepbench.web.server import listen, url_of
from tests.support.fleet import PATIENCE_SECONDS
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.stored import runs_of, store_sweep, task
from tests.web.serving import viewer

PASS = {"criterion": "run", "verdict": "pass", "author": "ann"}


@contextmanager
def client_of(db, **options):
    with (
        viewer(db, **options) as url,
        httpx2.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False) as client,
    ):
        yield client


def listed(response):
    assert response.status_code == 200, response.text
    return [int(job) for job in re.findall(r"<small>job (\d+),", response.text)]


def test_only_its_own_pages_may_read_and_write(db):
    [job] = store_sweep(db, "s", runs_of("t", "F"))
    with client_of(db) as client:
        assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
        for host, status in {"localhost:9": 200, "[::1]:9": 200, "127.0.0.1.test": 403}.items():
            assert client.get("/", headers={"host": host}).status_code == status
        for headers in (
            {},
            {"origin": "null"},
            {"origin": "http://127.0.0.1:1"},
            {"sec-fetch-site": "same-site"},
        ):
            assert client.post(f"/runs/{job}", data=PASS, headers=headers).status_code == 403
        assert db.run("SELECT outcome FROM runs") == [("failed",)]
        ours = {"origin": str(client.base_url)}
        too_long = PASS | {"note": "x" * 100_001}
        assert client.post(f"/runs/{job}", data=too_long, headers=ours).status_code == 413
        assert client.post(f"/runs/{job}", data=PASS, headers=ours).status_code == 303
        assert db.run("SELECT outcome FROM runs") == [("passed",)]


def test_a_password_guards_all_but_the_health_check(db):
    with client_of(db, password="sésame") as client:
        assert client.get("/healthcheck").text == "OK"
        assert client.get("/static/viewer.css").status_code == 401
        assert client.get("/", auth=("sweepbench", "sesame")).status_code == 401
        named = {"host": "evals.test"}
        assert client.get("/", auth=("sweepbench", "sésame"), headers=named).status_code == 200


def test_it_listens_on_loopback_unless_it_has_a_password():
    with pytest.raises(SweepbenchError, match="Set SWEEPBENCH_VIEWER_PASSWORD"):
        listen("0.0.0.0", None)
    with listen("127.0.0.1", None) as first, listen("127.0.0.1", None) as second:
        assert url_of(first) != url_of(second)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SweepbenchError, match="--port"),
    ):
        listen("127.0.0.1", taken.getsockname()[1])


def test_each_filter_lists_exactly_its_runs(db):
    looked = ToolCall(name="find", arguments={"order": 4711}, result='say "hi"', status="ok")
    slow = ModelStep(text="Émile has 100%", latency_ms=900)
    name = "../a b&c?"
    jobs = store_sweep(
        db,
        name,
        runs_of(task("t1", tags=["red"]), "PF", steps=(looked,))
        + runs_of(task("t2", task_class="hard"), "F", reason="rubric", detail="Rude.", model="big")
        + runs_of("t3", "PQ", axes={"params.temperature": 0.5}, steps=(slow,)),
    )
    labels.give(db, jobs[0], ReviewLabel(False, "ann"))
    expected = {
        ("outcome", "pending"): [4],
        ("reason", "rubric"): [2],
        ("tag", "red"): [0, 1],
        ("task_class", "hard"): [2],
        ("task", "t3"): [3, 4],
        ("model", "big"): [2],
        ("params.temperature", "0.5"): [3, 4],
        ("params.temperature", "(not varied)"): [0, 1, 2],
        ("labels", "overruled"): [0],
        ("labels", "unlabelled"): [1, 2, 3, 4],
        ("order", "slowest"): [3, 0, 1, 2, 4],
        ("text", "4711"): [0, 1],
        ("text", 'SAY "hi"'): [0, 1],
        ("text", "rude"): [2],
        ("text", "Do t2"): [2],
        ("text", "émile"): [3],
        ("text", "%"): [3],
        ("text", "latency_ms"): [],
    }
    with client_of(db) as client:
        for (key, value), places in expected.items():
            found = listed(client.get("/runs", params={"sweep": name, key: value}))
            assert found == [jobs[place] for place in places], (key, value)


def test_pages_hold_every_run_once_and_follow_a_change(db):
    jobs = store_sweep(db, "s", runs_of("t", "F" * 51 + "P"))
    with client_of(db) as client:
        pages = [listed(client.get(f"/runs?sweep=s&outcome=failed&page={n}")) for n in (1, 2)]
        assert pages == [jobs[:50], [jobs[50]]]
        # The counts of each outcome are the same afterwards.
        labels.give(db, jobs[50], ReviewLabel(True, "ann"))
        labels.give(db, jobs[51], ReviewLabel(False, "ann"))
        assert listed(client.get("/runs?sweep=s&outcome=failed&page=9")) == [jobs[51]]


def test_a_bad_address_is_explained(db):
    one, other, waiting = store_sweep(db, "nightly", runs_of("t", "P") + runs_of("u", "F."))
    said = {
        "/progress?sweep=nighty": "Did you mean 'nightly'?",
        "/history?sweep=other": "No sweep is named 'other'",
        "/runs?sweep=nightly&modle=x": "Did you mean 'model'?",
        "/runs?sweep=nightly&order=x": "`order` cannot be 'x'",
        "/runs?sweep=nightly&text=%00": "NUL",
        "/runs/9999": "There is no job 9999",
        "/runs/x": "must be a whole number",
        f"/side-by-side?a={one}&b={other}": "Choose two runs of one task",
        f"/side-by-side?a={other}&b={waiting}": "has no steps",
        f"/review?sweep=nightly&job={one}": "is not a judged run",
        "/review?sweep=nightly": "No run of this sweep has a judge's verdict",
        "/compare?a=nightly&b=nightly": "Choose two sweeps",
        "/compare?a=nightly&b=other": "There is no sweep named 'other'",
        "/static/..%2Fapp.py": "no page at this address",
    }
    with client_of(db) as client:
        for path, words in said.items():
            assert words in html.unescape(client.get(path).text), path


@pytest.mark.parametrize("kind", ["react", "text_react", "supervisor", "swarm", "tool_search"])
def test_the_rebuilt_prompt_is_the_one_that_was_sent(sweep, kind):
    sweep.run(agents=[kind], axes={"system_prompt": {"terse": "Be terse."}})
    [run] = sweep.rows("runs")
    _, system, *tools = rebuilt_prompts(sweep.db, read_trace(sweep.db, run.job_id))
    first = sweep.requests()[0]
    assert system.body == first.messages[0]["content"]
    assert "Be terse." in system.body
    assert (
        re.findall(r'^{"name": "(\w+)"', tools[0].body if tools else "", re.M) == first.tool_names
    )


def test_a_conversation_shows_each_prompt_that_retrieval_gave_it(sweep):
    documents = sweep.folder / "domains/stock/documents"
    documents.mkdir(parents=True)
    (documents / "items.md").write_text("Count each item.")
    (documents / "refunds.md").write_text("Refund policy: no refund.")
    sweep.run(
        agents=[{"name": "rag", "kind": "react", "retrieve_context": True, "top_k": 2}],
        task={"follow_ups": ["And the refund policy?"]},
    )
    [run] = sweep.rows("runs")
    lines = rebuilt_prompts(sweep.db, read_trace(sweep.db, run.job_id))
    sent = list(dict.fromkeys(request.messages[0]["content"] for request in sweep.requests()))
    assert [line.body for line in lines if line.head.startswith("System prompt")] == sent
    assert len(sent) == 2


def test_show_names_who_overruled_a_run_and_why(db):
    [job] = store_sweep(db, "s", runs_of("t", "P"))
    labels.give(db, job, ReviewLabel(False, "ann", "Rude."))
    overview, *sections = describe(read_trace(db, job))
    assert overview.entries[1].head == "Overruled: the machine's outcome is passed."
    [line] = next(section.entries for section in sections if section.title == LABELS)
    assert re.fullmatch(r"failed \(ann, .* UTC, overrules the machine\): the whole run", line.head)
    assert line.body == "Rude."


def test_a_trace_names_its_runs_axes(db):
    [job] = store_sweep(db, "s", runs_of("t", "P", axes={"params.temperature": 0.7}))
    overview, *_ = describe(read_trace(db, job))
    assert any(line.head.endswith("1 domain, temperature 0.7") for line in overview.entries)
