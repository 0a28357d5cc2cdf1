"""The probe, and servers that say 200 after dropping tools or text, llama.cpp's among them."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sweepbench.llm.prompt_check import PromptCheck
from sweepbench.protocols.messages import Message, OtherPart, TextPart
from sweepbench.protocols.request import Request
from tests.support.provider import well_behaved
from tests.support.replies import error, raw, text

RECORDINGS = Path(__file__).parent / "recordings" / "llama-cpp"
LONG = {"instructions": "Check the stock of every item before you answer. " * 500}
PASSED = [("passed", None)]


def counting(count):
    """A well-behaved model behind a server that reports `count(request)` input tokens."""
    return lambda request: replace(well_behaved(request), usage={"prompt_tokens": count(request)})


def test_each_model_is_probed_once_and_first_and_the_cost_is_kept(sweep):
    priced = {"price": {"input": 2, "output": 10}}
    assert sweep.run(2, model=priced, judged=True) == PASSED * 2
    assert sweep.run(3, model=priced, judged=True) == PASSED * 3
    assert sweep.requests("probe") == sweep.provider.requests[:2]
    [request] = sweep.provider.seen(role="probe", model="mock")
    [probe] = [call for call in sweep.calls("probe") if call.model == "mock"]
    assert (probe.input_tokens, probe.job_id) == (request.prompt_tokens, None)
    assert probe.input_tokens < 400
    assert probe.cost_usd * 10**6 == probe.input_tokens * 2 + probe.output_tokens * 10


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (error(400, '"auto" tool choice requires --enable-auto-tool-choice'), "--enable-auto"),
        (
            error(
                400, "Function tools with reasoning_effort are not supported. Use /v1/responses."
            ),
            "`api: responses`",
        ),
        (error(500, "Broken."), "Broken. (after 6 tries)"),
    ],
)
def test_a_failed_probe_pauses_the_model_before_any_job(sweep, fault, why):
    sweep.provider.script = lambda request: fault if request.functions else text()
    assert sweep.run() == [("pending", None)]
    assert why in sweep.pauses()["mock"]
    assert not sweep.requests()


def test_a_probe_that_is_answered_badly_has_still_been_answered(sweep):
    sweep.script(error(400, code="tool_use_failed"), role="probe")
    assert sweep.run() == PASSED


def test_the_probe_finds_dropped_tools_where_a_long_prompt_would_hide_them(sweep):
    template_tokens = 80
    sweep.provider.script = counting(lambda request: len(request.text) // 4 + template_tokens)
    assert sweep.run(domain=LONG) == [("pending", None)]
    assert "dropped the tools" in sweep.pauses()["mock"]

    assert sweep.run(domain=LONG, model={"check_prompt_tokens": False}) == PASSED


@pytest.mark.parametrize(("context", "requests"), [(2048, 1), (6000, 2)])
def test_a_cut_prompt_is_an_error_and_not_the_models_result(sweep, context, requests):
    sweep.provider.script = counting(lambda request: min(request.prompt_tokens, context))
    assert sweep.run(domain=LONG) == [("error", "prompt_cut")]
    assert len(sweep.calls()) == len(sweep.requests()) == requests


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "instructions",
    ["a b c " * 900, "1,2,3," * 900, "=" * 5000, " " * 5000 + "x", "在库存中查找。" * 500],
    ids=["letters", "numbers", "rule", "spaces", "Chinese"],
)
def test_a_server_that_estimates_from_length_is_honest(sweep, instructions):
    assert sweep.run(domain={"instructions": instructions}) == PASSED


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_missing_usage_is_null_and_no_fault(sweep, usage):
    sweep.provider.script = lambda request: replace(well_behaved(request), usage=usage)
    assert sweep.run(domain=LONG, model={"price": {"input": 1, "output": 1}}) == PASSED
    [run] = sweep.rows("runs")
    assert (run.input_tokens, run.output_tokens, run.cost_usd) == (None, None, None)


def recording(name):
    record = json.loads((RECORDINGS / f"{name}.json").read_text(encoding="utf-8"))
    return record, raw(record["raw_body"].encode(), record["status"])


def replay(sweep, name):
    """Runs a one-turn task with the recorded request's text and tools, against its response."""
    record, reply = recording(name)
    *system, user = (message["content"] for message in record["request"]["messages"])
    tools = [tool["function"] for tool in record["request"].get("tools", ())]
    sweep.script(reply)
    [outcome] = sweep.run(
        model={"provider": "llamacpp"},
        domain={"instructions": "".join(system) or "Be brief.", "tools": tools},
        task={"prompt": user, "expected_tool_calls": [], "single_turn": True},
    )
    return outcome, record["body"]


def test_llama_cpp_dropping_the_tools_is_caught(sweep):
    assert replay(sweep, "stock_template_auto")[0] == ("error", "prompt_cut")
    assert "--jinja" in sweep.rows("runs")[0].detail


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("name", "expected", "tool"),
    [
        ("tools_auto_0", ("passed", None), None),
        ("tools_auto_1", ("failed", "extra_call"), "schedule_cal"),
        ("tools_auto_2", ("failed", "extra_call"), "send_email"),
        ("tools_auto_3", ("failed", "truncation"), "schedule_cal"),
        ("tools_auto_4", ("failed", "extra_call"), "schedule_cal"),
        ("judge_0", ("passed", None), None),
        ("unknown_model", ("failed", "truncation"), None),
    ],
)
def test_llama_cpps_honest_replies_are_scored(sweep, name, expected, tool):
    outcome, body = replay(sweep, name)
    assert outcome == expected
    assert next((c.tool for c in sweep.rows("tool_calls", "call_number")), None) == tool
    [call], usage = sweep.calls(), body["usage"]
    assert (call.input_tokens, call.cached_tokens, call.output_tokens) == (
        usage["prompt_tokens"],
        usage["prompt_tokens_details"]["cached_tokens"],
        usage["completion_tokens"],
    )
    assert (call.served_model, call.cost_usd) == (body["model"], 0)


def test_llama_cpps_overflow_is_unsupported(sweep):
    assert replay(sweep, "overflow")[0] == ("unsupported", "context")


def test_llama_cpp_is_waited_for_while_it_loads(sweep):
    _, loading = recording("loading_chat")
    sweep.script(loading, loading, None, role="probe")
    assert sweep.run() == PASSED
    assert sweep.calls("probe")[0].tries == 3


def test_an_agent_may_drop_an_image_from_its_history():
    shown = Message("user", (TextPart("Look."), OtherPart({"type": "image_url", "image_url": "a"})))
    later = [Message("assistant", "A cat."), Message("user", "Sure?")]
    for first, is_cut in ((shown, True), (Message("user", "Look."), False)):
        check = PromptCheck()
        check.fault_in(Request([shown]), 3000)
        assert bool(check.fault_in(Request([first, *later]), 30)) == is_cut
