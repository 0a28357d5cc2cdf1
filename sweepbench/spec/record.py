"""The base of every record that is read from a user's file and stored by content hash."""

import hashlib
import json
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(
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


def restore(kind: type[R], stored: str) -> R:
    return kind.model_validate_json(stored)


def fingerprint(content: Any) -> str:
    """A hash of JSON data that formatting and key order do not change."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
