"""Finds the secrets in this process's variables, so that no tool can pass one on."""

import os
import re
from functools import lru_cache
from urllib.parse import unquote

from sweepbench.keys import guard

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


@lru_cache(maxsize=1)
def _guard_variables(names: tuple[str, ...]) -> None:
    for name in names:
        value = os.environ.get(name, "").strip()
        guard_passwords_in(value)
        is_path = value.startswith("/") and os.path.lexists(value)
        if _SECRET_NAME.fullmatch(name) and not (_POINTS_TO_A_SECRET.fullmatch(name) or is_path):
            guard(value)
            guard(re.sub(r"(?i)^(bearer|basic|token)\s+", "", value))
