"""What the model itself gets wrong is scored, and is never tried again until it passes."""

import re

import orjson
import pytest

from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.provider import write_sweep
from tests.support.replies import call, calls, error, text

both_apis = pytest.mark.parametrize("api", ["chat", "responses"])
OUTPUT_LIMIT = "Could not finish the message because max_tokens or model output limit was reached."
LOOK_UP = ("look_up", {"item": 1})


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def calls_and_results(request):
    """The earlier calls in a request, and the ids that it answers."""
    if "messages" in request.body:
        made = [c for message in request.messages for c in message.get("tool_calls", ())]
        answered = [m["tool_call_id"] for m in request.messages if m["role"] == "tool"]
        return {c["id"]: c["function"] for c in made}, answered
    made = {m["call_id"]: m for m in request.messages if m.get("type") == "function_call"}
    return made, [m["call_id"] for m in request.messages if "output" in m]


def assert_acceptable(request):
    """What a strict provider demands of the turns that come back to it."""
    made, answered = calls_and_results(request)
    assert made
    assert list(made) == answered
    for function in made.values():
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", function["name"])
        assert isinstance(orjson.loads(function["arguments"]), dict)


@pytest.mark.sample(2)
@both_apis
@cases(
    {
        "broken": (call("look_up", '{"item": '), "malformed_call"),
        "not an object": (call("look_up", "[1]"), "malformed_call"),
        "NaN": (call("look_up", '{"item": NaN}'), "malformed_call"),
        "too deep": (call("look_up", '{"a":' * 5000 + "1" + "}" * 5000), "malformed_call"),
        "NUL": (call("look_up", '{"item": "\x00"}'), "wrong_arguments"),
        "surrogate": (call("look_up", '{"item": "\ud800", "\\udfff": 1}'), "wrong_arguments"),
        "huge number": (call("look_up", '{"item": 1' + "0" * 30 + "}"), "wrong_arguments"),
        "mixed": (calls(("look_up", "{"), LOOK_UP), "malformed_call"),
        "unknown tool": (call("look up<|end|>"), "malformed_call"),
    }
)
def test_a_bad_call_fails_the_run_and_does_not_spoil_the_next_request(sweep, api, case):
    reply, expected_reason = case
    sweep.script(reply, text("There are 3."))
    [(outcome, reason)] = sweep.run(model={"api": api})
    assert (outcome, reason) == ("failed", expected_reason)
    _, second = sweep.requests()
    assert_acceptable(second)
    assert len(sweep.rows("tool_calls")) == len(reply.calls)


@pytest.mark.sample(4)
@both_apis
@cases(
    {
        "empty length": (text("", finish_reason="length"), "truncation"),
        "cut call": (call("look_up", "{", finish_reason="length"), "truncation"),
        "refusal": (text(None, refusal="I cannot help."), "refusal"),
        "filtered output": (text(None, finish_reason="content_filter"), "refusal"),
        "filtered prompt": (error(400, code="content_filter"), "refusal"),
        "bio_policy": (error(400, code="bio_policy"), "refusal"),
        "output_parse_failed": (error(400, code="output_parse_failed"), "malformed_call"),
        "llama.cpp's parser": (
            error(500, "Failed to parse input at pos 9: the prompt is too long"),
            "malformed_call",
        ),
        "output limit": (error(400, OUTPUT_LIMIT), "truncation"),
        "tool_use_failed": (
            error(400, code="tool_use_failed", failed_generation="<function=insufficient_quota"),
            "malformed_call",
        ),
    }
)
def test_the_run_ends_with_the_models_failure(sweep, api, case):
    reply, reason = case
    sweep.script(reply, None)
    assert sweep.run(model={"api": api}) == [("failed", reason)]
    assert len(sweep.requests()) == 1


def test_an_endless_loop_ends_at_the_turn_limit(sweep):
    sweep.script(calls(LOOK_UP))
    assert sweep.run(max_turns=4) == [("failed", "turn_limit")]
    assert len(sweep.requests()) == 4


def test_a_call_that_ends_in_stop_is_still_a_call(sweep):
    sweep.script(calls(LOOK_UP, finish_reason="stop"), text("There are 3."))
    assert sweep.run() == [("passed", None)]


def test_calls_without_ids_of_their_own_are_each_answered(sweep):
    sweep.script(calls(LOOK_UP, LOOK_UP, first_call_fields={"id": "call_0_1"}), text("3"))
    assert sweep.run() == [("failed", "extra_call")]
    assert_acceptable(sweep.requests()[1])


def test_text_that_postgres_cannot_hold_is_still_scored(sweep):
    sweep.script(None, text("There \x00are \ud800 3."))
    assert sweep.run(judged=True) == [("passed", None)]
    assert sweep.rows("runs")[0].sanitized


@pytest.mark.sample(2)
@cases(
    {
        "unreadable": (error(500, "Failed to parse input at pos 9: <"), "malformed_call", 0),
        "output limit": (error(400, OUTPUT_LIMIT), "truncation", None),
        "filtered": (error(400, code="content_filter"), "refusal", 0),
    }
)
def test_a_failure_that_came_as_an_error_gets_no_second_sample_when_reused(sweep, case):
    reply, reason, usd = case
    sweep.script(reply, None)
    model = {"price": {"input": 1, "output": 1}}
    assert sweep.run(model=model) == [("failed", reason)]

    spec = write_sweep(sweep.folder, sweep.provider, 1, models=[sweep.provider.model(**model)])
    again = Overrides(name=f"{sweep.name}-again", reuse=sweep.name)
    sweep.id = submit(sweep.db, make_plan(load_study(str(spec), again))).sweep_id
    sweep.name = again.name
    sweep.probe()
    for job_id in sweep.queue():
        sweep.attempt(job_id)
    assert [(r.reason, r.cost_usd, r.reused_from) for r in sweep.rows("runs")] == [
        (reason, usd, again.reuse)
    ]
    assert len(sweep.requests()) == 1
