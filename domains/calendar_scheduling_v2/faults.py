"""Makes a call fail once, as a task's `state` asks.

Each item of `state["faults"]` has a `tool` and the `error` that it gives. With `arguments`, only a
call that has those values fails. With `takes_effect`, the call does its work and then fails, as
when an answer is lost on its way back.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any


def may_fail(tool: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(tool)
    def call(state: dict[str, Any], **arguments: Any) -> Any:
        for fault in state["faults"]:
            if fault["tool"] == tool.__name__ and _holds(arguments, fault.get("arguments", {})):
                # The tool runs either way, so input that it rejects does not use the fault up.
                tool(state if fault.get("takes_effect") else copy.deepcopy(state), **arguments)
                state["faults"].remove(fault)
                raise ValueError(fault["error"])
        return tool(state, **arguments)

    return call


def _holds(arguments: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return wanted.items() <= arguments.items()
