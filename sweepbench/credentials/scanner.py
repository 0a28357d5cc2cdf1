"""Finds secrets in text, with Kingfisher's rules for the keys of some hundreds of services.

It has no rule for a key of an unknown service, so those are found by their names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from sweepbench.credentials.keys import is_secret
from sweepbench.credentials.kingfisher import findings_in
from sweepbench.credentials.named import (
    LOGIN,
    PREFIXED_KEY,
    SHORTEST_KEY,
    is_named_secret,
    looks_random,
)

# People who make up a key count or run through the alphabet.
_MADE_UP = re.compile("1234567|abcdefg|xxxxxx", re.IGNORECASE)
_SHORTEST_PREFIXED = 24
_ASSIGNMENT = re.compile(
    r"""(?:key|token|secret|pass|pwd|auth|credential)[\w-]{0,20}+
    (?P<operator>
        ["']?\]?(?::\ ?[\w\[\]|.\ ]{1,30}+(?==\ |=["']))?[ \t]*+(?::=|=>|[:=])[ \t]*+
        | ["'],\s*+(?:(?:type=str,\s*+)?default=)?
        | > | [ ]
    )
    (?:
        [>|]-?\n[ ]++  # A block of YAML.
        | (?:[^\n,;]{1,60}?\ (?:or|\|\||\?\?)\ )?  # The fallback for a variable.
          (?:(?:Secret\w*+|\w*Credential|\w*Auth)?\(\s*+(?:["'][^"'\n]{,40}+["'],\ ?)?)?
          [bfr]?\\?(?P<quote>["'`]{1,3}+)
    )?
    (?:(?:Bearer|Basic|Token)[ ])?
    (?P<value>[^\s"'`,;&\\()\[\]{}<>=][^\s"'`,;&\\()\[\]{}<>]{7,500}+)(?![(\[])""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# What stands beside a password in Kingfisher's rules.
_BESIDE_PASSWORD = re.compile(r"passw|pwd|\bcurl\b|://[^\s/]*:\S{,200}@", re.IGNORECASE)
_START_OF_NAME = re.compile(r"[?&]?[\w-]*$", re.ASCII)


class Sought(IntEnum):
    """Each includes those before it."""

    # Tasks and domains hold made-up logins and ids, so only a real service's format counts there.
    KNOWN_FORMATS = 1
    # A random value that is assigned to a name such as `api_key`.
    NAMED_KEYS = 2
    # Also a password that a person chose.
    PASSWORDS = 3


@dataclass(frozen=True)
class Find:
    # Such as "a secret (github-pat)".
    kind: str
    value: str = field(repr=False)
    line: int | None = None


def scan(text: str, sought: Sought) -> list[Find]:
    finds = [*_known_formats(text, sought), *_prefixed(text)]
    if sought == Sought.KNOWN_FORMATS:
        return [find for find in finds if not _MADE_UP.search(find.value)]
    return [*finds, *_assigned(text, sought), *_logins(text, sought)]


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _known_formats(text: str, sought: Sought) -> Iterator[Find]:
    # Loading the rules takes half a second, and most studies hold nothing that they could find.
    if not _may_hold_secret(text, sought):
        return
    for found in findings_in(text.encode(errors="replace")):
        is_chosen = sought >= Sought.PASSWORDS and is_secret(found.secret)
        if found.confidence != "low" and (is_chosen or looks_random(found.secret)):
            rule = re.sub(r"^betterleaks\.|^.*/|\.\d+$", "", found.rule_id)
            yield Find(f"a secret ({rule})", found.secret, found.to_dict()["location"]["line"])


def _may_hold_secret(text: str, sought: Sought) -> bool:
    may_be_utf16 = "\0" in text
    may_hold_password = sought >= Sought.PASSWORDS and _BESIDE_PASSWORD.search(text)
    return bool(may_be_utf16 or may_hold_password or looks_random(text))


def _prefixed(text: str) -> Iterator[Find]:
    for found in PREFIXED_KEY.finditer(text):
        # The `sk-` in `task-` starts no key.
        is_whole = not text[found.start() - 1 : found.start()].isalnum()
        if is_whole and len(found[0]) >= _SHORTEST_PREFIXED and looks_random(found[0]):
            yield Find("an API key", found[0], line_at(text, found.start()))


def _assigned(text: str, sought: Sought) -> Iterator[Find]:
    for found in _ASSIGNMENT.finditer(text):
        before = text[max(0, found.start() - 60) : found.start("operator")]
        name, value = _START_OF_NAME.findall(before)[0], found["value"]
        operator = found["operator"]
        # In data, a plain `key` is any mapping's. Only an option takes its value after a space.
        is_any_key = name == "key" and (sought < Sought.PASSWORDS or operator[0] in "\"'>")
        if is_any_key or (operator == " " and not name.startswith("--")):
            continue
        is_key = len(value) >= SHORTEST_KEY and looks_random(value) and "://" not in value
        is_password = sought >= Sought.PASSWORDS and _is_password(name, value, bool(found["quote"]))
        if (is_key or is_password) and is_named_secret(name, value):
            kind = "a key" if is_key else "a password"
            yield Find(kind, value, line_at(text, found.start("value")))


def _logins(text: str, sought: Sought) -> Iterator[Find]:
    """Kingfisher knows only some schemes, and not SQLAlchemy's `postgresql+psycopg://`."""
    for found in LOGIN.finditer(text) if sought >= Sought.PASSWORDS else ():
        password = found[2]
        if is_named_secret("password", password) and _is_password("password", password, True):
            yield Find("a password", password, line_at(text, found.start()))


def _is_password(name: str, value: str, is_quoted: bool) -> bool:
    # Without quotation marks, `password=args.db2_password` is code.
    is_code = not is_quoted and re.fullmatch(r"[a-z_][\w.]*[._]\w+", value, re.IGNORECASE)
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    is_path = value.startswith("/") or ":/" in value
    return bool(re.search("(?i)pass|pwd", name) and is_mixed and not (is_code or is_path))
