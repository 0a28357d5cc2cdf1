"""What a call changed in a state, in a form that is small and can be stored."""

import json
from typing import Any

from sweepbench.credentials.keys import redact
from sweepbench.environments.protocol import State

NO_CHANGES = "{}"


def changes_between(before: State, after: State) -> str | None:
    """As JSON. None if that cannot hold them, or if they hold a secret."""
    try:
        if before == after:
            return NO_CHANGES
        changes = _changes(before, after)
        text = json.dumps(changes)
        return text if json.loads(text) == changes and redact(text) == text else None
    except Exception:
        # A tool may keep anything in its state, even what cannot be compared.
        return None


def with_changes(before: State, changes: str) -> State:
    """The later state. It shares its unchanged parts with `before`."""
    after: State = _changed(before, json.loads(changes))
    return after


def _changes(before: Any, after: Any) -> dict[str, Any]:
    if type(before) is dict and type(after) is dict:
        differing = (key for key in after if key not in before or before[key] != after[key])
        return {
            "keys": {key: _changes(before.get(key), after[key]) for key in differing},
            "removed": [key for key in before if key not in after],
        }
    if type(before) is list and type(after) is list and len(after) >= len(before):
        pairs = enumerate(zip(before, after, strict=False))
        return {
            "items": [[place, _changes(old, new)] for place, (old, new) in pairs if old != new],
            "added": after[len(before) :],
        }
    return {"value": after}


def _changed(before: Any, changes: dict[str, Any]) -> Any:
    if "keys" in changes:
        kept = {key: value for key, value in before.items() if key not in changes["removed"]}
        return kept | {key: _changed(before.get(key), c) for key, c in changes["keys"].items()}
    if "items" in changes:
        items = [*before, *changes["added"]]
        for place, change in changes["items"]:
            items[place] = _changed(before[place], change)
        return items
    return changes.get("value", before)
