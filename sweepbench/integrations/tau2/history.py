"""Turns a task's `message_history` into the fields with which our conversations open."""

from typing import Any


def opening_fields(history: list[Any]) -> dict[str, Any]:
    """The user's last words become the prompt, and the agent's last words the greeting."""
    earlier, fields = list(history), {}
    for role, field in (("user", "prompt"), ("assistant", "agent_greeting")):
        if earlier and earlier[-1].role == role and not earlier[-1].tool_calls:
            fields[field] = earlier.pop().content
    if earlier and "agent_greeting" not in fields:
        raise ValueError(
            "its message_history must end in a text of the agent's, or in the user's answer to one"
        )
    # In tau2, the results follow their calls in order.
    results = (message.content or "" for message in earlier if message.role == "tool")
    messages = [
        {
            "role": message.role,
            "text": message.content or "",
            "calls": [
                {"name": call.name, "arguments": call.arguments, "result": next(results)}
                for call in message.tool_calls or ()
            ],
        }
        for message in earlier
        if message.role != "tool"
    ]
    return fields | {"earlier_messages": messages or None}
