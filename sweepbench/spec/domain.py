"""Instructions, tools and their starting state."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from sweepbench.spec.record import Record, Written


class Code(Record):
    """A user's Python file with its local imports and data files, by relative path."""

    entry: str
    files: dict[str, bytes]
    # The folders in which its imports are looked for, in order.
    search_path: tuple[str, ...] = (".",)
    # The names in `files` that may be run as programs.
    executables: tuple[str, ...] = ()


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


RUN_COMMAND = Tool(
    name="run_command",
    description=(
        "Run a shell command in the workspace's root, and return its output and exit code. "
        "There is no network. Only the workspace's files last from one command to the next."
    ),
    parameters={
        "type": "object",
        "properties": {
            "command": {"type": "string", "description": "Such as: python -m pytest -q"},
        },
        "required": ["command"],
        "additionalProperties": False,
    },
)


class DomainSettings(Record):
    """The keys of domain.yaml that are stored as they are written. A new key is added here."""

    name: Annotated[str, Written(inferred=True)] = Field(description="If given, the folder's name.")
    description: str = Field(
        default="", description="One sentence. Routers and search see only this."
    )
    instructions: str = Field(default="", description="Goes into the system prompt.")
    requires: tuple[str, ...] = Field(
        default=(), description="Helper domains: loaded, never counted."
    )
    reply_tool: str | None = Field(
        default=None, description="The tool that carries the final answer."
    )
    # Once the domain is read, this is set whenever `reply_tool` is.
    reply_argument: str | None = Field(
        default=None, description="Its argument that holds the text."
    )
    state: dict[str, Any] = Field(default_factory=dict, description="The starting state.")
    workspace: str | None = Field(
        default=None, description="A state key that maps paths to text. The judge sees its diff."
    )
    shell: bool = Field(
        default=False, description="Adds the tool run_command, which works on the workspace."
    )
    sandbox_environment: str | None = Field(
        default=None,
        description="A prepared environment, such as a venv, by its absolute path on each worker.",
    )
    sandbox_programs: tuple[str, ...] = Field(
        default=(), description="Programs that its commands and checks need, such as node."
    )


class Domain(DomainSettings):
    """A domain with everything that its folder holds."""

    # This includes the schemas of the functions in tools.py, so workers need not derive them.
    tools: tuple[Tool, ...] = ()
    # The text files of its documents/ folder by stem, for `retrieve_context`.
    documents: dict[str, str] = Field(default_factory=dict)
    code: Code | None = None
    # The files of its `workspace_folder` that are not text. Only commands see them.
    workspace_binaries: dict[str, bytes] = Field(default_factory=dict)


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
