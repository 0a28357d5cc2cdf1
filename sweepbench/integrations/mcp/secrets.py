"""Redacts the secrets that a server was given from its answers, which may repeat them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, unquote

from sweepbench.credentials.keys import REDACTED, is_secret
from sweepbench.credentials.named import (
    is_named_secret,
    is_unnamed_key,
    may_name_secret,
    must_name_secret,
    secrets_in_command,
    secrets_in_setting,
    without_scheme,
)
from sweepbench.credentials.scanner import Sought, scan
from sweepbench.integrations.mcp.sources import McpServer

# A shorter value would garble the text, whatever it is called.
_SHORTEST = 4
_URL_USER = re.compile(r"://([^/@:]+)@")


class Secrets:
    def __init__(self, servers: Iterable[McpServer]) -> None:
        values = {
            spelling
            for server in servers
            for value in (*_given_secrets(server), *embedded_secrets(server))
            if len(value) >= _SHORTEST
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
    to = server.connection
    found = [*secrets_in_command([to.url, *to.args]), *_URL_USER.findall(to.url)]
    found += [find.value for find in scan(" ".join(to.args), Sought.NAMED_KEYS)]
    found += filter(is_unnamed_key, [*re.split("[/?&=]", to.url), *to.args])
    # A password is replaced alone, without its user.
    return [value for value in found if not value.endswith("@")]


def _given_secrets(server: McpServer) -> Iterator[str]:
    to = server.connection
    for name, value in (*to.environment.items(), *to.headers.items(), *server.variables.items()):
        if embedded := list(secrets_in_setting(value)):
            yield from (value.strip(), *embedded)
        is_header = name in to.headers and may_name_secret(name)
        # The user has kept such a value out of the file on purpose.
        is_filled_in = name in server.variables and is_secret(value)
        if is_header or is_filled_in or is_named_secret(name, value) or is_unnamed_key(value):
            yield from (value.strip(), without_scheme(value))
        elif must_name_secret(name) and not value.isalpha():
            yield value.strip()
