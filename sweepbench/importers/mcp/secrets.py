"""Redacts the secrets that a server was given from its answers, which may repeat them."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import quote, unquote

from sweepbench.importers.mcp.sources import Connection, McpServer
from sweepbench.loading.diagnostics import looks_like_key

REDACTED = "[redacted]"

_SECRET_NAME = re.compile("key|token|secret|passw|pwd|auth|credential|cookie", re.IGNORECASE)
# Shorter values, such as "true" and "debug", are settings. Redacting them would garble the text.
_SHORTEST = 8
_SHORTEST_IF_NAMED_SECRET = 4
_URL_PASSWORD = re.compile(r"://(?:[^/@:]*:)?([^/@]+)@")
_ASSIGNMENT = re.compile(r"([\w-]+)(?:=|: )([^&;]+)")


class Secrets:
    def __init__(self, servers: Iterable[McpServer]) -> None:
        values = {
            spelling
            for server in servers
            for name, value in _named_values(server)
            if len(value) >= (_SHORTEST_IF_NAMED_SECRET if _SECRET_NAME.search(name) else _SHORTEST)
            and value not in ("true", "false")
            for spelling in (value, unquote(value), quote(value, safe=""), repr(value)[1:-1])
        }
        longest_first = sorted(values, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def redact(self, value: Any) -> Any:
        """Text or JSON data, without the secrets."""
        if isinstance(value, dict):
            return {self.redact(key): self.redact(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact(item) for item in value]
        if isinstance(value, int) and self._pattern.fullmatch(str(value)):
            return REDACTED
        return self._pattern.sub(REDACTED, value) if isinstance(value, str) else value


def embedded_secrets(server: McpServer) -> list[str]:
    """The passwords and keys that are written into its URL or its arguments."""
    connection = server.connection
    bare = Connection(url=connection.url, args=connection.args)
    return [value for _, value in _named_values(McpServer(None, bare)) if value]


def _named_values(server: McpServer) -> Iterator[tuple[str, str]]:
    connection = server.connection
    given = [*connection.environment.items(), *connection.headers.items()]
    given += server.variables.items()
    given += [
        (flag, argument)
        for flag, argument in pairwise(["", *connection.args])
        if (flag.startswith("-") and _SECRET_NAME.search(flag)) or looks_like_key(argument)
    ]
    for text in (connection.url, *connection.args, *(value for _, value in list(given))):
        given += [("password", password) for password in _URL_PASSWORD.findall(text)]
        given += [pair for pair in _ASSIGNMENT.findall(text) if _SECRET_NAME.search(pair[0])]
    given += [("", part) for part in re.split("[/?&=]", connection.url) if looks_like_key(part)]
    for name, value in given:
        yield name, value.strip()
        yield name, re.sub(r"(?i)^(bearer|basic|token)\s+", "", value.strip())
