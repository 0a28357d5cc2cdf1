"""A streamed reply is the same as a plain one, and a stream that breaks is tried again."""

import json
import socket
import ssl
import subprocess
from dataclasses import replace
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.llm import transport
from sweepbench.llm.faults import Fault, TransientFault
from sweepbench.llm.request_size import EncodedRequest
from sweepbench.llm.transport import Route
from sweepbench.protocols.completion import ErrorInBody
from sweepbench.protocols.messages import Message
from sweepbench.protocols.registry import WIRES
from sweepbench.protocols.request import Request
from sweepbench.spec.model import ModelSpec
from tests.support.episodes import meter_for, provider_saying
from tests.support.protocols.events import EVENTS
from tests.support.provider import Provider, Seen, well_behaved
from tests.support.randomized import seeded
from tests.support.replies import call, calls, error, render, text

PASSED = [("passed", None)]
HELLO = Request([Message("user", "Hello.")])
MODEL = ModelSpec(name="m", model="m")
each_api = pytest.mark.parametrize("api", WIRES)
WORDS = st.text('ab \n"é字', max_size=20)
ARGUMENTS = st.dictionaries(WORDS, WORDS | st.integers(0, 9), max_size=2)


def assembled(api, events):
    stream = WIRES[api].stream(MODEL)
    for event in events:
        stream.receive(event if isinstance(event, str) else json.dumps(event))
    return stream.body()


def body_and_events(api, reply):
    wire = WIRES[api]
    stream = wire.stream(MODEL)
    asked = json.loads(wire.encode(MODEL.model_copy(update={"api": api}), HELLO)) | stream.fields
    request = Seen(1, stream.path, {}, json.dumps(asked).encode(), "", 0)
    body, _ = render(reply, request)
    return body, EVENTS[api](body, request)


@each_api
@seeded(40)
@given(WORDS, WORDS, st.lists(ARGUMENTS, max_size=3))
def test_a_stream_adds_up_to_the_plain_reply(api, said, thinking, arguments):
    reply = calls(*(("f", each) for each in arguments), text=said, thinking=thinking)
    plain, events = body_and_events(api, replace(reply, signature="c2ln"))
    wire, streamed = WIRES[api], assembled(api, events)
    assert wire.decode(streamed, "stem") == wire.decode(plain, "stem")
    assert wire.usage(streamed) == wire.usage(plain)
    assert wire.served_model(streamed) == "m" or api == "gemini"


@each_api
def test_no_beginning_of_a_stream_passes_for_the_whole(api):
    _, events = body_and_events(api, call("look_up", {"item": 1}, text="Let me see."))
    events = [event for event in events if event != "[DONE]"]
    assert [assembled(api, events[:n]) for n in range(len(events))] == [None] * len(events)
    assert assembled(api, [*events[:2], '{"cut', *events[2:]]) is None
    assert assembled(api, [*events[:2], "[DONE]"]) is None
    assert assembled(api, events)


@each_api
@seeded(40)
@given(st.data())
def test_any_order_of_events_is_read_without_a_crash(api, data):
    _, events = body_and_events(api, call("f", {"a": 1}, text="Hi", thinking="Hm"))
    body = assembled(api, data.draw(st.lists(st.sampled_from([*events, "1", {}, {"type": 3}]))))
    try:
        assert body is None or isinstance(WIRES[api].decode(body, "stem").text, str)
    except ErrorInBody:
        assert WIRES[api].usage(body) is not None


def test_calls_that_share_an_index_or_have_none_stay_apart():
    def piece(**call):
        return {"choices": [{"delta": {"tool_calls": [call]}}]}

    for index in ({}, {"index": 0}):
        events = [
            piece(id="a", function={"name": "f", "arguments": '{"x":'}, **index),
            piece(id="", function={"name": "f", "arguments": "1}"}, **index),
            piece(id="b", function={"name": "g", "arguments": "{}"}, **index),
            {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]},
            "[DONE]",
        ]
        made = WIRES["chat"].decode(assembled("chat", events), "stem").calls
        assert [(c.id, c.name, c.arguments) for c in made] == [("a", "f", {"x": 1}), ("b", "g", {})]


@pytest.mark.parametrize("marks", [{}, {"id": ""}, {"id": "null", "index": 0}])
def test_calls_that_nothing_tells_apart_but_their_arguments_stay_apart(marks):
    pieces = [("f", '{"x":'), ("f", '{"y":1}'), ("f", "}"), ("f", '{"x":2}'), ("g", "{}")]
    deltas = [
        {"tool_calls": [{"function": {"name": n, "arguments": a}} | marks]} for n, a in pieces
    ]
    ending = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    body = assembled("chat", [*({"choices": [{"delta": d}]} for d in deltas), ending, "[DONE]"])
    made = [(c.name, c.arguments) for c in WIRES["chat"].decode(body, "stem").calls]
    assert made == [("f", {"x": {"y": 1}}), ("f", {"x": 2}), ("g", {})]


@pytest.mark.sample(1)
@each_api
def test_a_streamed_sweep_stores_its_time_to_first_token(sweep, api):
    sweep.script(lambda request: replace(well_behaved(request), seconds_per_event=0.005))
    assert sweep.run(model={"api": api, "stream": True}) == PASSED
    assert all(request.streams for request in sweep.provider.requests)
    assert {request.headers["connection"] for request in sweep.requests()} == {"close"}
    stored = sweep.calls()
    assert [0 < call.first_token_ms < call.latency_ms for call in stored] == [True, True]
    tokens = sum(c.input_tokens for c in stored), sum(c.output_tokens for c in stored)
    assert tokens == sweep.provider.tokens(role="agent")


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.sample(2)
@each_api
def test_a_stream_that_breaks_is_tried_again(sweep, api):
    half = text("There are no such items here.")
    sweep.script(
        replace(half, reset_after=3),
        replace(half, edit_events=lambda events: events[:3]),
        replace(half, edit_events=lambda events: [*events[:3], OVERLOADED]),
        None,
    )
    assert sweep.run(model={"api": api, "stream": True}) == PASSED
    assert [call.tries for call in sweep.calls()] == [4, 1]


@each_api
def test_a_whole_reply_is_kept_if_the_connection_then_breaks(api):
    model = MODEL.model_copy(update={"api": api, "stream": True})
    with provider_saying(text("Whole.", reset_after=1000)) as provider:
        reply = meter_for(model, Route(provider.url)).call(HELLO)
    assert (reply.completion.text, len(provider.requests)) == ("Whole.", 1)


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_nothing_is_waited_for_after_a_streams_last_event(api):
    pings = [{"type": "ping"}] * 100_000
    lingering = text("Whole.", edit_events=lambda events: events + pings, seconds_per_event=0.001)
    settings = {"api": api, "stream": True, "timeout_seconds": 30, "max_retries": 0}
    with provider_saying(lingering) as provider:
        reply = meter_for(MODEL.model_copy(update=settings), Route(provider.url)).call(HELLO)
    assert reply.completion.text == "Whole."


def test_a_stream_that_never_ends_meets_the_deadline():
    model = MODEL.model_copy(update={"stream": True, "timeout_seconds": 0.2, "max_retries": 0})
    with (
        provider_saying(text("word " * 999, seconds_per_event=0.05)) as provider,
        pytest.raises(Fault, match="no whole reply"),
    ):
        meter_for(model, Route(provider.url)).call(HELLO)


def test_turning_streaming_on_buys_no_reply_twice(sweep):
    sweep.script(None, error(429, type="insufficient_quota"), None)
    sweep.run()
    assert sweep.run(model={"stream": True}) == PASSED
    assert [(r.turn, r.streams) for r in sweep.requests()] == [(0, False), (1, False), (1, True)]


@pytest.mark.sample(1)
@pytest.mark.parametrize(("cap", "streams"), [(None, False), (21_333, False), (21_334, True)])
def test_a_long_reply_from_anthropic_is_streamed_unasked(sweep, cap, streams):
    assert sweep.run(model={"api": "messages", "max_output_tokens": cap}) == PASSED
    assert {request.streams for request in sweep.requests()} == {streams}


def test_a_server_that_only_streams_is_asked_for_streams(sweep):
    refusal = error(400, "This model only support stream mode, please enable the stream parameter.")
    sweep.provider.script = lambda request: well_behaved(request) if request.streams else refusal
    # The process remembers this of an address and a model, and a later test may get the address.
    assert sweep.run(model={"model": "only-streams"}) == PASSED
    assert [request.status for request in sweep.provider.requests] == [400, 200, 200, 200]


def test_connections_are_kept_alive():
    kept = []

    def look_at_the_client(request):
        for connection in psutil.Process().net_connections("tcp4"):
            if connection.raddr and connection.raddr.port == urlsplit(provider.url).port:
                with socket.fromfd(connection.fd, connection.family, connection.type) as client:
                    kept.append(client.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))
        return text()

    with Provider(look_at_the_client) as provider:
        meter_for(MODEL, Route(provider.url)).call(HELLO)
    assert kept == [1]


def test_a_certificate_in_the_systems_store_is_trusted(tmp_path, monkeypatch):
    store, key = tmp_path / "store", tmp_path / "key.pem"
    store.mkdir()
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", store / "ours.pem"]
    for command in ([*make.split(), *names], ["openssl", "rehash", store]):
        subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(store / "ours.pem", key)
    encoded = EncodedRequest(HELLO, WIRES["chat"].encode(MODEL, HELLO))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with Provider(tls=context) as provider:
        with pytest.raises(TransientFault, match="CERTIFICATE_VERIFY_FAILED"):
            transport.exchange(MODEL, Route(provider.url), encoded)
        # OpenSSL takes this folder for the system's store.
        monkeypatch.setenv("SSL_CERT_DIR", str(store))
        assert transport.exchange(MODEL, Route(f"{provider.url}/"), encoded).status == 200
