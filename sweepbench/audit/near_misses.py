"""Answers that are nearly the right one: another digit, sign or order, or half of a name."""

from collections.abc import Iterator

import regex

from sweepbench.scorers.answers.kinds import kind_of
from sweepbench.scorers.answers.reading import values_in
from sweepbench.scorers.answers.textual import Choice, Text, YesOrNo
from sweepbench.scorers.answers.values import Mention, Number, Value, is_same
from sweepbench.scorers.matching.notation import readings
from sweepbench.scorers.matching.ranking import keywords
from sweepbench.scorers.overlap import gold_texts, is_short
from sweepbench.spec.task import Task

_OTHER_WORD = "Zorblat"
_TWO_PARTS = regex.compile(r"(\d+)([-/])(\d+)$")


def near_misses(task: Task) -> list[str]:
    """Wrong versions of the task's answer. None of them is another answer that it allows."""
    question = task.question
    if expected := task.expected_answer:
        allowed = [readings(value)[0].strip() for value in expected.value]
        found = _of_expected(allowed[0], question, expected.tolerance)
    elif task.gold_end_state is not None and task.min_overlap > 0:
        allowed = [readings(value)[0].strip() for value in gold_texts(task.gold_end_state)]
        found = _of_gold(allowed[0], question)
    else:
        return []
    others = [set(keywords(answer)) for answer in allowed[1:]]
    return [
        miss
        for miss in dict.fromkeys(found)
        if miss not in allowed
        and not any(other and other <= set(keywords(miss)) for other in others)
    ]


def _of_expected(answer: str, question: str, tolerance: str) -> Iterator[str]:
    kind = kind_of(answer, question, tolerance)
    if isinstance(kind, Choice):
        yield from (letter for letter in kind.options or "AB" if letter != kind.wanted)
    elif isinstance(kind, YesOrNo):
        yield "no" if kind.wanted == "yes" else "yes"
    else:
        for mention in values_in(answer):
            yield from _with_value_changed(answer, mention, is_exact=not tolerance)
        if isinstance(kind, Text):
            yield from _with_a_word_changed(answer, "")


def _of_gold(answer: str, question: str) -> Iterator[str]:
    stated, own = values_in(readings(question)[0]), values_in(answer)
    for mention in own:
        # Such a value is not what the task asks for, or stands in the answer a second time.
        if not any(is_same(mention.value, m.value) for m in stated + own if m is not mention):
            yield from _with_value_changed(answer, mention, is_exact=True)
    if is_short(answer, question):
        yield from _with_a_word_changed(answer, question)


def _with_value_changed(answer: str, mention: Mention[Value], *, is_exact: bool) -> Iterator[str]:
    text = answer[mention.start : mention.end]
    digits = [digit.start() for digit in regex.finditer(r"[0-9]", text)]
    leading = [digit.start() for digit in regex.finditer(r"[1-9]", text)][:1]
    # A tolerance is there to let the last digit differ.
    changed = [
        f"{text[:at]}{'1234567898'[int(text[at])]}{text[at + 1 :]}"
        for at in leading + digits[-1:] * is_exact
    ]
    changed.append(_TWO_PARTS.sub(r"\3\2\1", text))
    if isinstance(mention.value, Number) and mention.value.amount and digits:
        changed.append(text.replace("-", "", 1) if mention.value.amount < 0 else f" -{text}")
    for other in changed:
        if [m.value for m in values_in(other)] not in ([], [mention.value]):
            yield f"{answer[: mention.start]}{other}{answer[mention.end :]}".strip()


def _with_a_word_changed(answer: str, question: str) -> Iterator[str]:
    """Each half of a name such as South Korea, with another word for the rest."""
    for name in regex.finditer(r"\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)+", answer):
        for word in name[0].split():
            if set(keywords(word)) - set(keywords(question)) and answer.count(word) == 1:
                yield answer.replace(word, _OTHER_WORD)
