"""The items for calls to tools that the client runs, to and from calls of plain functions."""

from collections.abc import Mapping
from typing import Any

from sweepbench.protocols.common.client_tools import custom_input
from sweepbench.protocols.common.lenient import as_object, as_text
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.source import Declarations
from sweepbench.protocols.wire import Json

# By the type of a tool: the type of a call to it, and the field that holds the call's arguments.
_CALLS = {
    "function": ("function_call", "arguments"),
    "custom": ("custom_tool_call", "input"),
    "apply_patch": ("apply_patch_call", "operation"),
    "shell": ("shell_call", "action"),
    "local_shell": ("local_shell_call", "action"),
    "computer": ("computer_call", "action"),
    "tool_search": ("tool_search_call", "arguments"),
}
_KINDS = {call: kind for kind, (call, _) in _CALLS.items()}


def is_client_tool(tool: Json) -> bool:
    kind = as_text(tool.get("type"))
    is_searched_here = kind != "tool_search" or tool.get("execution") == "client"
    return kind in _CALLS and is_searched_here and not _is_remote(tool)


def is_call(item: Json) -> bool:
    return as_text(item.get("type")) in _KINDS and not _is_remote(item)


def is_result(item: Json) -> bool:
    kind = as_text(item.get("type"))
    is_output = kind.endswith("_output") and kind.removesuffix("_output") in _KINDS
    return (is_output or kind == "tool_search_output") and not _is_remote(item)


def _is_remote(fields: Json) -> bool:
    place = as_text(as_object(fields.get("environment")).get("type"))
    return place.startswith("container") or fields.get("execution") == "server"


def as_function_call(item: Json, declarations: Declarations) -> Json:
    """The call with the `name` that the neutral request has for its tool, and `arguments`."""
    kind = _KINDS[item["type"]]
    name, arguments = item.get("name", kind), item.get(_CALLS[kind][1])
    if namespace := item.get("namespace"):
        name = qualified if (qualified := f"{namespace}__{name}") in declarations else name
    if kind == "custom":
        arguments = {"input": arguments}
    elif "actions" in item:
        arguments = {"actions": item["actions"]}
    return item | {"name": name, "arguments": arguments}


def call_item(call: RequestedCall, function: Mapping[str, Any], declarations: Declarations) -> Json:
    """`function` has the name and the arguments, as they are written for a plain function."""
    declared = declarations.get(call.name)
    kind = declared.kind if declared else "function"
    item_type, field = _CALLS[kind]
    item: Json = {"type": item_type, **function, "call_id": call.id}
    if declared is None:
        return item
    if kind not in ("function", "custom"):
        search = {"execution": "client"} if kind == "tool_search" else {}
        return {"type": item_type, field: call.arguments or {}, "call_id": call.id} | search
    item["name"] = declared.written["name"]
    if kind == "custom":
        del item["arguments"]
        item["input"] = custom_input(call)
    return item | {"namespace": declared.namespace} if declared.namespace else item
