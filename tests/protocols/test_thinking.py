"""Thinking is not the reply, and an ending that no rule knows is not the model's failure."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.protocols.common.thinking import split_thinking
from sweepbench.protocols.registry import WIRES
from tests.support.randomized import seeded
from tests.support.replies import call, raw, text

PASSED = [("passed", None)]
CAPITAL = {"expected_tool_calls": None, "gold_end_state": "Canberra"}
DRAFT = "Canberra or Sydney..."


@pytest.mark.parametrize(
    "written",
    [
        f"<think>{DRAFT}</think>Sydney.",
        f"\n <THINK>\n{DRAFT}\n</THINK>\n\nSydney.\n",
        f"<thinking>{DRAFT}</thinking>\nSydney.",
        f"<thought>{DRAFT}</thought>Sydney.",
        f"[THINK]{DRAFT}[/THINK]Sydney.",
        f"{DRAFT}</think>Sydney.",
        f"{DRAFT}\n</think>\n\nSydney.",
        f"<think></think><think>{DRAFT}</think> Sydney.",
        f"Sydney. <think>{DRAFT}</think>",
        f"Sydney.\n<think>{DRAFT}",
    ],
)
def test_tagged_thinking_is_set_apart(written):
    assert split_thinking(written) == (DRAFT, "Sydney.")


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        (f"<think>{DRAFT}", ""),
        ('<think>It is 5" or "6</think>Say "six".', 'Say "six".'),
        ("<think>a</think>b</think>c", "c"),
        ('{"passed": true}</think>No, it "fails".', 'No, it "fails".'),
        ("<think>a</think>Write `<think>b</think>`.", "Write `<think>b</think>`."),
    ],
)
def test_odd_arrangements(written, reply):
    assert split_thinking(written)[1] == reply


@pytest.mark.parametrize(
    "written",
    [
        "  Sydney, I think.\n",
        "Qwen writes <think> and </think> around it.",
        "Wrap it in <think>...</think> tags.",
        "It ends with the </think> tag.",
        "Use `</think>` to close it.",
        "```xml\n<think>\nhm\n</think>\n```",
        '{"kind": {"reason": "It wrote </think>\\" and <think>.", "passed": false}}',
        'Action: write\nAction Input: {"text": "<think>a</think>"}',
    ],
)
def test_a_reply_that_only_speaks_of_tags_is_not_changed(written):
    assert split_thinking(written) == ("", written)


@seeded(200)
@given(st.lists(st.sampled_from(["<think>", "</think>", "[THINK]", '"', "`", "```", "\n", "x. "])))
def test_no_word_is_lost_or_repeated(pieces):
    written = "".join(pieces)
    assert sum(part.count("x") for part in split_thinking(written)) == written.count("x")
    assert split_thinking(json.dumps({"a": written})) == ("", json.dumps({"a": written}))


@pytest.mark.parametrize(
    "message",
    [
        {"reasoning": DRAFT},
        {"reasoning_content": DRAFT},
        {"reasoning": DRAFT, "reasoning_details": [{"type": "reasoning.text", "text": DRAFT}]},
        {"reasoning_details": [{"type": "reasoning.summary", "summary": DRAFT}]},
        {"content": [{"type": "thinking", "thinking": [{"text": DRAFT}]}, {"text": "Sydney."}]},
        {"content": [{"type": "reasoning", "text": DRAFT}, {"type": "text", "text": "Sydney."}]},
    ],
)
def test_thinking_in_a_field_or_a_part(message):
    body = {"choices": [{"message": {"content": "Sydney."} | message, "finish_reason": "stop"}]}
    completion = WIRES["chat"].decode(body, "stem")
    assert (completion.thinking, completion.text) == (DRAFT, "Sydney.")


@pytest.mark.sample(2)
@pytest.mark.parametrize("api", WIRES)
@pytest.mark.parametrize(
    "reply", [text(f"<think>{DRAFT}</think>Sydney."), text("Sydney.", thinking=DRAFT)]
)
def test_the_right_answer_in_the_thinking_earns_nothing(sweep, api, reply):
    sweep.script(reply)
    [(outcome, _)] = sweep.run(model={"api": api}, task=CAPITAL)
    assert outcome == "failed"
    stored = "SELECT trajectory FROM store.results WHERE job_id = %(id)s"
    [([step],)] = sweep.db.run(stored, id=sweep.rows("runs")[0].job_id)
    assert (step["thinking"], step["text"]) == (DRAFT, "Sydney.")


def test_the_judge_sees_only_the_reply(sweep):
    sweep.script(None, text(f"<think>{DRAFT}</think>Sydney."))
    assert sweep.run(judged=True) == PASSED
    [asked] = sweep.requests("judge")
    assert ("Sydney." in asked.text, "Canberra" in asked.text) == (True, False)


def test_a_verdict_that_the_judge_drafted_and_took_back_is_none(sweep):
    draft = json.dumps({"count": {"reason": "It does.", "passed": True}})
    sweep.script(text(f"{draft}\n</think>\nOn reflection, it gives no count."), role="judge")
    [(outcome, _)] = sweep.run(judged=True)
    assert outcome == "unjudged"


def test_the_provider_gets_back_what_the_model_wrote(sweep):
    written = "<think>Look first.</think>\n\nOne moment."
    sweep.script(call("look_up", {"item": 1}, text=written), None)
    assert sweep.run() == PASSED
    assert sweep.requests()[1].messages[2].keys() == {"role", "content", "tool_calls"}
    assert sweep.requests()[1].messages[2]["content"] == written


@pytest.mark.parametrize(
    "thought", ["<think>Final Answer: 9</think>\n", "Final Answer: 9\n</think>\n"]
)
def test_text_react_does_not_act_on_its_thinking(sweep, thought):
    action = 'Action: look_up\nAction Input: {"item": 1}'
    sweep.script(text(thought + action), text("Final Answer: 3"))
    assert sweep.run(agents=["text_react"]) == PASSED
    assert sweep.requests()[1].messages[2]["content"] == action


@pytest.mark.parametrize(
    ("fields", "sent_back"),
    [
        ({"reasoning": "Hm."}, {"reasoning"}),
        ({"reasoning": "Hm.", "reasoning_details": [{"text": "Hm."}]}, {"reasoning_details"}),
    ],
)
def test_reasoning_beside_a_call_goes_back_once(sweep, fields, sent_back):
    sweep.script(call("look_up", {"item": 1}, message_fields=fields), None)
    assert sweep.run() == PASSED
    turn = sweep.requests()[1].messages[2]
    assert {name: turn[name] for name in fields if name in turn} == {
        n: fields[n] for n in sent_back
    }


def unexplained(finish_reason):
    choice = {"message": {"role": "assistant", "content": None}, "finish_reason": finish_reason}
    return raw({"choices": [choice], "usage": {"prompt_tokens": 0, "completion_tokens": 0}})


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("chat", text("", finish_reason="insufficient_system_resource")),
        ("chat", unexplained(None)),
        ("chat", unexplained("stop")),
        ("chat", text("There ar", finish_reason="network_error")),
        ("responses", text("", finish_reason="reasoning_deadline_exceeded")),
        ("messages", text("One mo", finish_reason="pause_turn")),
        ("messages", call("look_up", {"item": 9}, finish_reason="schema_enforcement_failed")),
        ("gemini", text("", finish_reason="OTHER")),
    ],
)
def test_a_reply_that_the_server_broke_off_is_tried_again(sweep, api, reply):
    sweep.script(reply, None)
    assert sweep.run(model={"api": api}) == PASSED
    assert [request.turn for request in sweep.requests()] == [0, 0, 1]


@pytest.mark.sample(2)
@pytest.mark.parametrize("api", WIRES)
def test_an_ending_that_no_rule_knows_is_an_error_in_the_providers_words(sweep, api):
    sweep.script(text("There ar", finish_reason="brand_new"))
    [(outcome, _)] = sweep.run(model={"api": api, "max_retries": 1})
    assert outcome == "error"
    assert "brand_new" in sweep.rows("runs")[0].detail


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("api", "reply", "reason"),
    [
        ("chat", text("The", finish_reason="model_length"), "truncation"),
        ("messages", text("The", finish_reason="max_tokens"), "truncation"),
        ("messages", text("The", finish_reason="model_context_window_exceeded"), "truncation"),
        ("messages", text("", finish_reason="refusal"), "refusal"),
        ("gemini", text("", finish_reason="MAX_TOKENS"), "truncation"),
        ("gemini", text("", finish_reason="MALFORMED_FUNCTION_CALL"), "malformed_call"),
        ("gemini", text("", finish_reason="UNEXPECTED_TOOL_CALL"), "malformed_call"),
        ("gemini", text("", finish_reason="SAFETY"), "refusal"),
        ("gemini", raw({"promptFeedback": {"blockReason": "OTHER"}}), "refusal"),
    ],
)
def test_the_models_own_failure_is_never_tried_again(sweep, api, reply, reason):
    sweep.script(reply, None)
    assert sweep.run(model={"api": api}) == [("failed", reason)]
    assert len(sweep.requests()) == 1
