"""Finds the secrets in this process's variables, so that none is passed on or stored."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sweepbench.credentials.keys import guard, is_secret
from sweepbench.credentials.named import (
    SHORTEST_KEY,
    is_named_secret,
    is_unnamed_key,
    looks_random,
    secrets_in_setting,
    without_scheme,
)
from sweepbench.credentials.scanner import Sought, scan

# The variables, by name and with commas between, that the user says hold no secret.
NOT_SECRET = "SWEEPBENCH_NOT_SECRET"


def guard_environment() -> None:
    """Cheap enough to call often, since a user's module may load a .env file as it is imported."""
    _guard_variables(tuple(os.environ))


def guard_passwords_in(address: str) -> None:
    for secret in secrets_in_setting(address):
        guard(secret)


def is_exempt(name: str) -> bool:
    return name in os.environ.get(NOT_SECRET, "").replace(",", " ").split()


def secret_values(key_variables: Iterable[str] = ()) -> dict[str, str]:
    """The secrets to look for in what is stored, each with its variable's name."""
    declared = ((os.environ.get(name, "").strip(), name) for name in key_variables)
    found = ((secret, name) for name in tuple(os.environ) for secret in _secrets_of(name))
    return {
        secret: name
        for secret, name in (*found, *declared)
        if is_secret(secret)
        # A short word, such as a test database's password, may be in a file by chance.
        and (len(secret) >= SHORTEST_KEY or looks_random(secret))
        and not secret.endswith("@")
    }


def _secrets_of(name: str) -> Iterator[str]:
    value = os.environ.get(name, "").strip()
    if is_exempt(name):
        return
    found = list(secrets_in_setting(value))
    yield from found
    if is_named_secret(name, value):
        yield from (value, without_scheme(value))
    # Loading the scanner's rules takes a third of a second, which most workers can so be spared.
    elif not found and not value.startswith("/") and is_unnamed_key(value):
        yield from (find.value for find in scan(f"{name}={value}\n", Sought.KNOWN_FORMATS))


@lru_cache(maxsize=1)
def _guard_variables(names: tuple[str, ...]) -> None:
    for name in names:
        for secret in _secrets_of(name):
            guard(secret)
