"""The base of every record that is read from a user's file and stored by content hash."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict


@dataclass(frozen=True)
class Written:
    """How people may write a field, as in `Annotated[str, Written(aliases=("id",))]`.

    The readers and the editor schemas both follow it. Every tuple field also accepts a single
    item in place of a list, with no marker.
    """

    # Other keys that mean this field.
    aliases: tuple[str, ...] = ()
    # Text in place of the whole mapping sets this field: `refund` is `{name: refund}`.
    bare: bool = False
    # The record requires the field, but its reader works it out when it is left out.
    inferred: bool = False
    # The type that people write, where the reader converts it to the field's own.
    form: Any = None
    # A list of short names: repeats are dropped, and a spreadsheet may separate them by commas.
    names: bool = False


class Record(BaseModel):
    # Whether the record's reader accepts keys that are not fields.
    allows_other_keys: ClassVar[bool] = False

    model_config = ConfigDict(
        # Most commands use few of the records, and building one takes milliseconds.
        defer_build=True,
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )

    def stored(self) -> str:
        """JSON that `restore` reads back. Key order is kept, since it reaches the prompt."""
        # Without defaults, a field that a later release adds leaves old hashes unchanged.
        return json.dumps(self.model_dump(mode="json", exclude_defaults=True))

    def fingerprint(self, *, without: frozenset[str] = frozenset()) -> str:
        content = self.model_dump(mode="json", exclude_defaults=True, exclude=set(without))
        return fingerprint(content)


R = TypeVar("R", bound=Record)
Marker = TypeVar("Marker")


def marked(kind: type[Record], marker: type[Marker]) -> dict[str, Marker]:
    """The fields that are annotated with a marker of this class, each with its marker."""
    return {
        name: item
        for name, field in kind.model_fields.items()
        for item in field.metadata
        if isinstance(item, marker)
    }


@cache
def aliases_of(kind: type[Record]) -> dict[str, str]:
    """Each alias, mapped to the field that it means."""
    return {alias: name for name, how in marked(kind, Written).items() for alias in how.aliases}


@cache
def bare_field(kind: type[Record]) -> str | None:
    """The field that is set when text is written in place of the record's mapping."""
    return next((name for name, how in marked(kind, Written).items() if how.bare), None)


def restore(kind: type[R], stored: str) -> R:
    return kind.model_validate_json(stored)


def fingerprint(content: Any) -> str:
    """A hash of JSON data that formatting and key order do not change."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
