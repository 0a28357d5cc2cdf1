"""Whatever a provider sends is read without a crash, and what is well formed is read right."""

import json
import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.llm.errors.classify import classify
from sweepbench.llm.errors.reading import read_error
from sweepbench.llm.faults import Blocked, Fault
from sweepbench.llm.limits.headers import Advertised, advertised_limits, duration, retry_after
from sweepbench.protocols.completion import (
    ErrorInBody,
    Usage,
    parse_arguments,
    parse_body,
)
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import WIRES
from sweepbench.protocols.request import Request, ToolSet, encode
from sweepbench.spec.model import ModelSpec
from tests.support.randomized import seeded

MODEL = ModelSpec(name="m", model="m", base_url="http://127.0.0.1:1/v1")
NOON = datetime(2027, 1, 5, 12, tzinfo=UTC)

HEADERS = st.dictionaries(
    st.sampled_from(
        ["retry-after", "retry-after-ms", "date", "x-should-retry"]
        + [
            f"x-ratelimit-{what}-{kind}"
            for what in ("limit", "remaining", "reset")
            for kind in ("requests", "tokens")
        ]
    ),
    st.text(max_size=8)
    | st.floats().map(str)
    | st.sampled_from(["0", "-1", "6m0s", "9" * 400 + "h", "Tue, 99 Jan 99999 25:00:00 +9999"]),
)
FIELDS = st.sampled_from(
    """choices message content text tool_calls function name arguments id finish_reason refusal
    error code output type status call_id incomplete_details reason usage prompt_tokens
    completion_tokens total_tokens prompt_tokens_details cached_tokens model provider
    input thinking stop_reason candidates parts functionCall args thought finishReason
    promptFeedback blockReason usageMetadata promptTokenCount reasoning reasoning_details""".split()  # noqa: SIM905
)
LEAVES = st.sampled_from([None, True, "message", "function_call", "length", "\ud800", "{", "429"])
VALUES = st.recursive(
    LEAVES | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
    max_leaves=8,
)
CALLS = st.lists(
    st.dictionaries(FIELDS, VALUES) | st.fixed_dictionaries({"id": LEAVES}), max_size=3
)
BODIES = st.one_of(
    VALUES,
    CALLS.map(lambda calls: {"choices": [{"message": {"tool_calls": calls}}]}),
    CALLS.map(lambda calls: {"output": [call | {"type": "function_call"} for call in calls]}),
    CALLS.map(lambda calls: {"content": [call | {"type": "tool_use"} for call in calls]}),
    CALLS.map(lambda calls: {"candidates": [{"content": {"parts": calls}}]}),
    st.dictionaries(FIELDS, VALUES, max_size=6).map(lambda usage: {"usage": usage}),
)


@seeded()
@given(st.integers(0, 3), st.integers(0, 59), st.integers(0, 59_999))
def test_every_spelling_of_a_wait_means_the_same(hours, minutes, milliseconds):
    seconds = hours * 3600 + minutes * 60 + milliseconds / 1000
    spelled = f"{hours}h{minutes}m{milliseconds / 1000}s"
    date = {"date": format_datetime(NOON, usegmt=True)}
    then = NOON + timedelta(seconds=math.ceil(seconds))
    assert [
        retry_after({"retry-after": str(seconds)}),
        retry_after({"retry-after": spelled}),
        retry_after({"retry-after-ms": str(seconds * 1000), "retry-after": "1"}),
        retry_after({}, f"Please try again in {spelled}."),
        retry_after({"retry-after": str(NOON.timestamp() + seconds)} | date),
    ] == pytest.approx([seconds] * 5, abs=1e-3)
    assert retry_after({"retry-after": format_datetime(then, True)} | date) == math.ceil(seconds)


@seeded()
@given(HEADERS)
def test_nonsense_in_headers_gives_no_nonsense(headers):
    wait, limits = retry_after(headers), advertised_limits(headers)
    assert wait is None or wait >= 0
    assert all(limit is None or 1 <= limit <= 1e12 for limit in (limits.requests, limits.tokens))


@pytest.mark.parametrize("text", ["", "-1", "nan", "inf", "soon", "1 s", "s"])
def test_what_is_no_duration_is_ignored(text):
    assert duration(text) is None


@pytest.mark.parametrize(
    ("limit", "remaining", "reset", "expected"),
    [
        ("500", "499", "120ms", Advertised(500)),
        ("500", "3", "1s", Advertised(500)),
        ("30000", "29999", "2ms", Advertised(30_000)),
        ("10", "9", "100ms", Advertised(10, for_less_than_a_minute=True)),
        ("-1", "-1", "0", Advertised()),
    ],
)
def test_a_limit_is_for_a_minute_unless_it_refills_sooner(limit, remaining, reset, expected):
    values = {"limit": limit, "remaining": remaining, "reset": reset}
    headers = {f"x-ratelimit-{what}-requests": value for what, value in values.items()}
    assert advertised_limits(headers) == expected


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
@seeded()
@given(BODIES, st.sampled_from([200, 302, 400, 429, 500]))
def test_any_body_is_a_completion_or_a_fault(wire, body, status):
    body = parse_body(json.dumps(body).encode())
    counts = vars(wire.usage(body)) | {"service_tier": None}
    assert all(count is None or count >= 0 for count in counts.values())
    assert isinstance(wire.served_model(body), str | None)
    assert isinstance(classify(MODEL, read_error(status, body)), Fault | Blocked)
    with suppress(ErrorInBody):
        calls = wire.decode(body, "stem").calls
        assert len({call.id for call in calls if call.id}) == len(calls)


@seeded()
@given(VALUES)
def test_arguments_are_read_only_if_they_can_be_sent_and_stored(value):
    try:
        is_sound = isinstance(value, dict) and bool(json.dumps(value, allow_nan=False))
    except ValueError:
        is_sound = False
    arguments = parse_arguments(json.dumps(value))
    assert arguments == (value if is_sound else None)
    assert json.loads(encode(arguments).decode()) is None or is_sound


@seeded()
@given(*[st.integers(1, 10**6)] * 4, st.booleans())
def test_usage_adds_up_however_a_gateway_splits_it(fresh, extra, shown, hidden, cached_apart):
    cached = fresh + extra
    usage = {
        "prompt_tokens": fresh if cached_apart else fresh + cached,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": shown,
        "total_tokens": fresh + cached + shown + hidden,
    }
    expected = Usage(fresh + cached, shown + hidden, cached, reasoning_tokens=hidden)
    assert WIRES["chat"].usage({"usage": usage}) == expected


@seeded()
@given(st.lists(st.text("a1 .,_\n'é字"), min_size=1), st.text("a .,"), st.lists(st.text("ab_")))
def test_the_floor_is_under_a_count_of_four_characters_a_token(texts, description, parameters):
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in parameters}}
    function = {"name": "f", "description": description, "parameters": schema}
    tools = ToolSet([{"type": "function", "function": function}])
    request = Request([Message("user", text) for text in texts], tools)
    assert request.fewest_tokens() <= (len("".join(texts)) + len(tools.as_json)) // 4
