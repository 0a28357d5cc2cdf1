"""Reads one domain's folder."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from sweepbench.diagnostics import (
    Place,
    Unreadable,
    listing,
    place_of,
    problem_count,
    reporting_unreadable,
    shown,
)
from sweepbench.json_schema.tool_schema import current_schema, schema_problems
from sweepbench.loading.capture.python import capture_folder, files_under, trying_out
from sweepbench.loading.domains.live import with_live_parts
from sweepbench.loading.domains.workspace import read_folder
from sweepbench.loading.fields import (
    as_list,
    check_name,
    check_unique,
    items_of,
    read_record,
    read_valid_fields,
)
from sweepbench.loading.formats.files import DOCUMENT_SUFFIXES, is_file, read_text
from sweepbench.loading.formats.yaml_file import read_mapping
from sweepbench.spec.domain import RUN_COMMAND, Code, Domain, DomainSettings, Tool
from sweepbench.spec.record import Record
from sweepbench.system import extras
from sweepbench.usercode.functions import find_tools

TOOL_NAME = "[A-Za-z0-9_-]{1,64}"
# Some providers reject a longer description.
_LONGEST_DESCRIPTION = 1024
_REPLY_ARGUMENTS = ("body", "text", "message", "content", "answer", "reply", "response")


class FixedTool(Record):
    """A tool that always gives the same answer."""

    name: str = Field(json_schema_extra={"pattern": f"^{TOOL_NAME}$"})
    """Letters, digits, _ and -; 64 at most."""
    description: str = ""
    """What the model is told that the tool does."""
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema of type object."""
    returns: Any = None
    """The answer to every valid call."""


class DomainFile(DomainSettings):
    """Instructions, tools and their starting state."""

    tools: tuple[FixedTool, ...] = ()
    """Tools with a fixed answer."""
    user_tools: tuple[FixedTool, ...] = ()
    """Tools that only the simulated user may call."""
    workspace_folder: str | None = None
    """A folder, from this one, whose files the workspace starts with."""


def domain_file(folder: Path) -> Path | None:
    return next(filter(is_file, (folder / "domain.yaml", folder / "domain.yml")), None)


def read_domain(file: Path, *, live: bool = True) -> tuple[Domain, Place] | None:
    """The domain and its file's place; None if it has a mistake. `live` asks its server."""
    before, folder = problem_count(), file.parent
    try:
        data, place = read_mapping(file, "`instructions` and `tools`")
        documents = _documents(folder / "documents")
    except Unreadable as error:
        error.place.report(error.what)
        return None
    check_name(folder.name, place)
    settings = data | {"tools": (), "user_tools": ()}
    written = read_valid_fields(DomainFile, settings, {"name": folder.name}, place)
    if written.name != folder.name:
        what = f"a domain is named by its folder, {shown(folder.name)}."
        (place / "name").report(f"{what} Remove this key, or rename the folder.")
    before_tools = problem_count()
    code, tools = None, list[tuple[Tool, Place]]()
    with reporting_unreadable():
        code, tools = (_tau2_code(file), []) if written.tau2 else _code_tools(file, written.state)
    user_tools = _fixed_tools(data.get("user_tools"), place / "user_tools")
    tools += _fixed_tools(data.get("tools"), place / "tools")
    if written.shell:
        tools.append((RUN_COMMAND, place / "shell"))
    stored = {name: getattr(written, name) for name in DomainSettings.model_fields}
    domain = Domain(**stored, documents=documents, code=code)
    if live and problem_count() == before:
        with reporting_unreadable():
            domain = with_live_parts(domain, folder, place)
    tools += [(tool, place / "mcp") for tool in domain.tools]
    check_unique(((tool.name, at) for tool, at in tools + user_tools), "tool name")
    for tool, at in tools + user_tools:
        _check_tool(tool, at)
    _check_workspace(written, place)
    if problem_count() > (before if written.mcp else before_tools):
        return None
    by_name = {tool.name: tool for tool, _ in tools}
    fields: dict[str, Any] = {
        "tools": tuple(by_name.values()),
        "user_tools": tuple(tool for tool, _ in user_tools),
        "reply_argument": _reply_argument(written, by_name, place),
    }
    if written.workspace_folder and (key := written.workspace):
        at = place / "workspace_folder"
        texts, fields["workspace_binaries"] = read_folder(folder / written.workspace_folder, at)
        # A file that is written in the state wins.
        fields["state"] = written.state | {key: texts | written.state[key]}
    return (domain.model_copy(update=fields), place) if problem_count() == before else None


def _documents(folder: Path) -> dict[str, str]:
    paths = [path for path in files_under(folder) if path.suffix.lower() in DOCUMENT_SUFFIXES]
    names = [path.relative_to(folder).with_suffix("").as_posix() for path in paths]
    check_unique(zip(names, map(place_of, paths), strict=True), "document name")
    return {name: read_text(path) for name, path in zip(names, paths, strict=True)}


def _code_tools(file: Path, state: dict[str, Any]) -> tuple[Code | None, list[tuple[Tool, Place]]]:
    entry = file.with_name("tools.py")
    if not entry.is_file():
        return None, []
    code, root = capture_folder(entry, without=file)
    with trying_out(place_of(entry), root):
        found = [(tool, place_of(entry, line)) for line, tool in find_tools(code, state)]
    if not found:
        place_of(entry).notice("it defines no public function, so it adds no tool.")
    for problem, at in found:
        if isinstance(problem, str):
            at.report(problem)
    return code, [(tool, at) for tool, at in found if isinstance(tool, Tool)]


def _tau2_code(file: Path) -> Code:
    try:
        extras.TAU2.require()
    except extras.MissingExtra as error:
        raise Unreadable(place_of(file), str(error)) from None
    return capture_folder(file.with_name("load_tau2.py"), without=file).code


def _fixed_tools(value: Any, place: Place) -> list[tuple[Tool, Place]]:
    tools = []
    for item, at in items_of(as_list(value), place):
        if written := read_record(FixedTool, item, at):
            parameters = current_schema(written.parameters)
            tools.append((Tool(**dict(written) | {"parameters": parameters}), at))
            for path, what in schema_problems(written.parameters):
                (at / "parameters").under(path).report(what)
    return tools


def _check_tool(tool: Tool, place: Place) -> None:
    if not re.fullmatch(TOOL_NAME, tool.name):
        what = f"providers reject the tool name {shown(tool.name)}."
        how = ", under `rename`" if tool.served_as else ""
        place.report(f"{what} Use 1 to 64 ASCII letters, digits, _ and -{how}.")
    if len(tool.description) > _LONGEST_DESCRIPTION:
        what = f"the description of {tool.name} has {len(tool.description):,} characters."
        place.notice(f"{what} Some providers reject more than {_LONGEST_DESCRIPTION:,}.")


def _check_workspace(written: DomainFile, place: Place) -> None:
    key = written.workspace
    if key is not None and not isinstance(written.state.get(key), dict):
        what = f"the state has no mapping called {shown(key)}."
        others = [other for other in written.state if other != key]
        fix = f"Add `{key}: {{}}` under state."
        (place / "workspace").report_unknown(what, key, others, fix)
    for name in ("shell", "workspace_folder", "sandbox_environment", "sandbox_programs"):
        if key is None and getattr(written, name):
            fix = "Add `workspace: files`, and `files: {}` under state."
            (place / name).report(f"it needs a workspace. {fix}")
    if written.workspace_folder and written.mcp and written.mcp.command:
        what = "the server's workspace is the domain's own folder. Remove this key."
        (place / "workspace_folder").report(what)
    if written.sandbox_environment and not Path(written.sandbox_environment).is_absolute():
        what = "each worker looks for it on its own disk, so give an absolute path."
        (place / "sandbox_environment").report(what)


def _reply_argument(written: DomainFile, tools: dict[str, Tool], place: Place) -> str | None:
    name, argument = written.reply_tool, written.reply_argument
    if name is None:
        if argument is not None:
            (place / "reply_argument").report("there is no reply_tool. Name one.")
        return None
    if name not in tools:
        what, fix = f"this domain has no tool {shown(name)}.", "Name one of its own tools."
        (place / "reply_tool").report_unknown(what, name, tools, fix)
        return None
    properties = tools[name].parameters.get("properties", {})
    choices = f"Its arguments are {listing(properties)}." if properties else "Give it an argument."
    if argument is not None:
        if argument not in properties:
            what = f"{name} has no argument {shown(argument)}."
            (place / "reply_argument").report_unknown(what, argument, properties, choices)
        return argument
    texts = [
        k for k, v in properties.items() if v is True or (v and v.get("type", "string") == "string")
    ]
    likely = texts if len(texts) == 1 else [key for key in texts if key in _REPLY_ARGUMENTS]
    if len(likely) == 1:
        return str(likely[0])
    what = f"it is not clear which argument of {name} holds the reply. Add reply_argument."
    (place / "reply_tool").report(f"{what} {choices}")
    return None
