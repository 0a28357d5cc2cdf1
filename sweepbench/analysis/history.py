"""Finds a sweep and its `--fresh` reruns."""

import re

from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.reading.sweeps import SweepSummary, list_sweeps
from sweepbench.errors import SweepbenchError, nearest

# What `--fresh` adds to a name.
_TIMESTAMP = re.compile(r"-\d{8}-\d{6}-\d{3}$")


def family_of(name: str) -> str:
    """The name without the timestamp that `--fresh` adds."""
    return _TIMESTAMP.sub("", name)


def read_family(db: Database, name: str) -> list[SweepSummary]:
    """The oldest first."""
    known = sweeps.all_names(db)
    if not (family := [other for other in known if family_of(other) == family_of(name)]):
        near = nearest(name, list(dict.fromkeys(map(family_of, known)))) if known else ""
        raise SweepbenchError(f"No sweep is named {name!r}, with or without a timestamp.{near}")
    return list(reversed(list_sweeps(db, family)))
