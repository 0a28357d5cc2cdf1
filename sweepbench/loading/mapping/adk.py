"""A case of an eval set of Google's Agent Development Kit, as a task."""

from typing import Any

from sweepbench.diagnostics import Place, Unreadable
from sweepbench.protocols.common.lenient import as_object, as_objects


def is_adk_case(row: dict[str, Any]) -> bool:
    """In the older form, a case has a name, and its turns are under `data`."""
    turns = as_objects(_get(row, "conversation") or row.get("data"))
    is_older = "name" in row and any("expected_tool_use" in turn for turn in turns)
    return is_older or any(_get(turn, "user_content") for turn in turns)


def adk_task(case: dict[str, Any], place: Place) -> dict[str, Any]:
    turns = as_objects(_get(case, "conversation") or case.get("data"))
    asked = [turn.get("query") or _text(_get(turn, "user_content"), place) for turn in turns]
    replies = [
        turn.get("reference") or _text(_get(turn, "final_response"), place) for turn in turns
    ]
    session = as_object(_get(case, "session_input") or case.get("initial_session"))
    rubrics = [rubric for owner in (case, *turns) for rubric in as_objects(owner.get("rubrics"))]
    task = {
        "task_id": _get(case, "eval_id") or case.get("name"),
        "prompt": asked[0],
        "follow_ups": asked[1:],
        "agent_inputs": session.get("state"),
        "acceptance_criteria": [_get(_get(r, "rubric_content"), "text_property") for r in rubrics],
    }
    if len(turns) > 1 and all(replies):
        task["reference_replies"] = replies
    else:
        task["reference_reply"] = replies[-1]
    task = {field: value for field, value in task.items() if value}
    if not any(_get(turn, "intermediate_data") or "expected_tool_use" in turn for turn in turns):
        return task | {"gold_end_state": replies[-1]}
    calls = [
        call | ({"after_message": number} if number > 1 else {})
        for number, turn in enumerate(turns, start=1)
        for call in _calls(turn)
    ]
    return task | {"expected_tool_calls": calls}


def _calls(turn: dict[str, Any]) -> list[dict[str, Any]]:
    data = _get(turn, "intermediate_data")
    events = as_objects(_get(data, "invocation_events"))
    parts = [part for event in events for part in as_objects(_get(event.get("content"), "parts"))]
    made = as_objects(_get(data, "tool_uses") or turn.get("expected_tool_use"))
    made += as_objects([_get(part, "function_call") for part in parts])
    calls: list[dict[str, Any]] = [
        {
            "name": c.get("name") or c.get("tool_name"),
            "args": c.get("args") or c.get("tool_input") or {},
        }
        for c in made
    ]
    # A hand-off between the kit's agents is not scored.
    return [c for c in calls if (c["name"], *c["args"]) != ("transfer_to_agent", "agent_name")]


def _text(content: Any, place: Place) -> str:
    parts = as_objects(_get(content, "parts"))
    if any(_get(part, "inline_data") or _get(part, "file_data") for part in parts):
        raise Unreadable(place, "a message holds more than text, such as an image. Remove it.")
    return "\n".join(
        str(part["text"]) for part in parts if part.get("text") and not part.get("thought")
    )


def _get(fields: Any, key: str) -> Any:
    """The kit writes keys in snake case or in camel case."""
    first, *others = key.split("_")
    return as_object(fields).get(key) or as_object(fields).get(
        first + "".join(map(str.title, others))
    )
