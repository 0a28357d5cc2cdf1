"""Reads a task's `expected_answer`, and refuses one that no reply could be compared with."""

import re
from collections.abc import Iterator
from typing import Any

from sweepbench.diagnostics import Place, shown
from sweepbench.spec.task import ExpectedAnswer

_TOLERANCE = re.compile(r"(?:\d*\.)?\d+(?:[eE]-?\d\d?)? ?%?")
_AMBIGUOUS_DATE = re.compile(r"0?(1[0-2]|\d)[/-]0?(?!\1\b)(1[0-2]|\d)[/-]\d{4}")
_MOST_WORDS = 8


def as_answer_record(written: Any) -> Any:
    """A value, a list of them or `$any_of`, alone or as `value`."""
    record = (
        written if isinstance(written, dict) and "$any_of" not in written else {"value": written}
    )
    match record.get("value"):
        case {"$any_of": values, **others} if not others:
            return record | {"value": values}
    return record


def answer_problems(
    expected: ExpectedAnswer, question: str, place: Place
) -> Iterator[tuple[Place, str]]:
    # Imported late, since its patterns take time to compile.
    from sweepbench.scorers.answers.kinds import kind_of
    from sweepbench.scorers.answers.numeric import OneValue
    from sweepbench.scorers.answers.textual import Text

    if expected.tolerance and not _TOLERANCE.fullmatch(expected.tolerance):
        what = f"found {shown(expected.tolerance)}, but it must be a size such as 0.01 or 2%."
        yield place / "tolerance", what
        return
    for value in expected.value:
        kind = kind_of(value, question, expected.tolerance)
        if not value.strip():
            yield place, "it is empty. Give the answer, or remove it."
        elif expected.tolerance and not (isinstance(kind, OneValue) and kind.is_number):
            yield place / "tolerance", f"it is for a number, and {shown(value)} is none. Remove it."
        elif _AMBIGUOUS_DATE.fullmatch(value.strip()):
            yield place, f"{shown(value)} may give the day or the month first. Write YYYY-MM-DD."
        elif isinstance(kind, Text) and len(re.findall(r"\w\w+", value)) > _MOST_WORDS:
            what = f"{shown(value)} is too long for a reply to give word for word."
            yield place, f"{what} Use gold_end_state or acceptance_criteria."
