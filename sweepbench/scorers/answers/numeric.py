"""Expected answers that are values: a number, date or time, or several in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import regex

from sweepbench.scorers.answers.final import Kind, Preference
from sweepbench.scorers.answers.reading import values_in
from sweepbench.scorers.answers.units import is_unit
from sweepbench.scorers.answers.values import CURRENCIES, Mention, Number, Value, is_same
from sweepbench.scorers.matching.ranking import keywords

_BETWEEN_VALUES = regex.compile(r"(?i)[ ,;⟪⟫]*(?:and|at|on|T)?[ ⟪]*")
# Not the sign in "id=7", whose left side is a name.
_RESULT = regex.compile(r"(?<=[\d) ])=\W{0,5}\d")


@dataclass(frozen=True)
class OneValue(Kind):
    wanted: Value
    question: str
    tolerance: str = ""

    @property
    def is_number(self) -> bool:
        return isinstance(self.wanted, Number)

    @property
    def unit(self) -> str:
        return _unit(self.wanted)

    @cached_property
    def _asked(self) -> list[Value]:
        return [mention.value for mention in values_in(self.question)]

    @cached_property
    def _words_asked(self) -> set[str]:
        return set(keywords(self.question))

    @cached_property
    def _nouns_counted(self) -> set[str]:
        counted = regex.findall(r"(?i)how many ((?:\w+ ?){1,3})", self.question)[-1:]
        is_money = regex.search(r"(?i)how much|cost|price|dollars", self.question[-200:])
        return {*keywords(" ".join(counted)), *(CURRENCIES if is_money else ())}

    @property
    def is_in_question(self) -> bool:
        return any(is_same(self.wanted, value, self.question) for value in self._asked)

    def is_a_step(self, text: str) -> bool:
        """Whether the text goes on to work out another number after it last gives this one."""
        ends = [mention.end for mention in values_in(text) if self.is_right(mention.value)]
        return bool(self.is_number and ends and _RESULT.search(text, ends[-1]))

    def mentions(self, text: str) -> list[Mention[Value]]:
        found = values_in(text)
        if not self.is_number:
            alike = [mention for mention in found if type(mention.value) is type(self.wanted)]
            return [m for m in found if m in alike or _is_offered_beside(m, alike, text)]
        # Beside numbers in digits, one in words is a candidate only if the reply points at it.
        found = [_with_noun(mention, text, self.unit) for mention in found]
        likely = [m for m in found if not _is_in_words(m, text)]
        asked = set(map(_amount, self._asked))
        return found if all(_amount(mention.value) in asked for mention in likely) else likely

    def is_right(self, value: Value) -> bool:
        if isinstance(self.wanted, Number) and isinstance(value, Number):
            return _counts_the_same(self.wanted.unit, value.unit) and is_same(
                self.wanted, value, self.question, self._margin(self.wanted)
            )
        return is_same(self.wanted, value)

    def agree(self, one: Value, other: Value) -> bool:
        if isinstance(one, Number) and isinstance(other, Number):
            return _is_rounded(one, other) or _is_rounded(other, one)
        return is_same(one, other)

    def preferences(self, text: str) -> list[Preference]:
        asked, words, nouns = set(map(_amount, self._asked)), self._words_asked, self._nouns_counted
        worked_out = [m for m in values_in(text) if "=" in text[max(m.start - 3, 0) : m.start]]
        return [
            lambda _, m: type(m.value) is type(self.wanted),
            lambda _, m: self.unit and _unit(m.value) == self.unit,
            lambda _, m: worked_out and _amount(m.value) == _amount(worked_out[-1].value),
            lambda _, m: _amount(m.value) not in asked,
            lambda s, m: not self.is_number and words & set(keywords(s.before(m))[-1:]),
            lambda _, m: nouns & {_unit(m.value), *keywords(_unit(m.value))},
        ]

    def _margin(self, wanted: Number) -> Fraction:
        written = self.tolerance or "0"
        size = Fraction(Decimal(written.removesuffix("%")))
        return abs(wanted.amount) * size / 100 if written.endswith("%") else size


def _is_offered_beside(number: Mention[Value], others: list[Mention[Value]], text: str) -> bool:
    """As 9 is in "March 8 or 9", and 2 in "2 or 3 pm"."""
    is_plain = isinstance(number.value, Number) and not number.value.unit
    return is_plain and any(
        " or " in (text[other.end : number.start][:5], text[number.end : other.start][:5])
        for other in others
    )


def _is_in_words(mention: Mention[Value], text: str) -> bool:
    is_pointed_at = text.endswith(("▶", "⟪", "⟦", " or "), 0, mention.start)
    return not (is_pointed_at or regex.search(r"[\dπ]", text[mention.start : mention.end]))


def _with_noun(mention: Mention[Value], text: str, noun: str) -> Mention[Value]:
    """In "3 red apples" the word after the number is not what it counts."""
    after = noun and regex.match(r" (\w+)", text, pos=mention.end)
    is_named = after and keywords(noun) and keywords(after[1]) == keywords(noun)
    if is_named and isinstance(mention.value, Number) and not is_unit(mention.value.unit or "?"):
        return replace(mention, value=replace(mention.value, unit=noun))
    return mention


def _unit(value: Value) -> str:
    return value.unit if isinstance(value, Number) else ""


def _amount(value: Value) -> object:
    return value.amount if isinstance(value, Number) else value


def _is_rounded(exact: Number, rounded: Number) -> bool:
    """As 0.33 is of 1/3. A whole number is not, or "17.6 or 18" would be one answer."""
    places = next((n for n in range(13) if (rounded.amount * 10**n).denominator == 1), 0)
    is_long = (exact.amount * 10**12).denominator > 1 or exact.unit != rounded.unit
    return is_same(rounded, exact, margin=Fraction(1, 2 * 10**places) if places and is_long else 0)


def _counts_the_same(wanted: str, said: str) -> bool:
    """3 oranges are not 3 apples. Units of measurement are left to `is_same`."""
    nouns = [keywords(unit)[:1] for unit in (wanted, said)]
    return not all(nouns) or nouns[0] == nouns[1] or (is_unit(wanted) and is_unit(said))


@dataclass(frozen=True)
class Several(Kind):
    """Values in order, such as a list of years, or a date and a time."""

    wanted: tuple[Value, ...]

    def mentions(self, text: str) -> list[Mention[tuple[Value, ...]]]:
        return [run for run in runs_of(text, values_in(text)) if len(run.value) > 1]

    def is_right(self, value: tuple[Value, ...]) -> bool:
        return len(value) == len(self.wanted) and all(map(is_same, self.wanted, value))


def runs_of(text: str, found: Sequence[Mention[Value]]) -> list[Mention[tuple[Value, ...]]]:
    """Neighbouring values together. A date comes before a time, however they were written."""
    runs: list[list[Mention[Value]]] = []
    for mention in found:
        if runs and _BETWEEN_VALUES.fullmatch(text, runs[-1][-1].end, mention.start):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return [
        Mention(tuple(sorted((m.value for m in run), key=_type_name)), run[0].start, run[-1].end)
        for run in runs
    ]


def _type_name(value: Value) -> str:
    return type(value).__name__
