"""What a domain's `mcp` settings come to on this machine, once its variables are filled in."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from sweepbench.credentials.keys import guard, redact
from sweepbench.credentials.named import (
    is_unnamed_key,
    may_name_secret,
    secrets_in_command,
    without_scheme,
)
from sweepbench.credentials.variables import guard_environment, guard_passwords_in, is_exempt
from sweepbench.errors import ToolUnavailable
from sweepbench.settings import DATABASE_URL, REDIS_URL, program_path
from sweepbench.spec.domain import VARIABLE, McpSettings, Tool

# Enough for a package runner such as npx to fetch the server first.
SECONDS_TO_START = 120
# How long a server has to exit once its input is closed, and again after SIGTERM.
SECONDS_TO_STOP = 2
# What programs need in order to start. None of these holds a secret.
_INHERITED = ("HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ")
_LINES_OF_LOG, _BYTES_OF_LOG = 5, 2**16


def command_of(server: McpSettings) -> list[str]:
    command = [_filled(word) for word in server.command]
    for secret in secrets_in_command(command):
        guard(secret)
    return command


def environment_of(server: McpSettings) -> dict[str, str]:
    """The command's whole environment."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"PATH": program_path()} | {name: _read(name) for name in server.env}


def address_of(server: McpSettings) -> tuple[str, dict[str, str]]:
    """The URL and the headers."""
    assert server.url is not None
    for header, template in server.header_templates.items():
        for name in VARIABLE.findall(template):
            if may_name_secret(header) and not is_exempt(name):
                guard(_read(name).strip())
                guard(without_scheme(_read(name)))
    headers = {name: _filled(text).strip() for name, text in server.header_templates.items()}
    return _filled(server.url), headers


def tool_hashes(tools: Iterable[Tool]) -> dict[str, str]:
    return {tool.name: tool.fingerprint() for tool in sorted(tools, key=lambda tool: tool.name)}


def changed_tools(hashes: Mapping[str, str], listed: Iterable[Tool]) -> list[str]:
    return sorted({name for name, _ in hashes.items() ^ tool_hashes(listed).items()})


def stderr_excerpt(log: IO[Any] | None, redact: Callable[[str], str] = redact) -> str:
    """A sentence to append to a message, with the end of a command's standard error."""
    if log is None:
        return ""
    start = max(0, os.fstat(log.fileno()).st_size - _BYTES_OF_LOG)
    text = redact(os.pread(log.fileno(), _BYTES_OF_LOG, start).decode(errors="replace"))
    said = "".join(f"\n  {line[:300]}" for line in text.strip().splitlines()[-_LINES_OF_LOG:])
    return said and f" It wrote:{said}"


def _filled(text: str) -> str:
    """Whatever its variable is called, a random value that goes to a server is taken for a key."""
    guard_environment()
    for name in VARIABLE.findall(text):
        if not (is_exempt(name) or os.path.lexists(_read(name))):
            for part in re.split(r"[/?&=@\s]", _read(name)):
                if is_unnamed_key(part):
                    guard(part)
    filled = VARIABLE.sub(lambda found: _read(found[1]), text)
    guard_passwords_in(filled)
    return filled


def _read(name: str) -> str:
    if (value := os.environ.get(name)) is None:
        fix = "Export it here and where the workers run, or put it in a .env file."
        raise ToolUnavailable(f"it needs the variable {name}, which is not set. {fix}")
    if value and value in (os.environ.get(DATABASE_URL), os.environ.get(REDIS_URL)):
        what = f"{name} holds the address of sweepbench's own database or queue"
        raise ToolUnavailable(f"{what}, which a server may not see. Remove it.")
    return value
