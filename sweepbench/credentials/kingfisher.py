"""Runs Kingfisher's rules, and remembers what was clean, since they are slow to load.

Kingfisher only matches here. Its validators, which would send a find to its service, are not used.
"""

import hashlib
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

# A digest is kept in the file that its first digits name, so there are at most 4,096 files.
_NAME_DIGITS = 3


def findings_in(content: bytes) -> "list[Finding]":
    digest = hashlib.sha256(_version().encode() + content).hexdigest()
    record = user_cache_path("sweepbench") / "scanned" / digest[:_NAME_DIGITS]
    with suppress(OSError):
        if record.read_bytes() == digest.encode():
            return []
    if not (findings := [found for found in _scanner().scan(content) if found.visible]):
        with suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(digest)
    return findings


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("kingfisher-secret-scanner")


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner()
