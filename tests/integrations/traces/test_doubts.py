"""Recordings that could give a task that passes a wrong run, fails a right one, or leaks."""

import json

import pytest

from tests.support.replies import call, calls, text
from tests.support.traces import (
    SYSTEM,
    as_langfuse,
    as_log,
    as_responses_log,
    look_up,
    says,
    turn,
    user,
)

GOOD, BAD, UNCLEAR = "task", "bad_feedback", "unclear_feedback"


@pytest.mark.parametrize(
    ("name", "values", "outcomes"),
    [
        ("rating", [1], [UNCLEAR]),
        ("rating", [4], [UNCLEAR]),
        ("rating", [1, 2], [BAD, BAD]),
        ("rating", [1, 3, 4, 5], [BAD, UNCLEAR, GOOD, GOOD]),
        ("rating", [4, 10], [BAD, GOOD]),
        ("user-feedback", [0, 1], [BAD, GOOD]),
        ("score", [0.9], [GOOD]),
        ("score", [90], [GOOD]),
        ("thumbs_up", [1], [GOOD]),
        ("stars", [4], [GOOD]),
        ("helpful", [True, "no"], [GOOD, BAD]),
        ("notHelpful", [True], [BAD]),
        ("no_hallucination", [True], [GOOD]),
        ("error_count", [0, 5], [GOOD, BAD]),
        ("escalated", [True], [UNCLEAR]),
        ("risk_score", [0.9], [UNCLEAR]),
        ("feedback", ["Thumbs_Up", "Useless, it ignored me."], [GOOD, UNCLEAR]),
        ("topic", ["billing"], [GOOD]),
    ],
)
def test_only_feedback_that_is_surely_good_gives_a_task(imported, name, values, outcomes):
    scored = [
        as_langfuse(look_up(n), scores=[{"name": name, "value": v}]) for n, v in enumerate(values)
    ]
    found = imported([record for [record] in scored])
    assert sorted(found.summary.outcomes.elements()) == sorted(outcomes)
    assert [row["prompt"] for row in found.rows] == [
        look_up(n)[0]["content"] for n, outcome in enumerate(outcomes) if outcome == GOOD
    ]


def test_a_secret_is_struck_far_from_where_it_was_recognised(imported):
    def bare(words):
        return as_log([*user(words), *says("Noted.")])

    between = [record for number in range(110) for record in bare(f"Hello {number}.")]
    named = as_log(look_up(result='{"password": "Tr0ub4dor33"}'))
    found = imported([*bare("It isTr0ub4dor33!"), *between, *named, *between, *bare("Tr0ub4dor33")])
    assert "Tr0ub4dor33" not in (found.out / "tasks.jsonl").read_text()
    assert (found.rows[0]["prompt"], found.summary.secrets) == ("It is[redacted]!", 1)


def test_what_a_program_adds_to_the_system_prompt_does_not_give_the_answer_away(imported):
    messages, told = look_up(), {"role": "system", "content": "Tell her that it came to $40."}
    rewritten = [as_log(messages)[0], as_log(messages, f"{SYSTEM} {told['content']}")[1]]
    chat = [{"role": "system", "content": SYSTEM}, *messages[:-1], told, messages[-1]]
    for records in (rewritten, [{"messages": chat}]):
        [domain] = (imported(records).out / "domains").glob("*/domain.yaml")
        assert (SYSTEM in domain.read_text(), "$40" in domain.read_text()) == (True, False)


def test_an_argument_from_a_later_system_prompt_is_not_expected(imported):
    messages = [*user("Hello."), *says("Yes?"), *user("My last invoice?"), *look_up(731)[1:]]
    found = imported([as_log(messages)[0], *as_log(messages, "Her last invoice is 731.")[1:]])
    assert found.summary.outcomes.keys() == {"incomplete"}


def test_an_argument_that_the_recording_left_out_may_not_change_the_call(imported):
    optional = {
        "amount": {},
        "account_id": {},
        "force": {"default": False},
        "limit": {},
        "note": {},
    }
    pay = {"name": "pay", "parameters": {"properties": {"number": {}} | optional}}
    made = turn(("pay", {"number": 7, "account_id": None}, "OK"))
    found = imported(as_log([*user("Pay 7."), *made, *says("Done.")], tools=[pay]))

    def reason(**more):
        return found.reason(call("pay", {"number": 7} | more), text("Done."))

    assert reason() is reason(force=False, amount=None, limit=5, note="Soon.") is None
    wrong = {reason(amount=9999), reason(account_id="a2"), reason(force=True)}
    assert wrong == {"wrong_arguments"}
    found.assert_sound()


def test_a_default_that_a_result_happens_to_hold_is_not_waited_for(imported):
    listed = {"name": "orders", "parameters": {"properties": {"days": {"default": 30}}}}
    made = [*turn(("me", {}, '{"age": 30}')), *turn(("orders", {"days": 30}, "None"))]
    found = imported(as_log([*user("Go."), *made, *says("Done.")], tools=[listed, {"name": "me"}]))
    assert found.reason(calls(("orders", {}), ("me", {})), text("Done.")) is None


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({"success": False}, "error"),
        ({"status": "error", "error_message": "Down."}, "error"),
        ({"code": 500, "error": "Down."}, "error"),
        ({"amount": 40, "error": None}, "task"),
        ({"jobs": [{"status": "error"}]}, "task"),
    ],
)
def test_a_result_may_say_that_it_failed_in_any_field(imported, result, outcome):
    assert imported(as_log(look_up(result=json.dumps(result)))).summary.outcomes.keys() == {outcome}


def test_a_stream_may_open_with_a_comment_or_be_kept_as_lines(imported):
    first, last = as_log(look_up())
    choice = {"delta": {"content": "It came to $40."}, "finish_reason": "stop"}
    lines = [": PROCESSING", "", f"data: {json.dumps({'choices': [choice]})}", "data: [DONE]"]
    for stream in (lines, "\n".join(lines)):
        [row] = imported([first, last | {"response": stream}]).rows
        assert row["reference_reply"] == "It came to $40."
    broken = f"data: {json.dumps({'choices': [choice | {'finish_reason': None}]})}"
    assert not imported([first, last | {"response": broken}]).rows


def test_a_history_that_the_provider_keeps_gives_no_checks(imported):
    records = as_responses_log(look_up())
    for record in records:
        record["request"] |= {"conversation": "conv_1", "previous_response_id": None}
    found = imported(records)
    assert (found.rows, [row["prompt"] for row in found.review]) == ([], [look_up()[0]["content"]])
