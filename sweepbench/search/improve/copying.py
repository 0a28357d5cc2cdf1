"""Finds what a proposal has copied from a task, which could help on that task alone."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sweepbench.search.improve.design import SplitTask, words_in
from sweepbench.spec.task import Task

Phrase = tuple[str, ...]

# A run of this many words is a quotation. So is a whole prompt, from the shorter length on.
_QUOTATION, _SHORTEST_PROMPT = 8, 4
# An answer that more tasks share is a label, such as `refund`, which a prompt may well name.
_MOST_TASKS_WITH_AN_ANSWER = 2
# An id that a larger share of the tasks has is a fact of the domain, such as its support address.
_LARGEST_SHARE_WITH_AN_ID = 0.25


class CopyFinder:
    def __init__(self, tasks: Sequence[SplitTask], known: Iterable[str]) -> None:
        """`known` is what the agent is told already. Repeating any of that is no copying."""
        groups: dict[Phrase, set[str]] = defaultdict(set)
        for each in tasks:
            for phrase in _phrases_of(each.task):
                groups[phrase].add(each.group)
        # An answer that many tasks say in passing, such as `one` or `100`, is an ordinary word.
        for each in tasks:
            for word in words_in(each.task.question):
                groups.get((word,), set()).add(each.group)
        common = _LARGEST_SHARE_WITH_AN_ID * len({each.group for each in tasks})
        self._phrases = {
            phrase
            for phrase, having in groups.items()
            if len(having) <= _MOST_TASKS_WITH_AN_ANSWER
            or (len(phrase) == 1 and _is_id(phrase[0]) and len(having) <= common)
        }
        self._phrases.difference_update(*map(_all_phrases, known))

    def copied_in(self, text: str) -> str | None:
        return next((" ".join(p) for p in _all_phrases(text) if p in self._phrases), None)


def _phrases_of(task: Task) -> Iterator[Phrase]:
    asked = [*task.script, *task.paraphrases]
    asked += [task.simulated_user.instructions] if task.simulated_user else []
    answers = [task.reference_reply or "", *task.reference_replies]
    answers += task.expected_answer.value if task.expected_answer else ()
    answers += [] if task.gold_end_state is None else [str(task.gold_end_state)]
    answers += _texts_in(task.reply_matches)
    arguments = [call.args for call in task.expected_tool_calls or ()]
    arguments += [call.arguments for call in task.oracle_plan or ()]
    checked = json.dumps([arguments, task.expected_state, task.reply_matches], ensure_ascii=False)
    for text in (*asked, *answers, checked, task.task_id):
        yield from ((word,) for word in words_in(text) if _is_id(word))
    for words in map(words_in, asked):
        yield from _quotations(words) if len(words) >= _SHORTEST_PROMPT else ()
    for words in map(words_in, answers):
        # Any text may hold `2`, `B` or `no`.
        yield from _quotations(words) if len("".join(words)) > 2 else ()
    # An id of one word, such as `refund` or `7`, is as likely to be meant as that word.
    name = words_in(task.task_id)
    if len(name) > 1 or not (task.task_id.isalpha() or task.task_id.isdecimal()):
        yield name


def _texts_in(matcher: object) -> list[str]:
    if isinstance(matcher, dict | list):
        parts = matcher.values() if isinstance(matcher, dict) else matcher
        return [text for part in parts for text in _texts_in(part)]
    return [matcher] if isinstance(matcher, str) else []


def _is_id(word: str) -> bool:
    """Such as `inv-20710`, `a7q`, `40213` or an address, but not `30`, `1st` or `24-hour`."""
    if word.isdecimal():
        return len(word) > 3
    digits = sum(character.isdecimal() for character in word)
    return "@" in word or digits > 3 or (digits > 0 and len(word) > 2 and word[0].isalpha())


def _quotations(words: Phrase) -> Iterator[Phrase]:
    return (words[at : at + _QUOTATION] for at in range(max(1, len(words) - _QUOTATION + 1)))


def _all_phrases(text: str) -> Iterator[Phrase]:
    words = words_in(text)
    for start in range(len(words)):
        yield from (words[start : start + size] for size in range(1, _QUOTATION + 1))
