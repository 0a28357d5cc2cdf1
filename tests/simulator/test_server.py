import json
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from sweepbench.llm.errors.classify import classify
from sweepbench.llm.errors.reading import read_error
from sweepbench.simulator.prefix_cache import PrefixCache, prefixes
from sweepbench.simulator.provider import simulate
from sweepbench.simulator.server import serving
from sweepbench.spec.model import ModelSpec

HELLO = [{"role": "user", "content": "Hello"}]
TOOL = {
    "type": "function",
    "function": {
        "name": "echo",
        "description": "Echo a word.",
        "parameters": {"properties": {"word": {"type": "string"}}, "required": ["word"]},
    },
}


def probing(name="dry", **fields):
    return simulate(
        ModelSpec(name=name, model=name, provider="sim", **fields), "", None, None, None
    )


def connect(address):
    return closing(HTTPConnection(urlsplit(address[0]).netloc, timeout=60))


def ask(address, **fields):
    with connect(address) as connection:
        body = json.dumps({"messages": HELLO} | fields).encode()
        connection.request(
            "POST", urlsplit(address[0]).path + "/chat/completions", body, address[1]
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def test_a_probe_gets_a_call_to_the_tool_that_it_offers():
    with probing() as address:
        status, reply = ask(address, tools=[TOOL])
    assert address[0].startswith("http://127.0.0.1:")
    assert (status, reply["model"]) == (200, "sim/dry")
    [call] = reply["choices"][0]["message"]["tool_calls"]
    assert call["function"] == {"name": "echo", "arguments": '{"word": "example"}'}


def test_usage_is_four_characters_a_token_with_tools_and_keeps_to_the_output_cap():
    with probing() as address:
        messages = [{"role": "user", "content": "x" * 4000}]
        usage = ask(address, messages=messages, tools=[TOOL], max_tokens=2)[1]["usage"]
    characters = len("user: ") + 4000 + len(json.dumps([TOOL], separators=(",", ":")))
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (math.ceil(characters / 4), 2)


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_tools": 1}, "tools"), ({"context_tokens": 50}, "context")]
)
def test_limits_are_refused_in_words_that_the_client_knows(limit, reason):
    with probing(**limit) as address:
        assert ask(address, tools=[TOOL])[0] == 200
        other = TOOL | {"function": TOOL["function"] | {"name": "shout"}}
        status, body = ask(address, tools=[TOOL, other])
    model = ModelSpec(name="m", model="m")
    assert classify(model, read_error(status, body)).reason == reason


def test_bad_requests_get_an_error():
    with probing() as address:
        assert ask(address, messages=[1])[1]["error"]["code"] == "invalid_request"
    assert ask(address)[1]["error"]["code"] == "no_script"


def test_a_reply_takes_no_less_than_the_declared_latency():
    with probing(simulate={"latency_ms": 50}) as address:
        started = time.monotonic()
        ask(address)
        assert time.monotonic() - started >= 0.05


def test_a_shared_prefix_is_cached_for_that_model_after_a_reply():
    def cached(model, question):
        system = {"role": "system", "content": "x" * 3992}
        with probing(model) as address:
            reply = ask(address, messages=[system, {"role": "user", "content": question}])[1]
        return reply["usage"]["prompt_tokens_details"]["cached_tokens"]

    assert [cached("one", "A?"), cached("one", "B?"), cached("two", "A?")] == [0, 1000, 0]


def test_a_cache_entry_lasts_five_minutes_from_its_last_reply():
    now = 0
    cache, hashes = PrefixCache(lambda: now), prefixes("m", ["tools", "system", "question"])
    assert cache.known_parts(hashes) == cache.known_parts(hashes) == 0
    cache.keep(hashes)
    now = 299
    assert cache.known_parts(hashes) == 3
    cache.keep(hashes[:2])
    now = 300
    assert cache.known_parts(hashes) == 2
    now = 599
    assert cache.known_parts(hashes) == 0


def test_256_requests_are_served_at_once():
    everyone = threading.Barrier(256, timeout=60)
    with (
        serving(lambda body: {"place": everyone.wait()}) as address,
        ThreadPoolExecutor(256) as pool,
    ):
        places = pool.map(lambda _: ask(address)[1]["place"], range(256))
        assert sorted(places) == list(range(256))


def test_a_connection_is_kept_alive():
    with serving(lambda body: {}) as address, connect(address) as connection:
        ports = set()
        for _ in range(3):
            connection.request("POST", "/v1/chat/completions", b"{}", address[1])
            assert connection.getresponse().read() == b"{}"
            ports.add(connection.sock.getsockname())
    assert len(ports) == 1
