"""Reads the JSON with which a `url` agent answers: text, or the messages of its run.

Messages may be in the form of Chat Completions, Responses, Anthropic or LangChain.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweepbench.agents.own.contract import agent_crashed
from sweepbench.protocols.completion import RequestedCall, parse_arguments

Item = dict[str, Any]

_TEXT_KEYS = ("reply", "text", "content", "output", "answer")
_FORMS = 'Answer with text, {"reply": text} or {"messages": [...]}.'


class ServiceAnswer(NamedTuple):
    reply: str
    calls: list[RequestedCall]
    # By the id of the call.
    results: dict[str, str]


def read_answer(text: str, prompt: str) -> ServiceAnswer:
    try:
        return _answer(json.loads(text), prompt)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        what = f"The service's answer could not be read: {text[:200]!r}."
        raise agent_crashed(f"{what} {_FORMS}") from None


def _answer(given: Any, prompt: str) -> ServiceAnswer:
    if isinstance(given, str):
        return ServiceAnswer(given, [], {})
    if isinstance(given, list) or "role" in given:
        given = {"messages": given if isinstance(given, list) else [given]}
    reply = next((given[key] for key in _TEXT_KEYS if isinstance(given.get(key), str)), None)
    messages = given["messages"] if reply is None else given.get("messages", [])
    # A service may send the whole conversation back. Only what follows the user's words is new.
    for place, message in reversed(list(enumerate(messages))):
        if _role(message) in ("user", "human") and prompt in _text(message.get("content")):
            messages = messages[place + 1 :]
            break
    said = [_text(m.get("content")) for m in messages if _role(m) in ("assistant", "ai")]
    return ServiceAnswer(
        reply if reply is not None else said[-1] if said else "",
        [_call(call) for message in messages for call in _calls_in(message)],
        dict(result for message in messages for result in _results_in(message)),
    )


def _role(message: Item) -> str:
    return str(message.get("role") or message["type"])


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
    return "" if content is None else content if isinstance(content, str) else json.dumps(content)


def _blocks(message: Item, kind: str) -> list[Item]:
    content = message["content"] if isinstance(message.get("content"), list) else []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def _calls_in(message: Item) -> list[Item]:
    if _role(message) == "function_call":
        return [message]
    # LangChain repeats an Anthropic model's calls in the content.
    listed = [*(message.get("tool_calls") or ()), *(message.get("invalid_tool_calls") or ())]
    return listed or _blocks(message, "tool_use")


def _call(call: Item) -> RequestedCall:
    function = call.get("function", call)
    arguments = function.get("arguments", function.get("args", function.get("input", {})))
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call_id = str(call.get("call_id") or call.get("id") or "")
    return RequestedCall(call_id, str(function["name"]), written, parse_arguments(written))


def _results_in(message: Item) -> Iterator[tuple[str, str]]:
    if _role(message) == "tool":
        yield str(message.get("tool_call_id")), _text(message.get("content"))
    if _role(message) == "function_call_output":
        yield str(message.get("call_id")), _text(message.get("output"))
    for block in _blocks(message, "tool_result"):
        yield str(block.get("tool_use_id")), _text(block.get("content"))
