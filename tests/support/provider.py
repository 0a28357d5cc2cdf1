"""A scriptable server for all four protocols, and a small sweep to point at it.

with Provider(lambda request: error(500) if request.number == 3 else well_behaved(request)) as p:
    spec = write_sweep(tmp_path, p, tasks=20, name="my-sweep", judged=True)
    fleet.cli("run", spec)
    assert len(p.seen(role="agent", answered=True)) == 40

The script runs on the request's own thread, so it may block. Its replies come from `replies.py`.
"""

import json
import re
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import orjson
import yaml

from tests.support.fleet import PATIENCE_SECONDS
from tests.support.protocols.events import EVENTS, server_sent
from tests.support.protocols.requests import in_chat_form
from tests.support.replies import Reply, call, render, text, verdicts

DOMAIN = {
    "instructions": "Look the item up, then say how many there are.",
    "tools": [
        {
            "name": "look_up",
            "description": "Say how many of an item are in stock.",
            "parameters": {
                "type": "object",
                "properties": {"item": {"type": "integer"}},
                "required": ["item"],
            },
            "returns": {"in_stock": 3},
        }
    ],
}


@dataclass(eq=False)
class Seen:
    """One request, and what became of it. Times are on `time.monotonic`."""

    number: int
    path: str
    # With lower-case names.
    headers: dict
    raw: bytes
    peer: str
    at: float
    status: int | None = None
    # In Chat Completions form, set once the script has chosen a reply.
    usage: dict | None = None
    # Whether the whole reply was sent to a client that had not hung up.
    answered: bool = False
    ended_at: float | None = None

    @cached_property
    def body(self):
        return orjson.loads(self.raw)

    @property
    def api(self):
        if "enerateContent" in self.path or ":countTokens" in self.path:
            return "gemini"
        return next((api for api in ("responses", "messages") if f"/{api}" in self.path), "chat")

    @property
    def embeds(self):
        return self.path.endswith(("/embeddings", ":batchEmbedContents"))

    @property
    def streams(self):
        return "streamGenerateContent" in self.path or bool(self.body.get("stream"))

    @cached_property
    def _asked(self):
        return in_chat_form(self.api, self.body)

    @property
    def model(self):
        return self.body.get("model") or self.path.rpartition("/")[2].partition(":")[0]

    @property
    def messages(self):
        given = self._asked.get("messages") or self.body.get("input") or []
        system = [{"role": "system", "content": self.body.get("instructions")}]
        said = [{"role": "user", "content": given}] if isinstance(given, str) else given
        return system + said if self.body.get("instructions") else said

    @property
    def functions(self):
        return [tool.get("function", tool) for tool in self._asked.get("tools", ())]

    @property
    def tool_names(self):
        return [function.get("name") for function in self.functions]

    @cached_property
    def text(self):
        return "\n".join(_text(m.get("content") or m.get("output")) for m in self.messages)

    @property
    def prompt_tokens(self):
        """Four characters a token, of the messages' text and the tools."""
        tools = orjson.dumps(self.body["tools"]) if self.functions else b""
        return (len(self.text) + len(tools)) // 4 + 1

    @property
    def turn(self):
        """How many turns the model has had; on Responses, how many calls it has made."""
        ours = [m.get("role") == "assistant" for m in self._asked.get("messages", ())]
        return sum(ours) + sum(m.get("type") == "function_call" for m in self.messages)

    @property
    def criteria(self):
        """The keys that a judge is asked about."""
        if self.tool_names == ["record_verdicts"]:
            return list(self.functions[0]["parameters"]["properties"])
        form = self._asked.get("response_format", {}).get("json_schema")
        form = form or self.body.get("text", {}).get("format", {})
        if form.get("name") == "verdicts":
            return list(form["schema"]["properties"])
        return re.findall(r'"([\w-]+)": \{"reason": <text>', self.text)

    @property
    def role(self):
        if self.embeds:
            return "probe" if b"This is a connection test" in self.raw else "agent"
        if "This is a connection test" in self.text:
            return "probe"
        return "judge" if self.criteria else "agent"

    @property
    def item(self):
        """Which of `write_sweep`'s tasks this is about: 7 for `t7`."""
        found = re.search(r"How many of item (\d+)", self.text)
        return int(found[1]) if found else None


def well_behaved(request):
    """Passes `write_sweep`'s tasks in two calls, and passes every criterion as their judge."""
    if request.criteria:
        return verdicts(True)
    if "look_up" in request.tool_names and request.turn == 0:
        return call("look_up", {"item": request.item})
    return text("There are 3.")


def in_turn(*replies):
    """A script that gives these replies in order, and the last one ever after."""
    return lambda request: replies[min(request.number, len(replies)) - 1]


class Provider:
    """`script` may be replaced at any time. `host` is loopback, or an address that a test made."""

    def __init__(self, script=well_behaved, host="127.0.0.1", port=0, tls=None):
        self.script = script
        self.requests = []
        # By path: functions that give the JSON of a local server's own pages.
        self.pages = {}
        self.closing = threading.Event()
        self._changed = threading.Condition()
        self._server = _Server((host, port), self)
        self.port = self._server.server_address[1]
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        self.closing.set()
        # On Linux this wakes the server, which would otherwise wait for its next poll.
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if crashes := self._server.crashes:
            raise AssertionError("The provider's script failed") from crashes.pop(0)

    def model(self, name="mock", **settings):
        """An entry for a spec's `models` or `judge`."""
        return {"name": name, "model": name, "base_url": self.url} | settings

    def seen(self, **attributes):
        """The requests so far that match, such as `seen(role="agent", answered=True)`."""
        wanted = attributes.items()
        return [r for r in list(self.requests) if all(getattr(r, k) == v for k, v in wanted)]

    def wait_for(self, count=1, timeout=PATIENCE_SECONDS, **attributes):
        with self._changed:
            enough = self._changed.wait_for(lambda: len(self.seen(**attributes)) >= count, timeout)
        assert enough, f"Waited {timeout} s for {count} requests with {attributes}"
        return self.seen(**attributes)

    def tokens(self, **attributes):
        """The input and output tokens that it reported in answers."""
        usages = [r.usage for r in self.seen(answered=True, **attributes) if r.usage]
        return tuple(sum(u[key] for u in usages) for key in ("prompt_tokens", "completion_tokens"))

    def _receive(self, *fields):
        with self._changed:
            self.requests.append(Seen(len(self.requests) + 1, *fields, time.monotonic()))
            self._changed.notify_all()
            return self.requests[-1]

    def _end(self, request):
        with self._changed:
            request.ended_at = time.monotonic()
            self._changed.notify_all()


def write_sweep(folder, provider, tasks=3, *, judged=False, task=None, domain=None, **spec):
    """Writes a spec, a domain and tasks `t1`, `t2`... that `well_behaved` passes.

    `task`, `domain` and the other keywords replace fields of each task, the domain and the spec.
    Returns the spec's path.
    """
    rows = [
        {
            "task_id": f"t{item}",
            "prompt": f"How many of item {item} are there?",
            "domains": ["stock"],
            "expected_tool_calls": [{"name": "look_up", "args": {"item": item}}],
        }
        | ({"acceptance_criteria": {"count": "Gives the count."}} if judged else {})
        | (task or {})
        for item in range(1, tasks + 1)
    ]
    defaults = {"name": folder.name, "models": [provider.model()], "datasets": ["tasks.jsonl"]}
    defaults |= {"judge": provider.model("judge")} if judged else {}
    files = {
        "domains/stock/domain.yaml": yaml.safe_dump(DOMAIN | (domain or {}), sort_keys=False),
        "tasks.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
        "spec.yaml": yaml.safe_dump(defaults | spec, sort_keys=False),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder / "spec.yaml"


def _text(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


class _Server(ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    block_on_close = False
    request_queue_size = 1024

    def __init__(self, address, provider):
        super().__init__(address, _Handler)
        self.provider, self.connections, self.crashes = provider, set(), []

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            self.crashes.append(sys.exception())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_GET(self):
        page = self.server.provider.pages.get(self.path)
        content = json.dumps(page() if page else {}).encode()
        self.send_response(200 if page else 404)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        provider = self.server.provider
        length = int(self.headers["Content-Length"])
        if len(raw := self.rfile.read(length)) < length:
            raise ConnectionResetError
        if self.path in provider.pages:
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = provider._receive(self.path, headers, raw, self.client_address[0])
        try:
            self._answer(request, provider.script(request), provider.closing)
        finally:
            provider._end(request)

    def log_message(self, *args):
        pass

    def _answer(self, request, reply: Reply, closing):
        body, request.usage = render(reply, request)
        request.status = reply.status
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"content-type": "application/json", "content-length": len(content)}
        lines = [f"{name}: {value}\r\n" for name, value in (headers | reply.headers).items()]
        head = f"HTTP/1.1 {reply.status} Scripted\r\n{''.join(lines)}\r\n".encode()
        closing.wait(reply.delay_seconds)
        while reply.until and not (reply.until.wait(0.1) or closing.is_set() or self._hung_up()):
            pass
        if closing.is_set() or self._hung_up():
            raise ConnectionResetError
        if reply.body is None and request.streams:
            return self._stream(request, reply, body, closing)
        if reply.reset_after is not None:
            self.wfile.write((head + content)[: reply.reset_after])
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            raise ConnectionResetError
        while reply.seconds_per_byte and len(content) > 1:
            self.wfile.write(head + content[:1])
            head, content = b"", content[1:]
            closing.wait(reply.seconds_per_byte)
        # Set first, so that a client which has its reply never finds the log behind.
        request.answered = True
        try:
            self.wfile.write(head + content)
        except OSError:
            request.answered = False
            raise

    def _stream(self, request, reply, body, closing):
        self.send_response(200)
        headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        events = reply.edit_events(EVENTS[request.api](body, request))
        for number, event in enumerate(events):
            if number == reply.reset_after:
                raise ConnectionResetError
            # The client may hang up as soon as it has the last event.
            request.answered = number == len(events) - 1
            data = server_sent(event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            closing.wait(reply.seconds_per_event)
        if reply.reset_after is not None:
            raise ConnectionResetError
        self.wfile.write(b"0\r\n\r\n")

    def _hung_up(self):
        try:
            # The plain socket's method, since one with TLS cannot peek.
            return not socket.socket.recv(self.connection, 1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
