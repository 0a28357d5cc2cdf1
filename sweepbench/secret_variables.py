"""Finds the secrets in this process's variables, so that no tool can pass one on."""

import os
import re
from functools import lru_cache
from urllib.parse import unquote

from sweepbench.keys import guard, is_secret

# The name's last word decides: AWS_SECRET_ACCESS_KEY is a secret, and TOKEN_URL is not.
_SECRET_NAME = re.compile(
    r"(.*(KEY|KEYS|KEY_BASE|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|COOKIE|WEBHOOK_URL)"
    r"|(.*_)?(PASS|PAT|AUTH|AUTHORIZATION|JWT|DSN)|.*_PWD|.*(API_KEY|SECRET|PASSWORD)_[A-Z]+)"
    r"(_?\d+)?",
    re.IGNORECASE,
)
_POINTS_TO_A_SECRET = re.compile(r".*_(FILE|PATH|DIR|NAME|ENV|ID|ARN|HEADER)", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://([^/@:\s]*:([^/\s]+)@)")
_ASSIGNED_PASSWORD = re.compile(r"(?:password|pwd|token|key|secret)=([^&;\s]+)", re.IGNORECASE)
_BEARER_TOKEN = re.compile(r"\bBearer +([\w.~+/=-]+)")
# A shorter value may be a setting that a project's files repeat, such as a cache's key.
_SHORTEST_SOUGHT_IN_FILES = 16


def guard_environment() -> None:
    """Cheap enough to call often, since a user's module may load a .env file as it is imported."""
    _guard_variables(tuple(os.environ))


def guard_passwords_in(address: str) -> None:
    for login, password in _URL_PASSWORD.findall(address):
        # A password that is an ordinary word is struck only here, beside its user.
        for value in (login, password, unquote(password)):
            guard(value)
    for password in _ASSIGNED_PASSWORD.findall(address):
        guard(password)
        guard(unquote(password))
    for token in _BEARER_TOKEN.findall(address):
        guard(token)


def secret_variable_in(content: bytes) -> str | None:
    """The name of a variable whose secret a file holds, and which storing the file would store."""
    for name, value in _secret_variables(tuple(os.environ.items())):
        if value in content:
            return name
    return None


@lru_cache(maxsize=1)
def _secret_variables(variables: tuple[tuple[str, str], ...]) -> list[tuple[str, bytes]]:
    values = ((name, value.strip()) for name, value in variables)
    return [
        (name, os.fsencode(value))
        for name, value in values
        if len(value) >= _SHORTEST_SOUGHT_IN_FILES and _is_named(name, value) and is_secret(value)
    ]


def _is_named(name: str, value: str) -> bool:
    """Whether the variable's name says that its value is a secret."""
    is_path = value.startswith("/") and os.path.lexists(value)
    return bool(_SECRET_NAME.fullmatch(name)) and not (
        _POINTS_TO_A_SECRET.fullmatch(name) or is_path
    )


@lru_cache(maxsize=1)
def _guard_variables(names: tuple[str, ...]) -> None:
    for name in names:
        value = os.environ.get(name, "").strip()
        guard_passwords_in(value)
        if _is_named(name, value):
            guard(value)
            guard(re.sub(r"(?i)^(bearer|basic|token)\s+", "", value))
