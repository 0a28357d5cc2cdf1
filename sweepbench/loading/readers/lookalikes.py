"""Keys that are no task field, but whose author probably expects a check or an input of them."""

import re
from collections.abc import Collection

from sweepbench.diagnostics import Place, shown
from sweepbench.loading.tasks.field_names import plain_key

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
