"""Multiple choice: the choices that a prompt shows, and answers that give one by its number."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from string import ascii_uppercase
from typing import Any, NamedTuple

from sweepbench.diagnostics import Place, Unreadable
from sweepbench.loading.readers.fields import as_list

_WHOLE_NUMBER = re.compile(r"\s*(\d{1,9})(?:\.0)?\s*")


class Question(NamedTuple):
    choices: list[Any]
    answer: Any


def choices_in(value: Any) -> list[Any] | None:
    """None unless the value is a list that can be lettered. A spreadsheet holds one as JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    items = value if isinstance(value, list) else []
    are_plain = all(isinstance(one, str | int | float) for one in items)
    return items if are_plain and 1 < len(items) <= len(ascii_uppercase) else None


def lettered(choices: Sequence[Any]) -> list[str]:
    return [f"{letter}) {one}" for letter, one in zip(ascii_uppercase, choices, strict=False)]


def answers_by_position(questions: Sequence[Question], place: Place) -> list[str] | None:
    """The lettered choice at each answer's position. None if the answers are not positions.

    MMLU counts from 0 and other files from 1, and a number may also be the choice itself. Only
    the whole file can tell these apart.
    """
    answers = (", ".join(map(str, as_list(question.answer))) for question in questions)
    found = [_WHOLE_NUMBER.fullmatch(answer) for answer in answers]
    if not all(found):
        return None
    pairs = [(int(n[1]), q.choices) for n, q in zip(found, questions, strict=True) if n]
    if all(str(number) in map(str, choices) for number, choices in pairs):
        return None
    starts = [s for s in (0, 1) if all(0 <= number - s < len(c) for number, c in pairs)]
    if len(starts) != 1:
        what = "the answers are numbers, and do not show whether the choices count from 0 or 1."
        raise Unreadable(place, f"{what} Write each answer as its letter, such as B.")
    return [lettered(choices)[number - starts[0]] for number, choices in pairs]
