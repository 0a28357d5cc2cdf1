"""A running service as the agent."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

from sweepbench.llm.faults import Fault
from sweepbench.loading.load import load_study
from tests.support.episodes import assign, play_scripted, trail
from tests.support.replies import text
from tests.support.shop import STOCK, write_shop

ASKED = {"role": "user", "content": "Order five nails."}
DONE = {"role": "assistant", "content": "Done."}
WRITTEN = {"name": "stock", "arguments": '{"item": "nails"}'}


@contextmanager
def service(answer):
    """`answer` turns the posted task into a body, or into a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            given = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = given if isinstance(given, tuple) else (200, given)
            is_text = isinstance(body, bytes)
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "text/plain" if is_text else "application/json")
                self.end_headers()
                self.wfile.write(body if is_text else json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/answer"
        finally:
            server.shutdown()


@pytest.fixture
def play_at(tmp_path):
    def run(url, task=None, **fields):
        tasks = {"t": {"expected_tool_calls": [STOCK]} | (task or {})}
        spec = write_shop(tmp_path, tasks, agents=[{"name": "service", "url": url} | fields])
        return play_scripted(assign(load_study(spec)), text("Hi."))[0]

    return run


@pytest.fixture
def play(play_at):
    def run(answer, *args, **fields):
        with service(answer) as url:
            return play_at(url, *args, **fields)

    return run


def ask(task):
    body = {"model": "any", "messages": task["messages"]}
    reply = urllib3.request("POST", f"{task['openai_base_url']}/chat/completions", json=body)
    return reply.json()["choices"][0]["message"]


@pytest.mark.parametrize(
    "answer",
    [
        b"Done.\n",
        "Done.",
        {"reply": "Done."},
        {"text": "Done."},
        DONE,
        [DONE],
        {"messages": [ASKED, DONE]},
    ],
)
def test_it_answers_with_text_or_messages(play, answer):
    run = play(lambda task: answer, {"domains": ["shop", "email"]})
    assert (run.reply, run.steps, run.model_unused) == ("Done.", (), True)


@pytest.mark.parametrize(
    "exchange",
    [
        [
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "1", "function": WRITTEN}],
            },
            {"role": "tool", "tool_call_id": "1", "content": "3"},
        ],
        [
            {"type": "ai", "content": "", "tool_calls": [{"id": "1", **STOCK}]},
            {"type": "tool", "tool_call_id": "1", "content": "3"},
        ],
        [
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "1", "name": "stock", "input": STOCK["args"]}
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": "3"}],
            },
        ],
        [
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "call_id": "1", **WRITTEN},
            {"type": "function_call_output", "call_id": "1", "output": "3"},
        ],
    ],
    ids=["chat", "langchain", "anthropic", "responses"],
)
def test_without_the_gateway_its_returned_calls_are_scored(play, exchange):
    run = play(lambda task: {"messages": [ASKED, *exchange, DONE]})
    assert [(c.name, c.arguments, c.result) for c in run.tool_calls] == [
        ("stock", STOCK["args"], "3")
    ]
    assert (run.reply, run.model_unused) == ("Done.", True)


def test_a_returned_call_may_be_malformed_and_cannot_have_changed_our_state(play):
    said = [DONE | {"tool_calls": [{"id": "1", "function": WRITTEN | {"arguments": "{oops"}}]}]
    assert trail(play(lambda task: said)) == ["stock:malformed"]
    with pytest.raises(Fault, match="expected_state"):
        play(lambda task: said, {"expected_state": {"orders": []}})


def test_through_the_gateway_it_is_metered_and_its_calls_are_counted_once(play):
    def answer(task):
        call = {"method": "tools/call", "params": {"name": "stock", "arguments": STOCK["args"]}}
        accept = {"Accept": "application/json, text/event-stream"}
        urllib3.request(
            "POST", task["mcp_url"], json={"jsonrpc": "2.0", "id": 1} | call, headers=accept
        )
        return [DONE | {"tool_calls": [{"id": "1", "function": WRITTEN}]}, ask(task)]

    run = play(answer)
    assert (trail(run), run.reply, run.model_unused) == (["stock"], "Hi.", False)
    assert run.model_steps[0].input_tokens


def test_only_its_own_exception_after_a_reply_of_the_model_fails_the_run(play):
    assert play(lambda task: (500, ask(task))).ending == "agent_exited"
    for answer in (lambda task: (503, ask(task)), lambda task: (500, b"Oops.")):
        with pytest.raises(Fault, match="HTTP 50"):
            play(answer)


@pytest.mark.parametrize("answer", [{"result": 1}, 7, None, [1], {"messages": "Done."}, [{"a": 1}]])
def test_an_answer_in_no_known_form_is_an_error(play, answer):
    with pytest.raises(Fault, match="could not be read"):
        play(lambda task: answer)


def test_a_service_that_is_down_is_an_error_and_one_that_hangs_has_failed(play_at):
    go_on = threading.Event()
    with service(lambda task: go_on.wait(60) and b"Late.") as url:
        run = play_at(url, timeout_seconds=0.1)
        go_on.set()
    assert (run.ending, run.reply) == ("time_limit", None)
    with pytest.raises(Fault, match="Is it running") as caught:
        play_at(url)
    assert caught.value.reason == "agent_unreachable"
