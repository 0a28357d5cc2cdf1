"""Reads the keys of domain.yaml that reach outside the worker: `mcp`, `setup` and `teardown`."""

import copy
import inspect
import re
import sys
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from sweepbench.credentials.keys import redact
from sweepbench.credentials.named import secrets_in_command
from sweepbench.credentials.scanner import Sought, scan
from sweepbench.credentials.variables import guard_environment
from sweepbench.diagnostics import Place, Unreadable, looks_like_key, problem_count, shown
from sweepbench.errors import ToolUnavailable
from sweepbench.json_schema.drafts import upgraded
from sweepbench.json_schema.tool_schema import schema_problems
from sweepbench.loading.capture.python import capture_file, trying_out
from sweepbench.loading.domains.mcp_folder import capture_server_folder, texts_of, write_folder
from sweepbench.loading.fields import check_headers
from sweepbench.loading.formats.files import is_file
from sweepbench.loading.formats.json_text import json_data
from sweepbench.mcp.server import SECONDS_TO_START, stderr_excerpt, tool_hashes
from sweepbench.spec.domain import Code, Domain, McpSettings, Tool
from sweepbench.spec.record import restore
from sweepbench.usercode.code import find_function
from sweepbench.usercode.hooks import bound_hook, unknown_parameters

_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_USE_A_VARIABLE = "domain.yaml is stored with the sweep, so keep the secret in a variable"


def with_live_parts(domain: Domain, folder: Path, place: Place) -> Domain:
    """With the code of its hooks, and with what its server offers, if that can be asked."""
    before = problem_count()
    hook_code = {
        reference: _hook_code(reference, domain.code, folder, place / key)
        for key, reference in (("setup", domain.setup), ("teardown", domain.teardown))
        if reference
    }
    fields: dict[str, Any] = {"hook_code": hook_code}
    if domain.mcp:
        _check_server(domain.mcp, place / "mcp")
        if domain.shell:
            what = "a domain has a shell or an MCP server, not both. Split it into two domains."
            (place / "shell").report(what)
        if domain.mcp.command:
            fields["server_folder"] = entries = capture_server_folder(folder, place / "mcp")
            if (key := domain.workspace) and isinstance(domain.state.get(key), dict):
                fields["state"] = domain.state | {key: texts_of(entries) | domain.state[key]}
    domain = domain.model_copy(update=fields)
    if domain.mcp is None or problem_count() > before:
        return domain
    try:
        return domain.model_copy(update=_ask_server(domain, domain.mcp, place / "mcp"))
    except ToolUnavailable as error:
        raise Unreadable(place / "mcp", f"the server did not list its tools: {error}") from None


def _ask_server(domain: Domain, server: McpSettings, place: Place) -> dict[str, Any]:
    """The fields that its listing gives the domain. No tool is called.

    The server meets what it will in a run: a copy of the folder, after `setup`.
    """
    from sweepbench.mcp.client import McpClient, over_http, over_stdio

    guard_environment()
    state, folder, log = copy.deepcopy(domain.state), None, None

    def run_hook(reference: str | None) -> None:
        try:
            if reference:
                with redirect_stdout(sys.stderr):
                    bound_hook(domain, reference, state, folder)()
        except Exception as error:
            raise ToolUnavailable(redact(f"{reference} raised {error!r}.")) from None

    with ExitStack() as stack:
        if server.command:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="sweepbench-mcp-")))
            write_folder(domain.server_folder, folder)
            log = stack.enter_context(TemporaryFile("w+"))
        stack.callback(run_hook, domain.teardown)
        run_hook(domain.setup)
        transport = over_stdio(server, folder, log) if folder and log else over_http(server)
        session = stack.enter_context(closing(McpClient(transport)))
        try:
            listed = session.tools.result(SECONDS_TO_START)
        except (ToolUnavailable, TimeoutError) as error:
            why = str(error) or f"it did not answer within {SECONDS_TO_START} seconds."
            raise ToolUnavailable(why + stderr_excerpt(log)) from None
        for why in session.pages.left_out:
            place.notice(why)
        return {
            "tools": _offered(listed, server, place),
            "server_listing": tool_hashes(listed),
            "instructions": domain.instructions or redact(session.instructions),
        }


def usable_schema(tool: Tool, place: Place) -> dict[str, Any]:
    """Some providers refuse older drafts, and some an object without `properties`."""
    schema = upgraded(json_data(tool.parameters, place))
    schema.setdefault("properties", {})
    for _, what in schema_problems(schema):
        raise Unreadable(place, what)
    return schema


def _offered(listed: list[Tool], server: McpSettings, place: Place) -> tuple[Tool, ...]:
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
    return tuple(tools.values())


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
    with trying_out(place):
        function = find_function(reference, code)
    inner = inspect.unwrap(function)
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        what = f"{name} has a `yield`, so calling it would run nothing."
        raise Unreadable(place, f"{what} Split it into a `setup` and a `teardown`.")
    if unknown := unknown_parameters(function):
        what = f"{name} needs {shown(unknown[0])}, but can be given only `state` and `folder`."
        raise Unreadable(place, what)
    return code
