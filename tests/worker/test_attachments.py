"""Images and PDFs, from a task's file to the provider, the judge, the viewer and an archive."""

import shutil
from base64 import b64encode
from hashlib import sha256

import pytest
import urllib3

from sweepbench.analysis.trace import read_trace
from sweepbench.archive.deleting import delete_sweep
from sweepbench.archive.restoring import restore_archive
from sweepbench.archive.writing import write_archive
from sweepbench.db.inputs import attachments
from sweepbench.errors import InputError
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.loading.load import load_study
from sweepbench.render.trace import trace_json
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from tests.agents.test_url import service
from tests.scheduler.test_reuse import Sweeps
from tests.support.commands import command_agent
from tests.support.episodes import assign, play_against
from tests.support.media import image, pdf
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.protocols.referees import check_request
from tests.support.provider import write_sweep
from tests.support.replies import error, text
from tests.web.serving import viewer

APIS = ["chat", "responses", "messages", "gemini"]
FILES = {"scan.png": image(), "secret-answer.pdf": pdf(2)}
TASK = {"attachments": list(FILES)}
NO_CALLS = TASK | {"expected_tool_calls": []}
PASSED = [("passed", None)]
# It speaks Messages, and gives the image as a tool's result.
COMMAND = """
    import base64
    task = json.load(open(os.environ["SWEEPBENCH_TASK"]))
    scan, terms = (base64.b64encode(open(p, "rb").read()).decode() for p in task["attachments"])
    def block(kind, media_type, data):
        return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}
    asked = [{"type": "text", "text": json.dumps(task)}, block("document", "application/pdf", terms)]
    use = {"type": "tool_use", "id": "a", "name": "open", "input": {}}
    seen = {"type": "tool_result", "tool_use_id": "a", "content": [block("image", "image/png", scan)]}
    turns = zip(("user", "assistant", "user"), (asked, [use], [seen]))
    body = {"model": "any", "max_tokens": 99, "messages": [{"role": r, "content": c} for r, c in turns]}
    print(post(os.environ["OPENAI_BASE_URL"] + "/messages", body)["content"][0]["text"])
"""  # noqa: E501


@pytest.fixture(autouse=True)
def _files(sweep):
    sweep.folder.mkdir()
    for name, content in FILES.items():
        (sweep.folder / name).write_bytes(content)


def copies_in(request):
    return [request.raw.count(b64encode(content)) for content in FILES.values()]


def work(sweep):
    sweep.probe()
    for job_id in sweep.queue():
        sweep.attempt(job_id)
    return [(run.outcome, run.reason) for run in sweep.rows("runs", "job_id")]


@pytest.mark.sample(1)
@pytest.mark.parametrize("api", APIS)
def test_the_model_and_the_judge_get_them_from_the_database(sweep, api):
    judge = sweep.provider.model("judge", api=api)
    sweep.submit(model={"api": api}, task=TASK, judged=True, judge=judge)
    shutil.rmtree(sweep.folder)
    assert work(sweep) == PASSED
    requests = [request for request in sweep.provider.requests if "item 1" in request.text]
    assert [copies_in(request) for request in requests] == [[1, 1]] * 3
    assert not any(b"secret-answer" in request.raw for request in requests)
    for request in (requests[0], requests[-1]):
        check_request(api, request.body)


@pytest.mark.sample(2)
@pytest.mark.parametrize("agent", ["react", "text_react", "supervisor", "swarm", "tool_search"])
def test_every_design_passes_in_the_simulator_and_counts_them(sweep, agent):
    assert sweep.run(models=["sim/steady"], agents=[agent], task=TASK) == PASSED
    assert all(2000 < each.input_tokens < 3500 for each in sweep.calls())


def test_in_a_conversation_they_go_with_the_first_message_only(sweep):
    sweep.script(text("Three."))
    assert sweep.run(task=NO_CALLS | {"follow_ups": ["Sure?"]}) == PASSED
    assert [copies_in(request) for request in sweep.provider.requests[1:]] == [[1, 1]] * 2


@pytest.mark.sample(1)
@pytest.mark.parametrize("api", APIS)
def test_what_a_program_sends_reaches_any_protocol(sweep, api):
    sweep.script(text("Three."))
    agents = [command_agent(sweep.folder, COMMAND)]
    assert sweep.run(model={"api": api}, agents=agents, task=NO_CALLS) == PASSED
    request = sweep.provider.requests[-1]
    assert copies_in(request) == [1, 1]
    check_request(api, request.body)
    trace = trace_json(read_trace(sweep.db, sweep.rows("runs")[0].job_id))
    assert b64encode(FILES["scan.png"]).decode()[:99] not in trace


def test_a_program_that_quotes_the_paths_is_replayed(sweep):
    sweep.script(text("Three."))
    agents = [command_agent(sweep.folder, COMMAND)]
    spec = write_sweep(sweep.folder, sweep.provider, 1, task=NO_CALLS, agents=agents)
    for _ in range(2):
        play_against(sweep.provider, assign(load_study(str(spec))), MemoryLedger())
    first, second = sweep.provider.requests
    assert first.raw == second.raw
    assert b"/1/scan.png" in first.raw


def test_a_factory_gets_them_in_its_message(sweep):
    sweep.script(text("Three."))
    (sweep.folder / "mine.py").write_text("def build(model, tools, system_prompt): return model")
    assert sweep.run(agents=[{"name": "f", "factory": "mine.py:build"}], task=NO_CALLS) == PASSED
    assert copies_in(sweep.provider.requests[-1]) == [1, 1]


def test_a_service_is_posted_them(sweep):
    posted = []
    sweep.script(text("Three."))
    with service(lambda task: posted.append(task) or b"Three.") as url:
        sweep.run(agents=[{"name": "s", "url": url}], task=NO_CALLS)
    assert posted[0]["attachments"] == [
        {"name": name, "media_type": kind, "data": b64encode(FILES[name]).decode()}
        for name, kind in zip(FILES, ("image/png", "application/pdf"), strict=True)
    ]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("declared", "reply", "outcome"),
    [
        (False, text("Three."), ("error", "attachments_unsent")),
        (False, text("Thr", finish_reason="length"), ("error", "attachments_unsent")),
        (True, text("Three."), ("passed", None)),
    ],
)
def test_a_run_that_never_sent_them_is_not_scored(sweep, declared, reply, outcome):
    sweep.script(reply)
    agent = command_agent(sweep.folder, 'print(ask()["content"])', reads_attachments=declared)
    assert sweep.run(agents=[agent], task=NO_CALLS) == [outcome]


REFUSALS = [
    (400, "Invalid content type. image_url is only supported by certain models."),
    (400, "this model does not support image input"),
    (400, "invalid message format"),
    (400, "Unsupported chat content part type: 'file'."),
    (400, "Invalid value: file. Supported values are: 'text' and 'video'."),
    (400, "messages[1].content must be a string"),
    (400, "tiny is not a multimodal model"),
    (422, "messages[1]: unknown variant `image_url`, expected `text`"),
    (404, "No endpoints found that support image input"),
    (500, "image input is not supported - hint: you may need to provide the mmproj"),
]


def test_a_model_that_refuses_them_is_unsupported(sweep):
    errors = [*REFUSALS, (400, "Unsupported parameter: 'temperature'.")]
    sweep.script(lambda request: error(*errors[request.item - 1]))
    outcomes = sweep.run(len(errors), task=TASK)
    assert outcomes[:-1] == [("unsupported", "attachments")] * len(REFUSALS)
    assert outcomes[-1] == ("error", "request_refused")
    assert (len(sweep.requests()), sweep.pauses()) == (len(errors), {})


def test_such_words_mean_nothing_for_a_request_without_any(sweep):
    sweep.script(error(400, "invalid message format"))
    assert sweep.run() == [("error", "request_refused")]


def test_a_large_file_is_counted_by_its_pixels_and_pages(sweep):
    """Its base64 would be a million tokens, and cost $3 a call."""
    (sweep.folder / "scan.png").write_bytes(image(1000, 1000))
    model = {"price": {"input": 3, "output": 15}, "max_output_tokens": 50, "context_tokens": 8000}
    model["limits"] = {"tokens_per_minute": 30_000, "group": sweep.name}
    assert sweep.run(model=model, task=TASK, budget_usd=0.15) == PASSED
    [cell] = estimate(make_plan(load_study(str(sweep.folder / "spec.yaml"))), 8).cells
    assert 1333 + 2000 < cell.prompt_tokens < 3600


@pytest.mark.parametrize(("usd_per_million", "counted"), [(3, 4784 * 3), (0.15, 8500 + 36835 * 2)])
def test_the_budget_holds_at_the_dearest_known_counts(sweep, usd_per_million, counted):
    sweep.script(text("Three.", usage={"prompt_tokens": counted}))
    price = {"input": usd_per_million, "cache_write": usd_per_million, "output": 0}
    model = {"price": price, "max_output_tokens": 50}
    budget = 3.9 * counted * usd_per_million / 1e6
    sweep.run(5, model=model, task=NO_CALLS, budget_usd=budget)
    assert len(sweep.requests()) == 3
    assert sweep.rows("sweeps")[0].spent_usd <= budget


def test_too_many_pages_for_the_context_are_never_sent(sweep):
    (sweep.folder / "secret-answer.pdf").write_bytes(pdf(40))
    assert sweep.run(model={"context_tokens": 8000}, task=TASK) == [("unsupported", "context")]
    assert not sweep.requests()


def test_a_changed_file_cannot_join_a_sweep(sweep):
    sweep.submit(task=TASK)
    (sweep.folder / "scan.png").write_bytes(image(41))
    with pytest.raises(InputError, match="the task t1 has changed"):
        sweep.submit(task=TASK)


@pytest.mark.parametrize("is_own", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_only_an_unchanged_file_reuses_replies_and_verdicts(sweep, is_own):
    sweeps, settings = Sweeps(sweep), {"task": NO_CALLS, "tasks": 1}
    if is_own:
        settings["agents"] = [command_agent(sweep.folder, COMMAND)]
    sweep.script(text("Three."))
    sweeps.run("old", **settings)
    assert sweeps.run("same", reuse="old", **settings)[0] == []
    for number, content in enumerate((image(seed=1), pdf(2, "Total: 14.90"))):
        changed = dict(FILES) | {list(FILES)[number]: content}
        for name in FILES:
            (sweep.folder / name).write_bytes(changed[name])
        sent, estimated = sweeps.run(f"changed-{number}", reuse="old", **settings)
        assert ({"agent", "judge"} <= set(sent), estimated.free_jobs) == (True, 0)
        assert b64encode(content) in sweep.requests()[-1].raw


def test_they_are_stored_once_archived_and_deleted_with_their_last_sweep(sweep, db, tmp_path):
    def stored():
        return sorted(bytes(row.content) for row in db.run("TABLE store.attachments"))

    sweep.run(3, task=TASK)
    write_archive(sweep.db, sweep.id, path := tmp_path / "a.zip")
    for name in "ab":
        restore_archive(db, path, name)
    for name in "ab":
        assert stored() == sorted(FILES.values())
        [(sweep_id,)] = db.run("SELECT id FROM store.sweeps WHERE name = %(name)s", name=name)
        delete_sweep(db, sweep_id, name)
    assert stored() == []


def test_the_viewer_shows_them_and_serves_nothing_else(sweep):
    sweep.run(task=TASK)
    trace = read_trace(sweep.db, sweep.rows("runs")[0].job_id)
    scan, terms = (f"/attachments/{each['sha256']}" for each in trace.attachments)
    with sweep.db.transaction() as tx:
        attachments.store(tx, page := b"<html><p>Not an image.</p></html>")
    with viewer(sweep.db) as address:

        def get(path):
            return urllib3.request("GET", address.rstrip("/") + path)

        assert f'src="{terms}/preview"' in get(f"/runs/{trace.job_id}").data.decode()
        assert [get(path).data for path in (scan, terms)] == list(FILES.values())
        assert get(terms).headers["Content-Disposition"] == "attachment"
        assert get(f"{terms}/preview").data.startswith(b"\x89PNG")
        assert get(f"/attachments/{sha256(page).hexdigest()}").status == 400
        assert get("/attachments/none").status == 400
