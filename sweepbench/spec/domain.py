"""Instructions, tools and their starting state."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from sweepbench.spec.record import Record


class Code(Record):
    """A user's Python file with its local imports and data files, by relative path."""

    entry: str
    files: dict[str, bytes]
    # The folders in which its imports are looked for, in order.
    search_path: tuple[str, ...] = (".",)


class Tool(Record):
    name: str
    description: str
    parameters: dict[str, Any]
    returns: Any = None
    # The tool is a function in the domain's code, not a fixed answer.
    in_code: bool = False

    def definition(self) -> dict[str, Any]:
        """The tool as Chat Completions takes it."""
        function = {"name": self.name, "description": self.description}
        return {"type": "function", "function": function | {"parameters": self.parameters}}


class Domain(Record):
    """A domain as read. `tools` holds the schemas of tools.py too, so workers derive none."""

    name: str
    description: str = ""
    instructions: str = ""
    requires: tuple[str, ...] = ()
    reply_tool: str | None = None
    # The reply tool's argument that holds the text. Set whenever `reply_tool` is.
    reply_argument: str | None = None
    state: dict[str, Any] = Field(default_factory=dict)
    workspace: str | None = None
    tools: tuple[Tool, ...] = ()
    # The text files of its documents/ folder by stem, for `retrieve_context`.
    documents: dict[str, str] = Field(default_factory=dict)
    code: Code | None = None


def by_domain(
    values: Mapping[str, Any], states: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Sort a task's `state` or `expected_state` by the domain that each key is about.

    A key belongs to every domain whose state has it; failing that it may name a domain;
    failing that it belongs to the first domain.
    """
    sorted_values: dict[str, dict[str, Any]] = {name: {} for name in states}
    for key, value in values.items():
        owners = [name for name, state in states.items() if key in state]
        if not owners and key in states and isinstance(value, dict):
            sorted_values[key] |= value
            continue
        for owner in owners or list(states)[:1]:
            sorted_values[owner][key] = value
    return sorted_values
