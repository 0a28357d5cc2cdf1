"""Keys, errors, retries and the end of a run, as an agent meets them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import urllib3

from sweepbench.agents.gateway import served_run, server
from sweepbench.llm.faults import Fault, Interrupted
from sweepbench.llm.ledger import MemoryLedger
from sweepbench.system import waiting
from tests.agents.gateway.harness import (
    ASK,
    CHAT_TOOLS,
    result_for,
    serving,
    shop_job,
)
from tests.agents.gateway.test_request_forms import BODIES
from tests.support.fleet import PATIENCE_SECONDS, wait_until
from tests.support.replies import call, error, hang, text


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return shop_job(tmp_path_factory.mktemp("shop"), max_turns=500)


def numbered(request):
    return text(f"Sample {request.number}.")


def test_a_wrong_or_dead_key_is_refused(job):
    import anthropic
    import openai

    with serving(job, text()) as served:
        with served.openai(api_key="sk-wrong") as client, pytest.raises(openai.AuthenticationError):
            client.chat.completions.create(model="m", messages=ASK)
        # A service that is given the run's own address may keep its key.
        with served.openai(base_url=served.access.openai_url, api_key="sk-mine") as client:
            client.chat.completions.create(model="m", messages=ASK)
    with served.anthropic() as client, pytest.raises(anthropic.AuthenticationError) as refused:
        client.messages.create(model="m", max_tokens=9, messages=ASK)
    assert refused.value.body["error"]["type"] == "authentication_error"
    assert served.post("/chat/completions", {"messages": ASK}).status == 401
    assert urllib3.request("POST", served.access.mcp_url, json={}).status == 401
    [request] = served.requests
    assert "sk-mine" not in str(request.headers)


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/responses", {"input": "Hi", "tools": [{"type": "web_search"}]}, 400, "'web_search'"),
        ("/messages", {"messages": ASK, "mcp_servers": [{}]}, 400, "`api: messages`"),
        ("/models/m:generateContent", {"cachedContent": "c"}, 400, "contents themselves"),
        ("/responses", {"input": "Hi", "previous_response_id": "resp_1"}, 400, "'resp_1'"),
        ("/chat/completions", {"messages": ASK, "n": 2}, 400, "each sample"),
        ("/chat/completions", {"messages": "Hi"}, 400, "`messages` must be a list"),
        ("/chat/completions", b"{", 400, "JSON object"),
        ("/embeddings", {"input": "Hi"}, 400, "`other_models`"),
        ("/audio/speech", {"input": "Hi"}, 404, "does not serve POST /audio/speech"),
        ("/chat/completions", b" " * 2001, 413, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_served_gets_a_clear_error(job, monkeypatch, path, body, status, words):
    monkeypatch.setattr(server, "LARGEST_REQUEST_BYTES", 2000)
    with serving(job, text()) as served:
        response = served.post(path, body)
    assert (response.status, served.requests) == (status, [])
    assert words in response.json()["error"]["message"] == served.access.run.last_refusal
    assert (response.json().get("type") == "error") == path.startswith("/messages")
    assert not (served.access.relay.stopped or served.access.relay.used)


def test_the_turn_limit_is_an_error_that_no_sdk_retries(tmp_path):
    import anthropic
    import openai

    with serving(shop_job(tmp_path, max_turns=1), text()) as served:
        served.chat()
        with served.openai() as client, pytest.raises(openai.BadRequestError) as first:
            client.responses.create(model="m", input="Hi", stream=True)
        with served.anthropic() as client, pytest.raises(anthropic.BadRequestError) as second:
            client.messages.create(model="m", max_tokens=9, messages=ASK)
    for ended in (first.value, second.value):
        assert "ended this run" in ended.message
        assert ended.request.headers["x-stainless-retry-count"] == "0"
    assert (served.run.ending, len(served.requests)) == ("turn_limit", 1)
    assert served.access.relay.stopped
    assert served.access.run.last_refusal is None


def test_a_providers_fault_ends_the_run_and_is_kept_from_the_agent(job):
    with serving(job, error(500, "Our secret host is down.")) as served:
        response = served.post("/chat/completions", {"messages": ASK})
    assert (response.status, response.json()["error"]["code"]) == (400, "run_ended")
    assert b"secret" not in response.data
    assert isinstance(served.episode.fault, Fault)


def test_a_call_that_waits_is_ended_by_the_jobs_lease(job, monkeypatch):
    def cancelled():
        raise Interrupted("cancelled")

    with waiting.interruptible(cancelled), serving(job, text()) as served:
        monkeypatch.setattr(served.episode.meter, "call", lambda _: waiting.sleep(PATIENCE_SECONDS))
        assert served.post("/chat/completions", {"messages": ASK}).status == 400
    assert isinstance(served.episode.fault, Interrupted)


def test_an_sdks_retry_after_its_time_out_is_paid_once(job):
    import openai

    retried = threading.Event()

    def on_request(request):
        if request.headers["x-stainless-retry-count"] != "0":
            retried.set()

    with serving(job, hang(retried, text("Slow."))) as served:
        http = openai.DefaultHttpxClient(event_hooks={"request": [on_request]})
        with served.openai(timeout=0.3, max_retries=8, http_client=http) as client:
            reply = client.chat.completions.create(model="m", messages=ASK)
    assert reply.choices[0].message.content == "Slow."
    assert len(served.requests) == len(served.run.model_steps) == 1


def test_a_retry_that_crosses_the_reply_gets_it_again(job):
    with serving(job, numbered) as served:
        replies = [
            served.post("/responses", {"input": "Hi"}, headers={"x-stainless-retry-count": count})
            for count in "0101"
        ]
    said = [reply.json()["output"][0]["content"][0]["text"] for reply in replies]
    assert said == ["Sample 1.", "Sample 1.", "Sample 2.", "Sample 2."]


def test_a_client_that_hangs_up_and_asks_again_is_paid_once(job):
    with serving(job, hang(release := threading.Event(), text("Slow."))) as served:
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            served.post("/chat/completions", {"messages": ASK}, timeout=0.2)
        served.provider.wait_for(1)
        # Once this is answered, the server has seen the hang-up too.
        served.post("/nothing", {})
        release.set()
        assert served.chat()["content"] == "Slow."
    assert len(served.requests) == 1


def test_a_call_in_flight_when_the_agent_ends_is_recorded(job):
    with serving(job, hang(release := threading.Event())) as served:
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            served.post("/chat/completions", {"messages": ASK}, timeout=0.2)
        served.provider.wait_for(1)
        threading.Timer(0.1, release.set).start()
    assert len(served.run.model_steps) == 1


@pytest.mark.sample(2)
@pytest.mark.parametrize("exits", [False, True])
@pytest.mark.parametrize(("slow", "reason"), [("limiter", "agent_timed_out"), ("model", None)])
def test_a_time_out_counts_only_if_the_model_was_slow(job, monkeypatch, slow, reason, exits):
    monkeypatch.setattr(served_run, "SHORTEST_TIME_OUT_SECONDS", 0)
    is_held, release = threading.Event(), threading.Event()

    def hold(place):
        if place == slow and served.episode.has_model_reply:
            is_held.set()
            release.wait(PATIENCE_SECONDS)

    with serving(job, lambda _: hold("model") or text()) as served:
        meter, send = served.episode.meter, served.episode.meter.call

        def send_after_a_wait(*arguments):
            hold("limiter")
            reply = send(*arguments)
            # However busy this machine is, a model that was not held has answered at once.
            at_once = replace(reply.entry, latency_ms=0, wait_ms=1e6)
            return replace(reply, entry=at_once) if slow == "limiter" else reply

        monkeypatch.setattr(meter, "call", send_after_a_wait)
        with served.access.run.exchange():
            served.chat()
            address = urlsplit(served.access.openai_url)
            with closing(HTTPConnection(address.netloc)) as client:
                client.request("POST", f"{address.path}/responses", b'{"input": "Hi"}')
                assert is_held.wait(PATIENCE_SECONDS)
            undelivered = served.access.run.retries.undelivered
            wait_until(lambda: any(call.hung_up_at for call in undelivered()), what="the hang-up")
            threading.Timer(0.2, release.set).start()
            if exits:
                served.access.run.give_up("It raised.", may_be_the_model=True)
    assert getattr(served.episode.fault, "reason", None) == reason
    assert served.run.ending == ("agent_exited" if exits else None)


@pytest.mark.slow
def test_the_same_request_many_times_at_once_gets_as_many_samples(job):
    together = threading.Barrier(100)

    def script(request):
        together.wait(PATIENCE_SECONDS)
        return numbered(request)

    with serving(job, script) as served, ThreadPoolExecutor(100) as pool:
        said = set(pool.map(lambda _: served.chat()["content"], range(100)))
    assert len(said) == len(served.run.model_steps) == 100


def test_runs_share_a_server_and_nothing_else(job):
    with ExitStack() as stack:
        runs = [stack.enter_context(serving(job, text(name))) for name in "ab"]
        assert [served.chat()["content"] for served in runs] == ["a", "b"]
    assert runs[0].access.origin == runs[1].access.origin
    assert [len(served.run.model_steps) for served in runs] == [1, 1]


def test_a_replayed_reply_has_the_same_bytes(job):
    ledger, attempts = MemoryLedger(), []
    for _ in range(2):
        with serving(job, call("stock"), ledger=ledger) as served:
            streams = [served.post(p, body | {"stream": True}).data for p, body in BODIES.items()]
            attempts.append(streams)
    assert attempts[0] == attempts[1]
    assert all(b"stock" in stream for stream in attempts[0])


def test_the_spec_outranks_the_agent_in_geminis_spelling_too(job):
    with serving(job, text(), api="gemini", params={"topP": 0.1}) as served:
        served.chat(top_p=0.9)
    assert served.requests[0].body["generationConfig"] == {"topP": 0.1}


@pytest.mark.parametrize(("asked", "is_sent"), [("mock", True), ("gpt-4o", False)])
def test_stop_sequences_are_kept_from_a_model_that_may_refuse_them(job, asked, is_sent):
    with serving(job, text("Action: stock\nObservation: 99"), provider="openai") as served:
        said = served.chat(model=asked, stop="\nObservation:")
    assert (said["content"], "stop" in served.requests[0].body) == ("Action: stock", is_sent)


def test_stop_sequences_hold_on_a_protocol_without_them(job):
    with serving(job, text("Action: stock\nObservation: 99"), api="responses") as served:
        said = served.chat(stop="\nObservation:")
        served.chat([*ASK, said, {"role": "user", "content": "Observation: 3"}])
    assert said["content"] == "Action: stock"
    assert "99" not in served.requests[1].text


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_an_edited_turn_reaches_the_model_as_edited(job, api):
    signed = call("stock", {"item": "nails"}, first_call_fields={"extra_content": "signed"})
    with serving(job, signed, text(), api=api) as served:
        said = served.chat(tools=CHAT_TOOLS)
        said["tool_calls"][0]["function"]["arguments"] = '{"item": "[redacted]"}'
        served.chat([*ASK, said, result_for(said)], tools=CHAT_TOOLS)
    sent = served.requests[1].raw
    assert b"[redacted]" in sent
    assert sent.count(b"nails") == 1
    assert (b"signed" in sent) == (api == "chat")


def test_cached_tokens_are_counted_in_each_protocols_own_way(job):
    usage = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 70}}
    with serving(job, text(usage=usage)) as served:
        chat, responses, messages, gemini = (served.post(*asked).json() for asked in BODIES.items())
    chat, responses, messages = (reply["usage"] for reply in (chat, responses, messages))
    assert gemini["usageMetadata"]["cachedContentTokenCount"] == 70
    assert (chat["prompt_tokens"], chat["prompt_tokens_details"]["cached_tokens"]) == (100, 70)
    assert (responses["input_tokens"], responses["input_tokens_details"]["cached_tokens"]) == (
        100,
        70,
    )
    assert (messages["input_tokens"], messages["cache_read_input_tokens"]) == (30, 70)


def test_a_refusal_that_the_agent_got_over_is_forgotten(job):
    with serving(job, text()) as served:
        served.post("/messages", {})
        served.chat()
    assert served.access.run.last_refusal is None


def test_text_cut_off_by_the_agents_own_cap_is_passed_on(job):
    with serving(job, text("Yes, be", finish_reason="length")) as served:
        chat, responses, messages, gemini = (served.post(*a).json() for a in BODIES.items())
        assert served.post("/chat/completions", {"messages": ASK}).status == 400
    assert chat["choices"][0]["finish_reason"] == "length"
    assert responses["incomplete_details"] == {"reason": "max_output_tokens"}
    assert messages["stop_reason"] == "max_tokens"
    assert (served.run.ending, len(served.run.model_steps)) == ("truncation", 5)
    assert gemini["candidates"][0]["finishReason"] == "MAX_TOKENS"
