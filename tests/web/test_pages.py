"""The viewer over plain HTTP: its guards, its filters, and what it says of bad input."""

import html
import re
import socket
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import httpx2
import pytest

from sweepbench.analysis.trace import read_trace
from sweepbench.cli.controlling import cancel, resume
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.queue.progress import read_progress
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from sweepbench.render.status import shown_state, spent_budget
from sweepbench.render.trace import LABELS, describe
from sweepbench.review import labels
from sweepbench.web.sent_prompts import rebuilt_prompts
from sweepbench.web.server import listen, url_of
from tests.support.fleet import PATIENCE_SECONDS
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import error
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
    wrote = ToolCall(name="write", arguments={"content": 'pass\nprint("done")\n'})
    earlier = {
        "earlier_messages": [{"role": "user", "text": "My old order."}],
        "agent_greeting": "Yes?",
    }
    name = "../a b&c?"
    jobs = store_sweep(
        db,
        name,
        runs_of(task("t1", tags=["red"]), "PF", steps=(looked,))
        + runs_of(task("t2", task_class="hard"), "F", reason="rubric", detail="Rude.", model="big")
        + runs_of("t3", "PQ", axes={"params.temperature": 0.5}, steps=(slow,))
        + runs_of(task("t4", **earlier), "P", steps=(wrote,), result={"diff": "+    return a - b"}),
    )
    labels.give(db, jobs[5], ReviewLabel(False, "ann"))
    labels.give(db, jobs[5], ReviewLabel(True, "bob"))
    labels.give(db, jobs[0], ReviewLabel(False, "ann"))
    expected = {
        ("outcome", "pending"): [4],
        ("reason", "rubric"): [2],
        ("tag", "red"): [0, 1],
        ("task_class", "hard"): [2],
        ("task", "t3"): [3, 4],
        ("model", "big"): [2],
        ("params.temperature", "0.5"): [3, 4],
        ("params.temperature", "(not varied)"): [0, 1, 2, 5],
        ("labels", "overruled"): [0],
        ("labels", "unlabelled"): [1, 2, 3, 4],
        ("order", "slowest"): [3, 0, 1, 2, 5, 4],
        ("text", "4711"): [0, 1],
        ("text", 'SAY "hi"'): [0, 1],
        ("text", "rude"): [2],
        ("text", "Do t2"): [2],
        ("text", "émile"): [3],
        ("text", "%"): [3],
        ("text", "latency_ms"): [],
        ("text", "+    return a - b"): [5],
        ("text", 'print("done")'): [5],
        ("text", "my old ORDER"): [5],
        ("text", "role"): [],
        ("labels", "disputed"): [5],
        ("utm_source", "x"): [0, 1, 2, 3, 4, 5],
    }
    with client_of(db) as client:
        for (key, value), places in expected.items():
            found = listed(client.get("/runs", params={"sweep": name, key: value}))
            assert found == [jobs[place] for place in places], (key, value)
        for phrase in ("+    return a - b", 'print("done")', "My old order"):
            for path in ("/runs", f"/runs/{jobs[5]}"):
                page = client.get(path, params={"sweep": name, "text": phrase.upper()}).text
                assert f"<mark>{phrase}</mark>" in html.unescape(page), (path, phrase)


def test_pages_hold_every_run_once_and_follow_a_change(db):
    jobs = store_sweep(db, "s", runs_of("t", "F" * 51 + "P"))
    with client_of(db) as client:
        pages = [listed(client.get(f"/runs?sweep=s&outcome=failed&page={n}")) for n in (1, 2)]
        assert pages == [jobs[:50], [jobs[50]]]
        # The counts of each outcome are the same afterwards.
        labels.give(db, jobs[50], ReviewLabel(True, "ann"))
        labels.give(db, jobs[51], ReviewLabel(False, "ann"))
        assert listed(client.get("/runs?sweep=s&outcome=failed&page=9")) == [jobs[51]]


def test_an_overruled_run_keeps_its_reason_and_its_place_in_the_list(db):
    wrong = {"check_reason": "tests", "check_detail": "E   assert 1 == 2"}
    jobs = store_sweep(db, "s", runs_of("t", "FPFF", result=wrong))
    labels.give(db, jobs[2], ReviewLabel(True, "ann"))
    with client_of(db) as client:
        assert listed(client.get("/runs?sweep=s&outcome=failed")) == [jobs[0], jobs[3]]
        page = client.get(f"/runs/{jobs[2]}?sweep=s&outcome=failed").text
    assert "<pre>E   assert 1 == 2</pre>" in page
    keys = re.findall(r'href="/runs/(\d+)[^"]*" data-key="(\w)"', page)
    assert keys == [(str(jobs[0]), "k"), (str(jobs[3]), "j")]


def test_two_reviewers_see_and_undo_only_their_own_answers(db):
    judged = {"verdicts": {"j": [Verdict("kind", True, "So.")]}}
    earlier = {"earlier_messages": [{"role": "user", "text": "It broke."}], "agent_greeting": "Oh?"}
    runs = runs_of(task("t", acceptance_criteria={"kind": "Is kind."}, **earlier), "P", **judged)
    [job] = store_sweep(db, "s", runs, judge="j")
    path, stored = (
        f"/review?sweep=s&job={job}",
        "SELECT author, passed, note FROM labels ORDER BY 1",
    )
    with client_of(db) as client:
        send = partial(client.post, path, headers={"origin": str(client.base_url)})
        send(data={"author": "ann", "criterion-0": "fail", "note": "Curt."})
        assert all(words in client.get(path).text for words in ("Curt.", "It broke."))
        client.cookies.clear()
        assert not re.search("Curt| checked", client.get(path).text)
        send(data={"author": "bob", "criterion-0": "pass", "note": "Warm."})
        send(data={"author": "ann", "criterion-0": "fail"})
        assert db.run(stored) == [("ann", False, "Curt."), ("bob", True, "Warm.")]
        assert "agree on 0 of" in client.get(path).text
        send(data={"author": "bob", "undo": "yes"})
    assert db.run(stored) == [("ann", False, "Curt.")]
    assert db.run("SELECT outcome FROM runs") == [("failed",)]


def test_a_refused_key_needs_attention(sweep):
    def state_with_services():
        progress = read_progress(sweep.db, sweep.id)
        return shown_state(replace(progress, workers=1, has_scheduler=True))

    sweep.script(error(401, "Incorrect API key provided."), role="probe")
    sweep.submit()
    assert state_with_services() == "active"
    sweep.probe()
    assert state_with_services() == "needs attention"
    with client_of(sweep.db, redis_url=sweep.runtime.servers.redis_url) as client:
        for path in (f"/?text={sweep.name}", f"/progress?sweep={sweep.name}"):
            assert re.findall(r'class="pill \w+">([^<]+)', client.get(path).text) == [
                "needs attention"
            ]


@pytest.mark.sample(1)
@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_spent_budget_has_one_instruction_which_works(sweep, is_cancelled):
    priced = {"price": {"input": 1e5, "output": 0}, "max_output_tokens": 10}
    sweep.run(model=priced, budget_usd=0.5)
    if is_cancelled:
        assert invoke(cancel, sweep.runtime.servers, sweep.name).output.startswith("Cancelled 1")
    with pytest.raises(SweepbenchError, match=r"budget of \$0.50 is used up") as refusal:
        invoke(resume, sweep.runtime.servers, sweep.name)
    assert str(refusal.value).endswith(f"run it again, under the name {sweep.name}.")
    with client_of(sweep.db) as client:
        page = client.get(f"/progress?sweep={sweep.name}").text
    assert (page.count("Raise budget_usd"), page.count("resume")) == (1, 0)
    assert sweep.run(model=priced, budget_usd=5000) == [("passed", None)]
    assert spent_budget(read_progress(sweep.db, sweep.id)) is None


def test_no_page_speaks_of_flags(db):
    store_sweep(db, "s", runs_of("t", "PF") + runs_of("t", "F", model="big"))
    store_sweep(db, "other", runs_of("t", "P", model="x") + runs_of("t", "P", model="y"))
    pages = [f"/{page}?sweep=s" for page in ("progress", "report", "runs", "history")]
    with client_of(db) as client:
        for path in [*pages, "/compare?a=s&b=other", "/compare?a=s&b=s&a.model=big"]:
            assert not re.findall(r"--[a-z]+", client.get(path).text), path


def test_a_bad_address_is_explained(db):
    one, other, waiting = store_sweep(db, "nightly", runs_of("t", "P") + runs_of("u", "F."))
    said = {
        "/progress?sweep=nighty": "Did you mean 'nightly'?",
        "/history?sweep=other": "No sweep is named 'other'",
        "/runs?sweep=nightly&modle=x": "it is ignored. Did you mean 'model'",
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


@pytest.mark.sample(2)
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
