"""Blame rests on what the provider said, and never on what it repeated."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.cli.reading import report
from sweepbench.cli.running import status
from sweepbench.db.reading.failures import read_unknown_errors
from sweepbench.llm.errors.classify import classify
from sweepbench.llm.errors.reading import read_error
from sweepbench.llm.errors.rules import RULES
from sweepbench.llm.faults import Blocked, Fault
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import wire_for
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from tests.support.in_process import invoke
from tests.support.provider import well_behaved
from tests.support.randomized import seeded
from tests.support.replies import error, raw

MODEL = ModelSpec(name="m", model="m", base_url="http://127.0.0.1:1")
PASSED, REFUSED = ("passed", None), ("error", "request_refused")
PAGE = b"<html><style>p {}</style><h1>Blocked</h1><p>The firewall didn&#39;t like it.</p></html>"
LOADED_PHRASES = [
    *("valid API key", "too many tools", "maximum context length", "insufficient_quota"),
    *("tool_use_failed", "content_filter", "Request too large", "try again in 900m"),
    *("Context size has been exceeded", "max_tokens was reached", "v1/responses"),
]
ECHOES = {
    "a field": lambda body, _: {"error": {"message": "Invalid.", "request": body}},
    "pydantic's": lambda body, _: {"detail": [{"msg": "Invalid.", "input": body}]},
    "no message": lambda body, _: {"received": body},
    "as JSON": lambda body, _: {"error": {"message": f"Invalid: {json.dumps(body)}"}},
    "as Python": lambda body, _: {"message": f"Invalid: {body!r}"},
    "as text": lambda _, prompt: f"Cannot serve {prompt} today",
}


def sent(prompt):
    request = Request([Message("user", prompt)])
    return EncodedRequest(request, wire_for(MODEL).encode(MODEL, request))


def reason(status, body, prompt="Hello."):
    fault = classify(MODEL, read_error(status, body), {}, sent(prompt))
    return "paused" if isinstance(fault, Blocked) else fault.reason


@seeded(150)
@given(
    st.sampled_from(["", "Say ", "é\n", '"', "你好", "a\\", "in"]),
    st.sampled_from(LOADED_PHRASES),
    st.sampled_from(["", ".", "\nnow", " 你好", "s, you say?"]),
    st.sampled_from(list(ECHOES.values())),
)
def test_an_echo_of_the_request_decides_nothing(before, phrase, after, echo):
    prompt = before + phrase + after
    assert reason(400, echo(json.loads(sent(prompt).body), prompt), prompt) == "request_refused"


@pytest.mark.parametrize("phrase", ["Is this a valid API key?", "I have too many tools."])
def test_a_job_whose_prompt_is_echoed_is_only_refused(sweep, phrase):
    sweep.script(lambda request: error(400, f"Invalid body: {request.raw.decode()}"))
    assert sweep.run(task={"prompt": phrase}) == [REFUSED]
    assert not sweep.pauses()


def test_the_providers_own_words_count_though_the_prompt_has_them_too():
    said = {"error": {"message": "This model's maximum context length is 8 tokens."}}
    assert reason(400, said, "Explain a maximum context length to me.") == "context"
    coded = {"error": {"code": "context_length_exceeded"}}
    assert reason(400, coded, "context_length_exceeded") == "context"


@pytest.mark.parametrize(
    ("status", "fields", "expected"),
    [
        (400, {"message": "max_tokens is too large: 9. At most 8."}, "request_refused"),
        (400, {"message": "Unsupported parameter: 'max_tokens'."}, "request_refused"),
        (400, {"code": "array_above_max_length", "param": "messages"}, "request_refused"),
        (403, {"code": "misalignment_policy_violation"}, "request_refused"),
        (403, {"type": "permission_error"}, "request_refused"),
        (404, {"message": "No endpoints found that support tool use."}, "request_refused"),
        (500, {"message": "The content_filter service is down."}, "provider_error"),
        (200, {"code": "never_heard_of"}, "provider_error"),
        (200, {"type": "overloaded_error"}, "provider_error"),
        (200, {"type": "rate_limit_error"}, "rate_limit"),
        (200, {"code": "MISSING_THOUGHT_SIGNATURE"}, "request_refused"),
        (200, {"code": "PUP_LIMITED_DISABLED"}, "paused"),
        (400, {"code": 400, "details": [{"reason": "API_KEY_INVALID"}]}, "paused"),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "paused"),
        (429, {"details": [{"violations": [{"quotaId": "TokensPerMinute"}]}]}, "rate_limit"),
        (413, {"type": "request_too_large"}, "token_limit"),
        (400, {"message": "Output blocked by content filtering policy"}, "refusal"),
        (429, {"message": "Output token limit reached for this minute."}, "rate_limit"),
        (429, {"message": "Input tokens exceed your limit per minute."}, "rate_limit"),
        (200, {"code": 429, "message": "Max tokens reached. Wait a minute."}, "rate_limit"),
        (429, {"message": "Request too large for this organization."}, "token_limit"),
        (503, {"message": "Max tokens reached in the queue."}, "provider_error"),
        (402, {"message": "Max tokens limit reached for your plan."}, "paused"),
        (403, {"message": "Too many tools for your plan."}, "request_refused"),
        (503, {"code": "context_length_exceeded"}, "context"),
    ],
)
def test_an_error_means_what_its_own_fields_say(status, fields, expected):
    assert reason(status, {"error": fields}) == expected


def test_geminis_delay_is_kept():
    body = [{"error": {"code": 429, "details": [{"retryDelay": "17s"}]}}]
    assert classify(MODEL, read_error(429, body)).retry_after == 17


def test_every_rule_has_a_source_and_something_to_match():
    assert all(rule.source and (rule.code or rule.says) for rule in RULES)


@seeded(150)
@given(
    st.sampled_from([200, 302, 400, 403, 429, 500]),
    st.recursive(
        st.none() | st.integers() | st.text(max_size=8),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(
                st.sampled_from(["error", "message", "code", "details", "metadata", "raw"]), inner
            )
        ),
        max_leaves=8,
    ),
)
def test_an_error_of_any_shape_is_read(status, body):
    assert isinstance(classify(MODEL, read_error(status, body), {}, sent("Hi.")), Fault | Blocked)


def test_a_403_for_one_task_concerns_that_job(sweep):
    sweep.script(lambda request: raw(PAGE, 403) if request.item == 2 else well_behaved(request))
    assert sweep.run(4) == [PASSED, REFUSED, PASSED, PASSED]
    assert (
        sweep.rows("runs", "job_id")[1].detail == "HTTP 403: Blocked The firewall didn't like it."
    )
    assert not sweep.pauses()


@pytest.mark.parametrize("good_calls", [0, 1])
def test_a_403_for_everything_pauses_the_model(sweep, good_calls):
    sweep.provider.script = lambda r: well_behaved(r) if r.number <= good_calls else raw(PAGE, 403)
    assert sweep.run(3) == [("pending", None)] * 3
    assert "firewall" in sweep.pauses()["mock"]


def test_errors_that_no_rule_knew_are_grouped_in_the_providers_words(sweep, tmp_path):
    def script(request):
        if request.item == 5:
            return error(400, code="context_length_exceeded")
        odd = "<b>Moon [red]phase</b>" if request.item == 4 else f"Odd, see req_{request.item}f."
        return error(400, odd)

    sweep.script(script)
    sweep.run(5)
    groups = [(e.model, e.jobs, e.words) for e in read_unknown_errors(sweep.db, sweep.name)]
    assert groups == [
        ("mock", 3, "HTTP 400: Odd, see req_1f."),
        ("mock", 1, "HTTP 400: <b>Moon [red]phase</b>"),
    ]
    servers, page = sweep.runtime.servers, tmp_path / "report.html"
    for command in (status, report):
        shown = " ".join(invoke(command, servers, sweep.name).stdout.split())
        assert "mock, 3 jobs" in shown
        assert "<b>Moon [red]phase</b>" in shown
    assert (
        len(json.loads(invoke(status, servers, sweep.name, "--json").stdout)["unknown_errors"]) == 2
    )
    invoke(report, servers, sweep.name, "--html", page)
    assert "<td>HTTP 400: &lt;b&gt;Moon" in page.read_text()
