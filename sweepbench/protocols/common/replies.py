"""What every wire does with a reply: it reads the calls and the cost, and checks the ending."""

import json
from typing import Any

from sweepbench.protocols.common.lenient import as_amount, as_object, as_text
from sweepbench.protocols.common.thinking import without_thinking
from sweepbench.protocols.completion import Completion, ErrorInBody, RequestedCall, parse_arguments

# How servers say that the model stopped of its own accord, in lower case.
_NORMAL = frozenset(
    {"stop", "stop_sequence", "stop_word", "stop_token", "stopped", "end", "end_turn", "endturn"}
    | {"eos", "eos_token", "eot", "end_of_turn", "end_of_sequence", "endoftext", "normal", "done"}
    | {"complete", "completed", "finish", "finished", "success"}
    | {"tool_calls", "tool_call", "tool_use", "function_call", "function_calls"}
)
# How servers say that they do not know.
_UNSTATED = ("", "null", "none")


def checked(completion: Completion, detail: str = "") -> Completion:
    """The completion with its thinking set apart, or `ErrorInBody` if its ending is not known.

    Such a reply may be cut short through no fault of the model's. It is not used even if it looks
    whole, since keeping only the good ones would raise the pass rate.
    """
    completion = without_thinking(completion)
    finish = (completion.finish_reason or "").lower()
    if completion.ending or finish in _NORMAL:
        return completion
    if finish not in _UNSTATED:
        said = f"the generation ended in {completion.finish_reason}"
        message = f"{said}: {detail}" if detail else said
        raise ErrorInBody({"code": completion.finish_reason, "message": message})
    if completion.is_empty:
        raise ErrorInBody("the reply is empty, and does not say why it ended")
    return completion


def no_message_in(body: dict[str, Any]) -> ErrorInBody:
    # Some servers put an error's fields at the top.
    said = body.get("message") or body.get("detail")
    return ErrorInBody(body if said else "the reply holds no message")


def read_calls(
    calls: list[dict[str, Any]], id_field: str, id_stem: str
) -> tuple[RequestedCall, ...]:
    by_id: dict[str, RequestedCall] = {}
    for place, call in enumerate(calls):
        call_id = as_text(call.get(id_field))
        if not call_id or call_id in by_id:
            call_id = f"call_{id_stem}_{place}"
        given = call.get("arguments")
        raw = given if isinstance(given, str) else "" if given is None else json.dumps(given)
        by_id[call_id] = RequestedCall(
            call_id, as_text(call.get("name")), raw, parse_arguments(raw), call.get("extra_content")
        )
    return tuple(by_id.values())


def reported_cost(usage: dict[str, Any]) -> float | None:
    """OpenRouter's `cost`. With the user's own key it is only a fee, on top of the host's bill."""
    cost = as_amount(usage.get("cost"))
    if cost is None or not usage.get("is_byok"):
        return cost
    upstream = as_amount(as_object(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else cost + upstream
