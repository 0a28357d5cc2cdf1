"""Replaces what Postgres cannot hold, so that a paid run is never lost to one odd character."""

import json
import math
import re
from typing import Any

from sweepbench.credentials.keys import redact

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Sanitizer:
    """Cleans the values of one row and remembers whether any had to change."""

    def __init__(self) -> None:
        self.changed = False

    def clean(self, value: Any) -> Any:
        if isinstance(value, str):
            text, replaced = _UNSTORABLE.subn("\ufffd", redact(value))
            self.changed |= bool(replaced)
            return text
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, dict):
            return self._clean_object(value)
        if isinstance(value, list | tuple):
            return [self.clean(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            self.changed = True
            return str(value)
        return value

    def json(self, value: Any) -> str:
        return json.dumps(self.clean(value), default=lambda other: self.clean(repr(other)))

    def _clean_object(self, value: dict[Any, Any]) -> dict[str, Any]:
        cleaned: dict[str, Any] = {}
        for key, item in value.items():
            name = self.clean(str(key))
            # Two keys that differed only in a replaced character must both survive.
            while name in cleaned:
                name += "\ufffd"
            cleaned[name] = self.clean(item)
        return cleaned


def storable(value: Any) -> Any:
    return Sanitizer().clean(value)
