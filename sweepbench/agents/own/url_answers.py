"""Reads the JSON with which a `url` agent answers: text, or the messages of its run."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)

from sweepbench.agents.own.contract import agent_crashed
from sweepbench.llm.completion import RequestedCall, parse_arguments

_TEXT_KEYS = ("reply", "text", "content", "output", "answer")
_FORMS = 'Answer with text, {"reply": text}, or {"messages": [...]} in Chat Completions form.'


@dataclass(frozen=True)
class ServiceAnswer:
    reply: str
    calls: list[RequestedCall] = field(default_factory=list)
    # By the id of the call.
    results: dict[str, str] = field(default_factory=dict)


def read_answer(text: str, prompt: str) -> ServiceAnswer:
    try:
        return _answer(json.loads(text), prompt)
    except (ValueError, LookupError, TypeError, AttributeError, NotImplementedError):
        what = f"The service's answer could not be read: {text[:200]!r}."
        raise agent_crashed(f"{what} {_FORMS}") from None


def _answer(given: Any, prompt: str) -> ServiceAnswer:
    if isinstance(given, str):
        return ServiceAnswer(given)
    if isinstance(given, list) or "role" in given:
        given = {"messages": given if isinstance(given, list) else [given]}
    reply = next((given[key] for key in _TEXT_KEYS if isinstance(given.get(key), str)), None)
    if reply is not None and "messages" not in given:
        return ServiceAnswer(reply)
    listed = [(raw, _without_calls(raw)) for raw in given["messages"]]
    # A service may send the whole conversation back. Only what follows the user's words is new.
    asked_at = [
        n for n, (_, m) in enumerate(listed) if isinstance(m, HumanMessage) and m.text == prompt
    ]
    new = listed[asked_at[-1] + 1 :] if asked_at else listed
    said = [message for _, message in new if isinstance(message, AIMessage)]
    return ServiceAnswer(
        reply if reply is not None else str(said[-1].text) if said else "",
        [_call(call) for raw, _ in new for call in _raw_calls(raw)],
        {m.tool_call_id: str(m.text) for _, m in new if isinstance(m, ToolMessage)},
    )


def _without_calls(raw: dict[str, Any]) -> BaseMessage:
    """LangChain would raise on a call whose arguments are not JSON, which we must score."""
    kept = {key: raw[key] for key in ("role", "type", "tool_call_id") if key in raw}
    [message] = convert_to_messages([kept | {"content": raw.get("content") or ""}])
    return message


def _raw_calls(raw: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = raw["content"] if isinstance(raw.get("content"), list) else []
    in_content = [b for b in blocks if isinstance(b, dict) and b.get("type") == "tool_use"]
    return raw.get("tool_calls") or in_content


def _call(raw: dict[str, Any]) -> RequestedCall:
    """OpenAI writes `function.arguments`, LangChain `args`, and Anthropic `input`."""
    function = raw.get("function", raw)
    arguments = next((function[k] for k in ("arguments", "args", "input") if k in function), {})
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    name = str(function["name"])
    return RequestedCall(str(raw.get("id") or ""), name, written, parse_arguments(written))
