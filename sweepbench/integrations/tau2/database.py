"""Cheap private copies of a tau2 database, and how a copy has come to differ.

tau2 loads and hashes megabytes for each run, though a run touches few records. Here a record is
copied when it is first used, and only those records are compared.
"""

import json
import pickle
from collections.abc import Iterator, MutableMapping
from typing import Any

from pydantic import BaseModel

# The JSON of each part that differs, by its path, such as `orders/#W1`. None means it is gone.
Changes = dict[str, str | None]


class LoadedDatabase:
    """A database as its file has it. It is never changed, so all runs share it."""

    def __init__(self, db: BaseModel) -> None:
        self._db = db
        self._tables = {
            name: {key: pickle.dumps(record) for key, record in value.items()}
            for name, value in db
            if isinstance(value, dict)
        }
        self._others = pickle.dumps({n: value for n, value in db if n not in self._tables})
        self._texts = {path: _canonical(value) for path, value in _parts(db)}

    def copy(self, *, whole: bool = False) -> BaseModel:
        """Only a whole copy can be dumped by pydantic, as tau2 does to merge a task's data."""
        tables = {name: _CopiedOnUse(records) for name, records in self._tables.items()}
        fields = {name: dict(table) if whole else table for name, table in tables.items()}
        return self._db.model_copy(update=fields | pickle.loads(self._others))

    def changes_in(self, copy: BaseModel) -> Changes:
        """Two copies have equal changes exactly when tau2 would give them equal hashes."""
        present = {path: _canonical(value) for path, value in _parts(copy)}
        changes: Changes = {p: text for p, text in present.items() if text != self._texts.get(p)}
        for name, records in self._tables.items():
            gone = records.keys() - set(getattr(copy, name, ()))
            changes |= dict.fromkeys(f"{name}/{key}" for key in gone)
        return changes


class _CopiedOnUse(MutableMapping[str, Any]):
    """A table whose records stay pickled until they are asked for."""

    def __init__(self, pickled: dict[str, bytes]) -> None:
        self._pickled = dict(pickled)
        self.used: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self.used:
            self.used[key] = pickle.loads(self._pickled[key])
        return self.used[key]

    def __setitem__(self, key: str, record: Any) -> None:
        self._pickled.setdefault(key, b"")
        self.used[key] = record

    def __delitem__(self, key: str) -> None:
        del self._pickled[key]
        self.used.pop(key, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._pickled)

    def __len__(self) -> int:
        return len(self._pickled)


def _parts(db: BaseModel) -> Iterator[tuple[str, Any]]:
    """Each record that may have been changed, and each field that is not a table."""
    for name, value in db:
        if isinstance(value, _CopiedOnUse | dict):
            records = value if isinstance(value, dict) else value.used
            yield from ((f"{name}/{key}", record) for key, record in records.items())
        else:
            yield name, value


def _canonical(value: Any) -> str:
    """As in tau2's hash, the order of keys does not matter, and the order of a list does."""
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    return value.model_dump(warnings=False) if isinstance(value, BaseModel) else str(value)
