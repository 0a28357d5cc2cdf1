"""Reads the keys of domain.yaml that reach outside the worker: `mcp`, `setup` and `teardown`."""

import inspect
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from sweepbench.credentials.keys import redact
from sweepbench.credentials.named import secrets_in_command
from sweepbench.credentials.scanner import Sought, scan
from sweepbench.diagnostics import Place, Unreadable, looks_like_key, problem_count, shown
from sweepbench.errors import ToolUnavailable
from sweepbench.json_schema.drafts import upgraded
from sweepbench.json_schema.tool_schema import schema_problems
from sweepbench.loading.capture.python import capture_file
from sweepbench.loading.domains.mcp_folder import capture_server_folder, texts_of
from sweepbench.loading.formats.files import is_file
from sweepbench.loading.formats.json_text import json_data
from sweepbench.loading.sweep.headers import check_headers
from sweepbench.loading.sweep.mcp_tools import ask_server
from sweepbench.mcp.server import tool_hashes
from sweepbench.spec.domain import Code, Domain, DomainSettings, McpSettings, Tool
from sweepbench.spec.record import restore
from sweepbench.usercode.code import CodeError, find_function
from sweepbench.usercode.hooks import unknown_parameters

_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_USE_A_VARIABLE = "domain.yaml is stored with the sweep, so keep the secret in a variable"


def read_live_parts(
    written: DomainSettings, code: Code | None, folder: Path, place: Place
) -> tuple[dict[str, Any], list[Tool]]:
    """The fields that these keys give the domain, and its server's tools."""
    before = problem_count()
    fields: dict[str, Any] = {"hook_code": {}}
    try:
        for key in ("setup", "teardown"):
            if reference := getattr(written, key):
                hook = _hook_code(reference, code, folder, place / key)
                fields["hook_code"][reference] = hook
        if written.mcp is None:
            return fields, []
        _check_server(written.mcp, place / "mcp")
        if written.shell:
            what = "a domain has a shell or an MCP server, not both. Split it into two domains."
            (place / "shell").report(what)
        if written.mcp.command:
            fields["server_folder"] = capture_server_folder(folder, place / "mcp")
            if (where := written.workspace) and isinstance(written.state.get(where), dict):
                files = texts_of(fields["server_folder"]) | written.state[where]
                fields["state"] = written.state | {where: files}
        if problem_count() > before:
            return fields, []
        settings = {name: getattr(written, name) for name in DomainSettings.model_fields}
        offer = ask_server(Domain(**settings | fields))
    except Unreadable as error:
        error.place.report(error.what)
        return fields, []
    except ToolUnavailable as error:
        (place / "mcp").report(f"the server did not list its tools: {error}")
        return fields, []
    for why in offer.left_out:
        (place / "mcp").notice(why)
    fields["server_listing"] = tool_hashes(offer.tools)
    fields["instructions"] = written.instructions or offer.instructions
    return fields, _offered(offer.tools, written.mcp, place / "mcp")


def usable_schema(tool: Tool, place: Place) -> dict[str, Any]:
    """Some providers refuse older drafts, and some an object without `properties`."""
    schema = upgraded(json_data(tool.parameters, place))
    schema.setdefault("properties", {})
    for _, what in schema_problems(schema):
        raise Unreadable(place, what)
    return schema


def _offered(listed: list[Tool], server: McpSettings, place: Place) -> list[Tool]:
    names = [tool.name for tool in listed]
    for name in server.rename.keys() - names:
        what = f"the server has no tool {shown(name)}."
        (place / "rename").report_unknown(what, name, names, "Remove it.")
    tools: dict[str, Tool] = {}
    for tool in listed:
        try:
            schema = usable_schema(tool, place)
        except Unreadable as error:
            place.notice(f"left out {shown(tool.name)}. In its schema, {error.what}")
            continue
        name = server.rename.get(tool.name, tool.name)
        ours = Tool(name=name, description=tool.description, parameters=schema, served_as=tool.name)
        tools.setdefault(tool.name, restore(Tool, redact(ours.stored())))
    return list(tools.values())


def _check_server(server: McpSettings, place: Place) -> None:
    """No message quotes a value, since it may be a secret."""
    if bool(server.command) == bool(server.url):
        place.report("give either `command` or `url`.")
    elif server.url and server.env:
        (place / "env").report("it is for a command. For a url, use `headers`.")
    elif server.command and server.headers:
        (place / "headers").report("they are for a url. For a command, use `env`.")
    if len(server.command) == 1 and " " in server.command[0] and "/" not in server.command[0]:
        (place / "command").report("write it as a list of words, such as [python, server.py].")
    if server.url and not re.match(r"https?://|\$\{", server.url, re.IGNORECASE):
        (place / "url").report("it must start with http:// or https://.")
    for index, name in enumerate(server.env):
        if not _NAME.fullmatch(name) or looks_like_key(name):
            (place / "env" / index).report(f"{_USE_A_VARIABLE}, and write only its name.")
    check_headers(server.headers, place / "headers")
    for key, words in (("url", [server.url or ""]), ("command", server.command)):
        if any(secrets_in_command(words)) or scan(" ".join(words), Sought.NAMED_KEYS):
            (place / key).report(f"{_USE_A_VARIABLE}, and write ${{NAME}} in its place.")


def _hook_code(reference: str, tools: Code | None, folder: Path, place: Place) -> Code:
    file, _, name = reference.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise Unreadable(place, f"found {shown(reference)}. Write file.py:function.")
    if not is_file(folder / file) or not (folder / file).resolve().is_relative_to(folder.resolve()):
        raise Unreadable(place, f"there is no file {shown(file)} in the domain's folder.")
    code = tools if tools and file == tools.entry else capture_file(folder / file, [folder]).code
    if code is tools and not name.startswith("_"):
        what = f"the agent would get {name} as a tool."
        raise Unreadable(place, f"{what} Call it _{name}, or move it to another file.")
    try:
        with redirect_stdout(sys.stderr):
            function = find_function(reference, code)
    except CodeError as error:
        raise Unreadable(place, str(error)) from None
    inner = inspect.unwrap(function)
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        what = f"{name} has a `yield`, so calling it would run nothing."
        raise Unreadable(place, f"{what} Split it into a `setup` and a `teardown`.")
    if unknown := unknown_parameters(function):
        what = f"{name} needs {shown(unknown[0])}, but can be given only `state` and `folder`."
        raise Unreadable(place, what)
    return code
