"""Which task field a key or a column heading means."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from sweepbench.spec.record import Written, aliases_of, marked
from sweepbench.spec.task import Task

ALIASES = aliases_of(Task)
NAME_LISTS = tuple(field for field, how in marked(Task, Written).items() if how.names)
# The fields that a dataset's entry in the spec may set for all its tasks.
DEFAULTABLE = tuple(f for f in Task.model_fields if f not in ("task_id", "prompt", "paraphrases"))
_KNOWN = (*Task.model_fields, *ALIASES)
_BY_LETTERS = {name.replace("_", ""): name for name in _KNOWN}
# Just above the likeness of `stage` to `state`, which are different words.
_MISSPELLING_LIKENESS = 0.82
# Common columns that are close to a field, and mean something else.
_NOT_MISSPELT = ("score", "scores")


@lru_cache(maxsize=4096)
def plain_key(key: str) -> str:
    """`Task ID`, `task-id` and `taskId` are all task_id."""
    words = re.sub(r"[\W_]+", "_", key.casefold()).strip("_")
    return _BY_LETTERS.get(words.replace("_", ""), words)


def field_of(key: str) -> str | None:
    plain = plain_key(key)
    return ALIASES.get(plain, plain) if plain in _KNOWN else None


@lru_cache(maxsize=4096)
def misspelt_field(key: str) -> str | None:
    """The field that an unknown key was meant to be, if it is close to one."""
    plain = plain_key(key)[:100]
    if plain in _NOT_MISSPELT:
        return None
    likeness = {
        name: 1 if sorted(name) == sorted(plain) else SequenceMatcher(None, plain, name).ratio()
        for name in _KNOWN
    }
    closest = max(likeness, key=likeness.__getitem__)
    return closest if likeness[closest] >= _MISSPELLING_LIKENESS else None
