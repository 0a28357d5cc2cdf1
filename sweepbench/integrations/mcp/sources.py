"""The servers that a command line names: a URL, a command, or a client's config file."""

import io
import json
import logging
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from sweepbench.diagnostics import Diagnostics, Unreadable, listing
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.loading.formats.files import beside, is_file, read_text

_STRING = r'("(?:\\.|[^"\\])*")'
# Editors' config files allow comments and trailing commas.
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}")


class Unavailable(Exception):
    """Why one server cannot be read."""


class Connection(BaseModel):
    """An entry of `mcpServers`."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    command: str = ""
    args: list[str] = Field(default_factory=list)
    env: dict[str, str | bool] = Field(default_factory=dict)
    env_file: str | None = Field(None, validation_alias=AliasChoices("envFile", "env_file"))
    cwd: str | None = None
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = Field(default_factory=dict)
    type: str = Field("", validation_alias=AliasChoices("type", "transport"))
    disabled: bool = False

    @property
    def is_sse(self) -> bool:
        return self.type == "sse" if self.type else self.url.partition("?")[0].endswith("/sse")

    @property
    def environment(self) -> dict[str, str]:
        return {k: v if isinstance(v, str) else json.dumps(v) for k, v in self.env.items()}


@dataclass(frozen=True)
class McpServer:
    # If None, the domain takes the name that the server reports.
    name: str | None
    connection: Connection = field(repr=False)
    # What each `${NAME}` stood for.
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    # Why the server cannot be contacted, if its entry is unusable.
    problem: str | None = None


def find_servers(
    source: Sequence[str],
    *,
    name: str | None = None,
    only: Sequence[str] = (),
    env: Sequence[str] = (),
    headers: Sequence[str] = (),
) -> list[McpServer]:
    first = source[0]
    if len(source) == 1 and re.match(r"https?://", first, re.IGNORECASE):
        servers = [McpServer(None, Connection(url=first))]
    elif len(source) == 1 and re.search(r"\.jsonc?$", first) and _is_one_path(first):
        servers = _configured(Path(first), only)
    else:
        command, *args = _words(source)
        servers = [McpServer(None, Connection(command=command, args=args))]
    if only and servers[0].name is None:
        raise SweepbenchError("--server picks from a config file. To name a domain, use --name.")
    if len(servers) > 1 and (name or env or headers):
        raise SweepbenchError(
            "--name, --env and --header are for one server. Pick it with --server."
        )
    return [
        replace(server, name=name or server.name, connection=_with(server.connection, env, headers))
        for server in servers
    ]


def _is_one_path(written: str) -> bool:
    return " " not in written or is_file(Path(written))


def _words(source: Sequence[str]) -> list[str]:
    """A command may come as one quoted argument."""
    try:
        is_split = len(source) > 1 or is_file(Path(source[0]))
        words = list(source) if is_split else shlex.split(source[0])
    except ValueError as error:
        raise SweepbenchError(f"The command cannot be read: {error}. Put it after `--`.") from None
    if not words or not words[0]:
        raise SweepbenchError("The command is empty. Give a URL, a config file or a command.")
    return words


def _with(connection: Connection, env: Sequence[str], headers: Sequence[str]) -> Connection:
    environment, sent = dict(connection.env), dict(connection.headers)
    for written in env:
        variable, equals, value = written.partition("=")
        if not equals and variable not in os.environ:
            raise SweepbenchError("An --env names no variable that is set. Write NAME=VALUE.")
        environment[variable] = value if equals else os.environ[variable]
    for written in headers:
        header, colon, value = written.partition(":")
        if not colon:
            raise SweepbenchError("A --header has no colon. Write it as 'Name: value'.")
        sent[header.strip()] = value.strip()
    return connection.model_copy(update={"env": environment, "headers": sent})


def _configured(file: Path, only: Sequence[str]) -> list[McpServer]:
    entries = _entries(file)
    for name in only:
        if name not in entries:
            hint = did_you_mean(name, entries) or f" It has {listing(entries)}."
            raise SweepbenchError(f"{file} has no server {name!r}.{hint}")
    servers = [_server(name, entries[name], file) for name in dict.fromkeys(only or entries)]
    if enabled := [server for server in servers if only or not server.connection.disabled]:
        return enabled
    raise SweepbenchError(f"Every server in {file} is disabled. Pick one with --server.")


def _entries(file: Path) -> dict[str, Any]:
    """No message quotes the file, which may hold secrets anywhere."""
    try:
        with Diagnostics() as diagnostics:
            text = read_text(file, has_secrets=True)
        for notice in diagnostics.notices:
            logging.getLogger(__name__).warning(notice)
        for leniency in (_COMMENT, _TRAILING_COMMA):
            text = leniency.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
        config = json.loads(text)
    except json.JSONDecodeError as error:
        raise SweepbenchError(
            f"{file}:{error.lineno}: this is not valid JSON: {error.msg} (column {error.colno})."
        ) from None
    except RecursionError:
        raise SweepbenchError(f"{file} is nested too deeply to be a config file.") from None
    match config:
        case {"mcpServers": dict(found)} | {"servers": dict(found)} if found:
            return found
        case {"mcp": {"servers": dict(found)}} if found:
            return found
    raise SweepbenchError(
        f'{file} lists no server. It should hold {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.'
    )


def _server(name: str, entry: Any, file: Path) -> McpServer:
    variables: dict[str, str] = {}
    unset: list[str] = []
    places = {"workspaceFolder": str(Path.cwd()), "userHome": str(Path.home())}

    def look_up(found: re.Match[str]) -> str:
        if found[1] in places:
            return places[found[1]]
        if (value := os.environ.get(found[1]) or found[2]) is None:
            unset.append(found[1])
        variables[found[1]] = value or ""
        return value or ""

    def expanded(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: expanded(item) for key, item in value.items() if item is not None}
        if isinstance(value, list):
            return [expanded(item) for item in value]
        return _VARIABLE.sub(look_up, value) if isinstance(value, str) else value

    try:
        connection = Connection.model_validate(expanded(entry))
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0] if first["loc"] else "entry"
        return McpServer(
            name, Connection(), problem=f"in {file}, its {key} is wrong: {first['msg']}."
        )
    problem = None
    if unset:
        problem = f"{file} uses {listing(unset)}, which is not set. Export it, or put it in .env."
    elif not (connection.command or connection.url):
        problem = f"in {file}, it has neither a command nor a url. Add one."
    elif connection.env_file:
        try:
            from_file = _read_env_file(connection.env_file, file)
            connection = connection.model_copy(update={"env": from_file | connection.env})
        except Unreadable as error:
            problem = f"its envFile cannot be used. {error}"
    return McpServer(name, connection, variables, problem)


def _read_env_file(written: str, config: Path) -> dict[str, str | bool]:
    """Editors start a relative path from the project's folder; others, from the config file's."""
    paths = [beside(Path.cwd(), written), beside(config.parent, written)]
    text = read_text(next(filter(is_file, paths), paths[0]), has_secrets=True)
    values = dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None}
