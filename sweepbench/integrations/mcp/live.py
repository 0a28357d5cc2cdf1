"""The `mcp` key of a live domain: how to reach the server, with a variable for each secret."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import listing
from sweepbench.integrations.mcp.secrets import embedded_secrets
from sweepbench.integrations.mcp.sources import McpServer
from sweepbench.loading.formats.files import is_file, is_folder

_SCHEME = re.compile(r"(?i)((?:bearer|basic|token)\s+)?(.*)", re.DOTALL)
_SHORTEST_FOUND_BY_VALUE = 8


def refused_if_not_live(server: McpServer) -> McpServer:
    if server.connection.is_sse:
        why = "--live needs streamable HTTP, and this is SSE. Give its URL that ends in /mcp."
        return replace(server, problem=server.problem or why)
    return server


def live_settings(
    domain: str, server: McpServer, tool_names: dict[str, str], notes: list[str]
) -> dict[str, Any]:
    """`tool_names` maps the server's name for each tool to ours."""
    to, variables = server.connection, _Variables(domain, server)
    settings: dict[str, Any]
    if to.url:
        headers = {name: variables.for_header(name, value) for name, value in to.headers.items()}
        settings = {"url": variables.hide_in(to.url), "headers": headers}
    else:
        written = [variables.hide_in(word) for word in (to.command, *to.args)]
        command = [
            _located(word, Path(to.cwd or ""), is_program=not place)
            for place, word in enumerate(written)
        ]
        if shared := [
            word for word in command[1:] if word.startswith("/") and is_folder(Path(word))
        ]:
            notes.append(
                f"{domain}: all runs would work in {listing(shared)}. For a private copy, put the "
                "files in the domain's folder and give a relative path in `command`."
            )
        variables.values |= to.environment
        settings = {"command": command, "env": list(to.environment)}
    if unset := [name for name, value in variables.values.items() if os.environ.get(name) != value]:
        notes.append(f"{domain}: no value was written. Set {listing(unset)}, or use a .env file.")
    settings["rename"] = {theirs: ours for theirs, ours in tool_names.items() if theirs != ours}
    return {key: value for key, value in settings.items() if value}


class _Variables:
    def __init__(self, domain: str, server: McpServer) -> None:
        self._domain, self._server = domain, server
        # What each variable that is written has to hold.
        self.values: dict[str, str] = {}

    def for_header(self, header: str, value: str) -> str:
        scheme, secret = _SCHEME.findall(value)[0]
        return f"{scheme}{self._reference(secret, header)}"

    def hide_in(self, text: str) -> str:
        filled_in = [
            v for v in self._server.variables.values() if len(v) >= _SHORTEST_FOUND_BY_VALUE
        ]
        secrets = sorted({*embedded_secrets(self._server), *filled_in}, key=len, reverse=True)
        pattern = "|".join(map(re.escape, secrets)) or "(?!)"
        return re.sub(pattern, lambda found: self._reference(found[0], "secret"), text)

    def _reference(self, value: str, purpose: str) -> str:
        """To the variable that the value came from, or else to a new one."""
        known = self.values | self._server.variables
        if len(value) >= _SHORTEST_FOUND_BY_VALUE:
            known |= {name: held for name, held in os.environ.items() if name not in known}
        name = next((n for n, held in known.items() if held == value and n.isidentifier()), None)
        if name is None:
            name = re.sub("[^A-Z0-9]+", "_", f"MCP_{self._domain}_{purpose}".upper())
            name += f"_{len(self.values) + 1}" if name in self.values else ""
        self.values[name] = value
        return f"${{{name}}}"


def _located(word: str, folder: Path, *, is_program: bool) -> str:
    """A run starts the command in another folder, from which a relative path would not work."""
    is_path = "/" in word or (not is_program and "." in word)
    path = (folder / word).absolute()
    return os.path.normpath(path) if is_path and (is_file(path) or is_folder(path)) else word
