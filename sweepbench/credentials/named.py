"""Secrets in no service's known format, which are told by their name and their value together."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote

from sweepbench.credentials.keys import is_secret

SHORTEST_KEY = 16
# Keys that agents often use, and that the scanner's rules lack or know only at one length.
PREFIXED_KEY = re.compile(
    r"(?:sk|tvly|gsk|pplx|jina|lsv2|GOCSPX)[-_][\w-]{8,}|fc-[0-9a-f]{32}", re.ASCII
)

# In each of these, the name's last word decides: TOKEN_URL and SECRET_NAME hold no secret.
_CERTAIN = re.compile(
    r"((API|ACCESS|SECRET|PRIVATE|LICENSE)_?KEYS?|KEY_BASE|SECRET|PASS(WORD|WD|PHRASE)|_PWD"
    r"|(API|ACCESS|AUTH|REFRESH)_?TOKEN|(^|_)(PASS|AUTHORIZATION)"
    r"|(API_KEY|SECRET|PASSWORD)_(PROD|PRODUCTION|LIVE|STAGING|DEV|TEST|OLD|NEW))(_?\d+)?$"
)
# These also name ordinary settings, such as SORT_KEY and STOP_TOKEN.
_POSSIBLE = re.compile(
    r"((?<!PUBLIC_)KEYS?|TOKEN|CREDENTIALS?|COOKIE|WEBHOOK_URL|(^|_)(PAT|AUTH|JWT|DSN)"
    r"|API_KEY_(?!ID$|ARN$)[A-Z]+)(_?\d+)?$"
)
_SCHEME = re.compile(r"(?i)^(bearer|basic|token)\s+")
_REFERENCE = re.compile(r"\$\{?[A-Za-z_]\w*\}?|\$?\{.*\}|<.*>|%\(?\w+\)?[s%]")
LOGIN = re.compile(r"://([^/@:\s]*:([^/\s]+)@)")
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]+)")
_ASSIGNED = re.compile(r"(?<![\w-])([\w-]+)(?:=|\"?: \"?)([^&;\s\"]+)")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]+", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LONGEST_WORD = 23
_MOST_FRAGMENTS = 3


def looks_random(value: str) -> bool:
    """Whether some of it was drawn by a machine, and not put together from words and numbers."""
    for run in set(_RUN.findall(value)):
        pieces = _PIECE.findall(run)
        fragments = sum(len(p) < 3 or p.isdigit() or p.isupper() for p in pieces)
        too_long = max(map(len, pieces)) > _LONGEST_WORD
        if fragments > _MOST_FRAGMENTS or too_long or _HEX.fullmatch(run):
            return True
    return False


def is_unnamed_key(value: str) -> bool:
    """Whether a value that is given to a server is a key, whatever it is called."""
    return len(value) >= SHORTEST_KEY and looks_random(value) and not os.path.lexists(value)


def must_name_secret(name: str) -> bool:
    return bool(_CERTAIN.search(_normal(name)))


def may_name_secret(name: str) -> bool:
    """The name is a variable's, an option's, a header's or a field's."""
    return must_name_secret(name) or bool(_POSSIBLE.search(_normal(name)))


def is_named_secret(name: str, value: str) -> bool:
    """Under a name such as API_KEY, all but a placeholder. Under SORT_KEY, only a random value."""
    value = without_scheme(value)
    if not (may_name_secret(name) and is_secret(value)) or is_reference(value):
        return False
    if value.startswith(("/", "./")) and os.path.lexists(value):
        return False
    is_numbered_token = _normal(name).endswith("TOKEN") and any(map(str.isdigit, value))
    return must_name_secret(name) or is_numbered_token or looks_random(value)


def is_reference(value: str) -> bool:
    """Whether it only stands for a value, as `${KEY}` and `<your key>` do."""
    return bool(_REFERENCE.fullmatch(value))


def without_scheme(value: str) -> str:
    return _SCHEME.sub("", value.strip())


def secrets_in_setting(text: str) -> Iterator[str]:
    """Those in an address, a connection string or a header."""
    for login, password in LOGIN.findall(text):
        if not is_reference(password):
            # A password that is an ordinary word is a secret only here, beside its user.
            yield from (login, password, unquote(password))
    yield from filter(is_secret, _BEARER.findall(text))
    for name, value in _ASSIGNED.findall(text):
        if is_named_secret(name, unquote(value)):
            yield from (value, unquote(value))


def secrets_in_command(command: Iterable[str]) -> Iterator[str]:
    """As in `--api-key KEY`, `--token=TOKEN` or an address, also inside the line for `sh -c`."""
    words = list(command)
    for option, value in pairwise(words):
        if option.startswith("-") and not value.startswith("-") and is_named_secret(option, value):
            yield value
        elif option in ("-u", "--user") and re.fullmatch(r"[\w.@-]+:[^/]+", value):
            yield from (word for word in value.split(":")[1:] if is_named_secret("password", word))
    for word in words:
        yield from secrets_in_setting(word)
        for part in re.split(r"[/=\s]", word):
            # A package or a folder may be called sk-something, too.
            if PREFIXED_KEY.fullmatch(part) and sum(map(str.isdigit, part)) > 2:
                yield part
        if " -" in word and (inner := words_of(word)) != [word]:
            yield from secrets_in_command(inner)


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def _normal(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).upper()
