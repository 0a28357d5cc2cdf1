"""Instructions, tools and their starting state."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from sweepbench.spec.record import Record, Written

# What `import mcp` has each tool answer, unless the domain is live.
STUB_ANSWER = "Done."
# How the settings of an MCP server refer to one of the worker's variables.
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


class InPlace(Record):
    """The fingerprint of files that are not stored, and that each worker runs where they are."""

    # By anchor, such as `module shop`, and then by the path from it.
    digests: dict[str, dict[str, str]]
    # The program whose Python finds the modules. None for code that runs inside a worker.
    launcher: str | None = None


class Code(Record):
    """A user's Python file with its local imports and data files, by relative path."""

    entry: str
    files: dict[str, bytes]
    # The folders in which its imports are looked for, in order.
    search_path: tuple[str, ...] = (".",)
    # The names in `files` that may be run as programs.
    executables: tuple[str, ...] = ()
    in_place: InPlace | None = None


class Tool(Record):
    name: str
    description: str
    parameters: dict[str, Any]
    returns: Any = None
    # The tool is a function in the domain's code, not a fixed answer.
    in_code: bool = False
    # What the domain's MCP server calls it. None if it is not one of the server's tools.
    served_as: str | None = None

    @property
    def is_stub(self) -> bool:
        """Whether it gives one fixed answer to every call."""
        return not (self.in_code or self.served_as or self == RUN_COMMAND)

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


class McpSettings(Record):
    """An MCP server: a command that is started for each run, or a URL that all runs share."""

    command: tuple[str, ...] = ()
    """The program and its arguments. It runs in a copy of this folder."""
    env: tuple[str, ...] = ()
    """The names of the worker's variables that the command may see."""
    url: str | None = None
    """A streamable HTTP address."""
    headers: dict[str, str] = Field(default_factory=dict)
    """Each header's variable: NAME, or text such as `Bearer ${NAME}`."""
    rename: dict[str, str] = Field(default_factory=dict)
    """The server's name for a tool, mapped to the agent's."""

    @property
    def header_templates(self) -> dict[str, str]:
        return header_templates(self.headers)


def header_templates(headers: Mapping[str, str]) -> dict[str, str]:
    """Each value with its variable written as ${NAME}."""
    return {
        header: text if VARIABLE.search(text) else f"${{{text}}}"
        for header, text in headers.items()
    }


class FolderEntry(Record):
    """A file, a link, or else a folder."""

    content: bytes | None = None
    executable: bool = False
    link: str | None = None


class DomainSettings(Record):
    """The keys of domain.yaml that are stored as they are written. A new key is added here."""

    name: Annotated[str, Written(inferred=True)]
    """If given, the folder's name."""
    description: str = ""
    """One sentence. Routers and search see only this."""
    instructions: str = ""
    """Goes into the system prompt."""
    requires: tuple[str, ...] = ()
    """Helper domains: loaded, never counted."""
    reply_tool: str | None = None
    """The tool that carries the final answer."""
    # Once the domain is read, this is set whenever `reply_tool` is.
    reply_argument: str | None = None
    """Its argument that holds the text."""
    state: dict[str, Any] = Field(default_factory=dict)
    """The starting state."""
    workspace: str | None = None
    """A state key that maps paths to text. The judge sees its diff."""
    shell: bool = False
    """Adds the tool run_command, which works on the workspace."""
    sandbox_environment: str | None = None
    """A prepared environment, such as a venv, by its absolute path on each worker."""
    sandbox_programs: tuple[str, ...] = ()
    """Programs that its commands and checks need, such as node."""
    mcp: McpSettings | None = None
    """An MCP server whose tools are called for real."""
    setup: str | None = None
    """file.py:function, run before each run."""
    teardown: str | None = None
    """file.py:function, run after each run, even after a fault."""
    tau2: str | None = None
    """The tau2-bench domain that runs its tools, as `import tau2` writes it."""
    recorded: bool = False
    """Its tools answer from each task's recorded_calls."""
    bare_instructions: bool = False
    """Its instructions get no heading, and replace the default opening line."""
    validate_arguments: bool = True
    """Check a call against its tool's schema before it is run."""
    unknown_tool_error: str | None = None
    """The answer to a call of a tool that does not exist; {name} is its name."""


class Domain(DomainSettings):
    """A domain with everything that its folder holds."""

    # This includes the schemas of the functions in tools.py, so workers need not derive them.
    tools: tuple[Tool, ...] = ()
    # Tools that only the simulated user may call.
    user_tools: tuple[Tool, ...] = ()
    # The text files of its documents/ folder by stem, for `retrieve_context`.
    documents: dict[str, str] = Field(default_factory=dict)
    code: Code | None = None
    # The files of its `workspace_folder` that are not text. Only commands see them.
    workspace_binaries: dict[str, bytes] = Field(default_factory=dict)
    # The code of `setup` and `teardown`, by reference.
    hook_code: dict[str, Code] = Field(default_factory=dict)
    # What the working folder of its MCP command starts with, by relative path.
    server_folder: dict[str, FolderEntry] = Field(default_factory=dict)
    # A hash of each tool that its MCP server listed at submit, by the server's name for it.
    server_listing: dict[str, str] = Field(default_factory=dict)

    @property
    def is_shared(self) -> bool:
        """Whether its tools act on something that outlives a run."""
        return bool(self.mcp and self.mcp.url)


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
