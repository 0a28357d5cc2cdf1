"""Scores a reply by the keywords of `gold_end_state`. A number, date or time is one keyword."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

import regex

from sweepbench.records.runs import Run, Score
from sweepbench.scorers.answers.units import converted
from sweepbench.scorers.answers.values import Mention, Number, Value, is_same
from sweepbench.scorers.matching.matchers import shown
from sweepbench.scorers.matching.notation import readings, without_thinking
from sweepbench.scorers.matching.words import Words
from sweepbench.scorers.scorer import CheckCrashed
from sweepbench.spec.task import DEFAULT_OVERLAP, Task

_WORDS_IN_SHORT_ANSWER = 5
# However long its sentence is, half of so few keywords is half of a name.
_KEYWORDS_IN_SHORT_ANSWER = 2
_NAME = regex.compile(r"\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+")
# A score or phone number, an email address, or a name that ends in a sign, as C++ and A- do.
_COMPOUND = regex.compile(
    r"(?<![\w.,])(?:(?P<number>\d+)(?:[-:](?P<number>\d+))+(?![.,]?\w)|[\w.+-]++@[\w.-]*\w"
    r"|\p{Lu}{1,2}(?:\++|[-#])(?=[.,;)]|$| (?!and |or )))"
)
_ENDING = regex.compile(r"(?<=\p{L}{7})(?:ing|er|ed|l)$")


@dataclass(frozen=True)
class Overlap:
    share: float
    missing: tuple[str, ...]
    missing_values: tuple[str, ...]
    needed: float

    @property
    def is_enough(self) -> bool:
        return self.share >= self.needed and not (self.needed and self.missing_values)


def overlap(task: Task, run: Run) -> Iterator[Score]:
    if task.gold_end_state is not None:
        yield score_overlap(task, run.replies)


def score_overlap(task: Task, replies: Sequence[str]) -> Score:
    replies = [without_thinking(reply) for reply in replies]
    asked, answered = task.question, "\n".join(replies)
    found = measure_overlap(task.gold_end_state, asked, answered, task.min_overlap)
    if found is None:
        raise CheckCrashed(
            f"gold_end_state {shown(task.gold_end_state)} holds no word or number to look for. "
            "Write the answer as text."
        )
    if found.share < found.needed:
        reason = (
            f"The reply has {found.share:.0%} of the gold answer's keywords and needs "
            f"{found.needed:.0%}. It lacks {shown(found.missing)}."
        )
    elif not found.is_enough:
        reason = f"The reply lacks {shown(found.missing_values)}, and every value must match."
    elif found.needed == 1 and (contradiction := _contradiction(task, asked, answered)):
        reason = f"The reply has the gold answer's keywords, but {contradiction}."
    elif task.min_overlap and (other := _other_answer(task, asked, replies)):
        reason = f"The reply mentions the gold answer, but its answer is {other}."
    else:
        return Score("overlap", found.share)
    return Score("overlap", found.share, reason, "overlap")


def _contradiction(task: Task, question: str, reply: str) -> str | None:
    """How the reply says the opposite of an answer whose every keyword is needed.

    A longer answer is not tested, since it has too many right wordings with a "not" in them.
    """
    from sweepbench.scorers.answers import qualifiers

    answers = gold_texts(task.gold_end_state)
    affirmed = qualifiers.without_negated_words(reply, " ".join(answers), question)
    if affirmed == reply and not any(map(qualifiers.is_negative, answers)):
        return None
    contradiction = None
    for gold in answers:
        met = measure_overlap(gold, question, reply, task.min_overlap)
        if not (met and met.is_enough):
            continue
        if qualifiers.is_negative(gold):
            verb, words = "affirms", qualifiers.affirmed_words(gold, reply, question)
        else:
            left = measure_overlap(gold, question, affirmed, task.min_overlap)
            verb, words = "denies", [*left.missing] if left and not left.is_enough else []
        if not words:
            return None
        contradiction = f"{verb} {shown(words)}"
    return contradiction


def _other_answer(task: Task, question: str, replies: Sequence[str]) -> str | None:
    """What the reply answers instead, where a gold value may be only a step of its working."""
    from sweepbench.scorers.answers.final import final_answer
    from sweepbench.scorers.answers.kinds import kind_of
    from sweepbench.scorers.answers.numeric import OneValue

    kinds = [kind_of(text, question) for text in gold_texts(task.gold_end_state)]
    values = [kind for kind in kinds if isinstance(kind, OneValue)]
    if len(values) < len(kinds):
        return None
    other = None
    for kind in values:
        for reply in replies:
            answer = final_answer(reply, question, kind)
            if answer and any(map(kind.is_right, answer.values)):
                return None
            is_a_step = answer and (answer.is_announced or kind.is_a_step(readings(reply)[0]))
            if kind.is_in_question or is_a_step:
                other = answer.text if answer else "missing"
    return other


class _Keywords:
    """The words and values of a text."""

    def __init__(self, *texts: str) -> None:
        # Imported late, since its patterns take time to compile.
        from sweepbench.scorers.answers.reading import values_in

        self.text = "\n".join(texts)
        self.values = values_in(self.text)
        self.words = Words(self.text)

    @cached_property
    def other_words(self) -> list[str]:
        """The keywords outside its values."""
        starts = [0, *(mention.end for mention in self.values)]
        ends = [*(mention.start for mention in self.values), None]
        return _keywords(" ".join(self.text[a:b] for a, b in zip(starts, ends, strict=True)))

    def like(self, value: Value, question: str) -> list[Value]:
        return [m.value for m in self.values if is_same(value, m.value, question)]


# Every run of a task has the same gold answer and the same question.
_gold = lru_cache(maxsize=1024)(_Keywords)


@lru_cache(maxsize=512)
def _asked(question: str) -> _Keywords:
    return _Keywords(*readings(question))


def measure_overlap(
    gold: Any, question: str, reply: str, min_overlap: float = DEFAULT_OVERLAP
) -> Overlap | None:
    """The share of the gold answer's keywords that the reply has. None if it has no words."""
    asked, said = _asked(question), _Keywords(*readings(reply))
    found = []
    for answer in gold_texts(gold):
        is_whole = min_overlap == DEFAULT_OVERLAP and is_short(answer, question)
        needed = 1 if is_whole else min_overlap
        first, *others = (_overlap(_gold(text), asked, said, needed) for text in readings(answer))
        # "100 200" may be one number or two. A reply with only "100" must not count as half right.
        found.append(next((other for other in others if other and not other.missing), first))
    return max(filter(None, found), key=lambda one: (one.is_enough, one.share), default=None)


def is_short(answer: str, question: str) -> bool:
    gold = _gold(readings(answer)[0])
    length = max(len(gold.text.split()), len(gold.other_words))
    words, values = _not_asked(gold, _asked(question))
    new = len(words) + len(values)
    return length <= _WORDS_IN_SHORT_ANSWER or new <= _KEYWORDS_IN_SHORT_ANSWER


def adds_keywords(gold: Any, question: str) -> bool:
    """Whether each right answer has a keyword that an echo of the question would lack.

    A value alone needs none, since it must then be the reply's final answer.
    """
    asked = _asked(question)
    answers = [_Keywords(readings(answer)[0].strip()) for answer in gold_texts(gold)]
    are_values = all([(m.start, m.end) for m in a.values] == [(0, len(a.text))] for a in answers)
    return are_values or all(any(_not_asked(answer, asked)) for answer in answers)


def _not_asked(gold: _Keywords, asked: _Keywords) -> tuple[list[str], list[Mention[Value]]]:
    words = [word for word in gold.other_words if word not in asked.words]
    return words, [mention for mention in gold.values if not asked.like(mention.value, asked.text)]


def _overlap(gold: _Keywords, asked: _Keywords, said: _Keywords, needed: float) -> Overlap | None:
    words, values = _not_asked(gold, asked)
    if not (words or values):
        # Words of the question do not count, unless there are no others ("Red or blue?").
        words, values = gold.other_words, gold.values
    found: dict[str, bool] = {}
    # "confounding confounder" is one word in two forms, of which a reply needs either.
    first_forms: dict[str, str] = {}
    for word in words:
        name = first_forms.setdefault(_ENDING.sub("", word), word)
        found[name] = found.get(name, False) or word in said.words
    for mention in values:
        alike = said.like(mention.value, asked.text)
        found[gold.text[mention.start : mention.end]] = bool(alike)
        unit = mention.value.unit if isinstance(mention.value, Number) else ""
        for word in _keywords(unit):
            is_given = word in asked.words or word in said.words
            if alike and not (is_given or _has_equal_unit(unit, alike)):
                found[word] = False
    if not found:
        # An answer such as "A" or "before" has only stop words.
        found = {word: word in _words(said.text) for word in _words(gold.text)}
    if needed == 1 and all(found.values()):
        found |= {n: False for n in _NAME.findall(gold.text) if _is_scattered(n, words, said.words)}
        found |= dict.fromkeys(_broken_compounds(gold, asked.text, said.text), False)
    missing = tuple(keyword for keyword, is_found in found.items() if not is_found)
    # The word "one" is too seldom a count to be required.
    written = {gold.text[mention.start : mention.end] for mention in values}
    written = {text for text in written if not regex.match(r"(?i)one\b(?! hundred)", text)}
    lacking = tuple(one for one in missing if one in written or regex.search(r"\d", one))
    if not found:
        return None
    return Overlap((len(found) - len(missing)) / len(found), missing, lacking, needed)


def _has_equal_unit(wanted: str, alike: list[Value]) -> bool:
    """Whether the reply has the unit in another form, as "kilograms" is of "kg"."""
    units = [value.unit for value in alike if isinstance(value, Number) and value.unit]
    return any(converted(1, unit, wanted) is not None for unit in units)


def _is_scattered(name: str, wanted: list[str], said: Words) -> bool:
    """South Korea is not in "North Korea is south of China". A middle name may come between."""
    parts = [regex.escape(word) for word in _keywords(name) if word in wanted]
    together = r"(?: \S+)? ".join(parts)
    return len(parts) > 1 and not regex.search(rf"\b{together}\b", " ".join(said.keywords))


def _broken_compounds(gold: _Keywords, question: str, reply: str) -> Iterator[str]:
    """The parts of 3-1 are all in "1-3", and those of C++ in "C#"."""
    moments = [mention for mention in gold.values if not isinstance(mention.value, Number)]
    for compound in _COMPOUND.finditer(gold.text):
        if compound[0] in question or any(m.start <= compound.start() < m.end for m in moments):
            continue
        if numbers := compound.captures("number"):
            # The reply may write "3 to 5", or "$3 and $5".
            pattern = r"(?<!\d)" + r"\D{1,16}".join(numbers) + r"(?!\d)"
        else:
            pattern = rf"(?i)(?<![\w.]){regex.escape(compound[0])}(?![+#]|\.\w)"
        if not regex.search(pattern, reply):
            yield compound[0]


def gold_text(gold: Any) -> str:
    """The right answer, or the first of several."""
    return gold_texts(gold)[0]


def gold_texts(gold: Any) -> list[str]:
    """Each answer that `$any_of` allows, as all its texts and numbers. Keys do not count."""
    match gold:
        case {"$any_of": [_, *_] as answers} if len(gold) == 1:
            return ["; ".join(_values(answer)) for answer in answers]
    return ["; ".join(_values(gold))]


def _values(gold: Any) -> Iterator[str]:
    if isinstance(gold, str):
        yield gold
    elif isinstance(gold, dict | list | tuple):
        for value in gold.values() if isinstance(gold, dict) else gold:
            yield from _values(value)
    elif isinstance(gold, int | float) and not isinstance(gold, bool):
        yield format(Decimal(str(gold)), "f")


def _words(text: str) -> list[str]:
    return regex.findall(r"[a-z0-9_]+|[^\Wa-z0-9_]+", text.casefold())


def _keywords(answer: str) -> list[str]:
    # Words in hiragana alone are dropped as particles, unless they are the whole answer.
    return Words(answer).keywords or regex.findall(r"\p{Hiragana}+", answer)
