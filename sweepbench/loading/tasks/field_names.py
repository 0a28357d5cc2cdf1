"""Which task field a key or a column heading means, or was probably meant to be."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

from sweepbench.diagnostics import Place, shown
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

# Keys that are no field, but whose author probably expects a check or an input of them.
_OF_REPLY = "(?:(?:expected_)?(?:reply|answer|output|response)_|expected_|must_|should_)"
# These say what to do, so nothing would come of keeping them as data.
_INSTRUCTIONS = {
    "attachments": r"(?:input_)?(?:image|img|photo|picture|screenshot|pdf)s?"
    r"(?:_(?:url|path|file)s?)?|files|attached_files?",
    "reply_matches": rf"{_OF_REPLY}?(?:not_)?(?:regexp?|contains?)"
    rf"|{_OF_REPLY}(?:not_)?(?:pattern|match|includes?|equals|keywords|substrings?)|assert(?:ions)?",
    "reply_schema": rf"(?:{_OF_REPLY}|json_)schema",
    "expected_answer: {value, tolerance}": r"(?:answer_)?tolerance",
}
# A Python check or scorer may read these from the metadata.
_DATA = {
    "acceptance_criteria": r"criteria|criterion|rubrics?",
    "expected_answer": r"answers?|gold|ideal|targets?|expected|reference|ground_truth|solution"
    r"|(?:correct|expected|final|gold|ideal|reference|target)_(?:answers?|output|response|result)",
    "expected_tool_calls": r"tool_calls|expected_(?:calls|tools|tool_use)",
}
_STAND_INS = {"expected_answer": "gold_end_state", "expected_tool_calls": "oracle_plan"}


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


def is_instruction(key: str) -> bool:
    return any(re.fullmatch(keys, plain_key(key)) for keys in _INSTRUCTIONS.values())


def check_lookalike(key: str, given: Collection[str], place: Place) -> None:
    """`given` holds the fields that the task has, from its row or from its dataset."""
    plain = plain_key(key)
    meant = (field for field, keys in (_INSTRUCTIONS | _DATA).items() if re.fullmatch(keys, plain))
    if (field := next(meant, None)) is None:
        return
    readers = (field, _STAND_INS.get(field), "check", "scorers") if field in _DATA else ()
    if reader := next((name for name in readers if name in given), None):
        what = f"{shown(key)} is kept as metadata. It is not checked: only {reader} is."
        place.file.notice(what)
    else:
        what = "there is no such field, so it would have no effect."
        fix = f"Use `{field}`. To keep it as data, put it under `metadata`."
        (place / key).report(f"{what} {fix}")
