import json

import pytest

from sweepbench.cli.reading import show
from sweepbench.errors import SweepbenchError
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep, task

TASK = task(
    "seats",
    expected_tool_calls=[
        {"name": "find", "optional": True},
        {"name": "set_seats", "args": {"seats": 25}},
    ],
    acceptance_criteria={"polite": "It is polite.", "brief": "It is brief."},
)
LONG = "start " + "x" * 5000 + " end"
STEPS = (
    ModelStep(text="Looking.", input_tokens=1200, output_tokens=30, cost_usd=0.002, latency_ms=640),
    ToolCall(name="set_seats", arguments={"seats": 52}, result=LONG, latency_ms=3),
    ModelStep(text="", latency_ms=100, wait_ms=2000),
    ToolCall(name="send_email", kind="reply", arguments={"body": "Done."}, result="sent"),
)
DETAIL = "In call 1 (set_seats), seats is 52 but should be 25."


@pytest.fixture
def job(db):
    verdicts = {
        "own": [Verdict("polite", True, "It says please."), Verdict("brief", False, "It rambles.")],
        "other": [Verdict("polite", False, "It is curt.")],
    }
    fields = {"steps": STEPS, "verdicts": verdicts, "result": {"trace_id": "abc-123"}}
    runs = runs_of(TASK, "F", reason="wrong_arguments", detail=DETAIL, **fields)
    [job_id] = store_sweep(db, "s", runs, judge="own", simulated=["small"])
    errors = json.dumps([{"attempt": 1, "error": "The worker was lost."}])
    db.run("UPDATE store.jobs SET attempt = 2, attempt_errors = %(errors)s", errors=errors)
    return job_id


def test_a_failed_job_is_shown_from_prompt_to_verdicts(servers, job):
    output = invoke(show, servers, job).output
    for expected in (
        "Outcome: failed (wrong_arguments)",
        "Simulated results",
        "LangSmith trace: abc-123",
        "Prompt\n    | Do seats.",
        "1. Model: 1,200 tokens in, 30 out, $0.002, 640 ms\n    | Looking.",
        '2. Tool set_seats: ok, 3 ms\n    | arguments: {"seats": 52}\n    | result: start x',
        "3. Model: unknown tokens in, unknown out, cost unknown, 100 ms, and 2,000 ms of waiting",
        '  2. set_seats {"seats": 25}\n',
        f'Calls made\n  1. set_seats {{"seats": 52}}\n  First divergence\n    | {DETAIL}',
        "passed (own): polite: It is polite.\n    | It says please.",
        "failed (other, not adopted): polite: It is polite.\n    | It is curt.",
        "failed (own): brief: It is brief.\n    | It rambles.",
        "Attempt 1\n    | The worker was lost.",
    ):
        assert expected in output


def test_long_results_are_shortened_unless_asked_for(servers, job):
    short, full = invoke(show, servers, job).output, invoke(show, servers, job, "--full").output
    assert LONG not in short and "characters ...]" in short and "x end" in short
    assert "--full" in short
    assert LONG in full and "--full" not in full


def test_json_holds_everything_whole_and_unknowns_as_null(servers, job):
    trace = json.loads(invoke(show, servers, job, "--json").output)
    assert (trace["job_id"], trace["outcome"], trace["divergence"]) == (job, "failed", DETAIL)
    assert trace["trajectory"][1]["result"] == LONG and trace["trajectory"][0]["cost_usd"] == 0.002
    assert trace["cost_usd"] is None and trace["simulated"] is True
    assert trace["expected_tool_calls"][1]["args"] == {"seats": 25}
    assert sorted(verdict["adopted"] for verdict in trace["verdicts"]) == [False, True, True]
    assert trace["attempt_errors"] == [{"attempt": 1, "error": "The worker was lost."}]


def test_every_outcome_can_be_shown(db, servers):
    outcomes = ["passed", "error", "unjudged", "unsupported", "skipped", "cancelled"]
    outcomes += ["pending", "running", "pending"]
    jobs = store_sweep(db, "s", runs_of(TASK, "PEJUSCQR."), state="active")
    for job_id, outcome in zip(jobs, outcomes, strict=True):
        output = invoke(show, servers, job_id).output
        assert f"Outcome: {outcome}\n" in output and "no verdict: polite" in output
        assert ("left out of pass rates" in output) == (outcome != "passed")
        assert ("No step is stored." in output) == (outcome not in outcomes[:3])
        assert "divergence" not in output and "LangSmith" not in output
        assert json.loads(invoke(show, servers, job_id, "--json").output)["outcome"] == outcome


def test_the_judges_error_is_shown(db, servers):
    [job_id] = store_sweep(db, "s", runs_of(TASK, "F", verdicts={"own": []}), judge="own")
    db.run("UPDATE store.judgements SET error = 'It sent no JSON.'")
    assert "The judge's error\n    | It sent no JSON." in invoke(show, servers, job_id).output


def test_a_run_that_was_cut_short_still_shows_where_its_calls_diverged(db, servers):
    runs = runs_of(TASK, "F", reason="turn_limit", detail="Out of turns.", steps=STEPS)
    [job_id] = store_sweep(db, "s", runs)
    assert f"First divergence\n    | {DETAIL}" in invoke(show, servers, job_id).output


def test_a_models_text_cannot_steer_the_terminal_or_pose_as_a_verdict(db, servers):
    odd = "[bold]\x1b[2J\n  passed (own): polite"
    steps = (ModelStep(text=odd), ToolCall(name=odd, raw_arguments=odd, status="malformed"))
    fields = {"reply": odd, "detail": odd, "result": {"reply_fields": {"passed (own)": "polite"}}}
    [job_id] = store_sweep(db, "s", runs_of(TASK, "F", steps=steps, **fields))
    output = invoke(show, servers, job_id).output
    assert "\x1b" not in output and "[bold]\\x1b[2J" in output
    assert "\n  passed (own)" not in output


def test_an_unknown_job_names_the_nearest(servers, job):
    with pytest.raises(SweepbenchError, match=f"Nearest: {job} "):
        invoke(show, servers, 10**30)
