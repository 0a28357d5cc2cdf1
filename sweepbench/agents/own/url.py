"""A user's own agent as a running service, which is posted the task once for each reply."""

import json
import socket
from base64 import b64encode
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

from sweepbench.agents.gateway.access import Access
from sweepbench.agents.own.contract import agent_crashed, task_for, within_time_limit
from sweepbench.agents.own.url_answers import ServiceAnswer, read_answer
from sweepbench.episode.episode import Episode
from sweepbench.llm.faults import Fault
from sweepbench.protocols.messages import Message
from sweepbench.spec.agent import checks_of_state

LONGEST_ANSWER_BYTES = 16 * 1024 * 1024
_CONNECT_SECONDS = 10


class _Response(NamedTuple):
    status: int
    is_json: bool
    text: str


def respond(episode: Episode, access: Access, messages: Sequence[Message]) -> str | None:
    task = task_for(episode, messages, access.relay.prefix) | {
        "openai_base_url": access.openai_url,
        "anthropic_base_url": access.anthropic_url,
        "gemini_base_url": access.anthropic_url,
        "mcp_url": access.mcp_url,
        "api_key": access.token,
    }
    if attachments := episode.task.attachments:
        task["attachments"] = [
            {"name": a.name, "media_type": a.media_type, "data": b64encode(a.read()).decode()}
            for a in attachments
        ]
    try:
        response = _post(episode, json.dumps(task).encode())
    except (OSError, HTTPException) as error:
        if access.relay.stopped:
            return None
        what = f"The agent at {episode.agent.url} gave no answer: {error}. Is it running?"
        raise Fault(what, reason="agent_unreachable") from None
    if access.relay.stopped:
        return None
    if not 200 <= response.status < 300:
        said = response.text.replace(access.token, "[redacted]")[:1000]
        episode.log = f"The service answered HTTP {response.status}: {said}"
        refusal = access.run.last_refusal or ""
        # Only this status comes from an exception in the agent's own code. Any other is from its
        # routing, its limits or a proxy.
        raised = response.status == HTTPStatus.INTERNAL_SERVER_ERROR and not refusal
        access.run.give_up(f"{episode.log} {refusal}", may_be_the_model=raised)
        return None
    if not response.is_json:
        return response.text.strip()
    answer = read_answer(response.text, messages[-1].text)
    if not access.relay.used:
        _record_calls(episode, answer)
    return answer.reply


def _post(episode: Episode, body: bytes) -> _Response:
    address = urlsplit(episode.agent.url or "")
    connect = HTTPSConnection if address.scheme == "https" else HTTPConnection
    with closing(connect(address.netloc, timeout=_CONNECT_SECONDS)) as connection:
        connection.connect()
        link = connection.sock
        link.settimeout(None)
        target = urlunsplit(("", "", address.path or "/", address.query, ""))
        try:
            return within_time_limit(episode, partial(_send, connection, target, body))
        finally:
            # This wakes the thread if it still waits, and tells the service that nobody does.
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)


def _send(connection: HTTPConnection, target: str, body: bytes) -> _Response:
    connection.request("POST", target, body, {"Content-Type": "application/json"})
    with connection.getresponse() as response:
        content = response.read(LONGEST_ANSWER_BYTES + 1)
        if len(content) > LONGEST_ANSWER_BYTES:
            raise agent_crashed(f"The service's answer is over {LONGEST_ANSWER_BYTES >> 20} MB.")
        if response.length:
            raise ConnectionError("the connection closed in the middle of it")
        kind = response.headers.get_content_type()
        if kind == "text/event-stream":
            raise agent_crashed("The service streams its answer. Have it send one text or JSON.")
        text = content.decode(response.headers.get_content_charset("utf-8"), errors="replace")
        return _Response(response.status, kind.endswith("json"), text)


def _record_calls(episode: Episode, answer: ServiceAnswer) -> None:
    """The service ran these itself, so they are known only from what it returned."""
    if answer.calls and (checks := checks_of_state(episode.task)):
        what = f"The task's {checks[0]} checks the state of our tools, but the service ran its own."
        raise agent_crashed(f"{what} Have it call those at mcp_url, or remove that check.")
    for call in answer.calls:
        if call.arguments is None:
            episode.act([call], offered=())
        else:
            episode.note_own_call(call, answer.results.get(call.id, ""))
