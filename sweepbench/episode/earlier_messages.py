"""A task's `earlier_messages`, as one side's model is shown them."""

import json

from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.messages import Message
from sweepbench.spec.task import Task


def history_of(task: Task, role: str) -> list[Message]:
    """Each side is the assistant in its own history, and sees none of the other's calls."""
    history = []
    for number, message in enumerate(task.earlier_messages):
        if message.role == role:
            calls = {f"call_{number}_{place}": call for place, call in enumerate(message.calls)}
            requested = tuple(
                RequestedCall(id_, call.name, json.dumps(call.arguments), call.arguments)
                for id_, call in calls.items()
            )
            history.append(Message("assistant", message.text, calls=requested))
            history += [Message("tool", call.result, call_id=id_) for id_, call in calls.items()]
        elif not message.calls:
            history.append(Message("user", message.text))
    return history
