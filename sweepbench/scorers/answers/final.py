"""Picks a reply's final answer from the candidates that it mentions.

Nothing here knows which candidate is right, so a reply gains nothing by mentioning many.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import regex

from sweepbench.scorers.answers.qualifiers import ASKS_FOR_A_NEGATIVE, is_only_a_bound
from sweepbench.scorers.answers.sentences import Sentence, marked_up, sentences_of
from sweepbench.scorers.answers.values import Mention

Preference = Callable[[Sentence, Mention[Any]], object]

_OPERATOR = r"(?:[-+*\u00d7·÷^]|/(?! ?10+,0)|\bx\b|(?<=\d)x)"
_OPERATOR_AFTER = regex.compile(
    rf"[ )]*{_OPERATOR}[ (]*[$€£\d√π.]|[ )]*[+^]|!(?= ?[=/])" r"|/[(nxyz]\b| *√|i\b|x⟧"
)
_OPERATOR_BEFORE = regex.compile(
    rf"(?r)(?:\d[ \w%)]{{0,12}}{_OPERATOR}|[\w)] ?\+|[\u00d7÷^√±]|\b[a-z] -"
    r"|\b(?:log|ln|sin|cos|tan))[ (]*"
)
_REASON = regex.compile(
    r"(?i)(?<!and )\b(?:because|since|whereas|while|consisting|including)\b|, which"
)
_PREPOSITION = regex.compile(
    r"(?ir)\b(?:after|for|in|from|over|at|with|per|by|on|across|out of|of the|all|each|every)"
    r"(?: the| all| her| his| their)? "
)
_OFFERS_ANOTHER = regex.compile(
    r"(?i)(?:\W+or [\w ]+)*(?: [\w']+){0,2}?"
    r"\W*(?:\b(?:or|maybe|perhaps|possibly|oder|ou)\b|或者?|または"
    r"|\b(?:it )?(?:could|might|may) (?:also )?be\b)"
    r"(?:\W|\b(?:maybe|perhaps|possibly|else|even|about|it|is|could|might|be|option|the|in|on|at)\b)*"
)
_LISTS = regex.compile(r"[ ⟪⟫⟦⟧()]*(?:[,;/&]|,? ?and|to|-)?[ ⟪⟫⟦⟧(]*")
_NEGATED_VERB = regex.compile(r"[⟫\"']* (?:never|(?:did|does|do)(?: not|n't))\b")
_NEGATED_VERB_BEFORE = regex.compile(r"(?r)\b(?:(?:did|does|do|will)(?: not|n't)|won't) \w+ ⟪?")
_EQUATES = regex.compile(r"(?r)[=≈][ ⟪⟦]*")


class Kind(ABC):
    """What sort of answer a task wants."""

    wanted: Any
    # Whether a reply that points at no answer gives it first, as for a name, or last, as for a sum.
    comes_first = False

    @abstractmethod
    def mentions(self, text: str) -> Sequence[Mention[Any]]: ...

    def agree(self, one: Any, other: Any) -> bool:
        """Whether two candidates are one answer in two forms."""
        return bool(one == other)

    def is_right(self, value: Any) -> bool:
        return bool(value == self.wanted)

    def preferences(self, text: str) -> Sequence[Preference]:
        """Tests, strongest first, that tell the answer from other candidates in its sentence."""
        return []


@dataclass(frozen=True)
class FinalAnswer:
    text: str
    # The answer, and any other form of it in the same sentence.
    values: list[Any]
    is_announced: bool
    # Why it is no answer after all, as in "hedges between 3 and 4".
    flaw: str | None


def final_answer(reply: str, question: str, kind: Kind) -> FinalAnswer | None:
    text = marked_up(reply)
    said = [s for s in sentences_of(text, kind.mentions(text)) if not _is_echo(s, question)]
    if (place := _place_of_answer(said, kind.comes_first)) is None:
        return None
    sentence, preferences = said[place], kind.preferences(text)
    if (chosen := _choose(sentence, preferences, kind.comes_first)) is None:
        return None
    words = _quoted(sentence, chosen)
    rivals = (
        _quoted(other, mention)
        for other, mention in _alternatives(said, place, chosen, preferences)
        if not kind.agree(chosen.value, mention.value)
    )
    forms = [m for m in _results(sentence) if kind.agree(chosen.value, m.value)]
    flaw = None
    if rival := next(rivals, None):
        flaw = f"hedges between {words} and {rival}"
    elif any(m.value == chosen.value for later in said[place:] for m in later.denied):
        flaw = f"denies {words}"
    elif _has_negated_verb(sentence, chosen) and not sentence.is_announced(chosen):
        # "Austen did not write it" answers only a question such as "Who did not?".
        flaw = None if ASKS_FOR_A_NEGATIVE.search(question) else f"denies {words}"
    elif forms and all(is_only_a_bound(sentence, form, question) for form in forms):
        flaw = f"gives {words} only as a bound"
    return FinalAnswer(words, [m.value for m in forms], sentence.is_announced(chosen), flaw)


def _has_negated_verb(sentence: Sentence, mention: Mention[Any]) -> bool:
    before, after = sentence.before(mention), sentence.after(mention)
    return bool(_NEGATED_VERB_BEFORE.match(before) or _NEGATED_VERB.match(after))


def _is_echo(sentence: Sentence, question: str) -> bool:
    is_option = regex.match(r"\W*\w[.)]", sentence.text)
    return sentence.text.count(" ") > 3 and not is_option and sentence.text.strip() in question


def _quoted(sentence: Sentence, mention: Mention[Any]) -> str:
    return '"{}"'.format(regex.sub("[▶⟪⟫⟦⟧]", "", sentence.text[mention.start : mention.end])[:80])


def _place_of_answer(said: Sequence[Sentence], comes_first: bool) -> int | None:
    """An announced answer, or else one in bold, or else the first or last. A correction wins."""
    live = [p for p, s in enumerate(said) if s.asserted and not s.is_question]
    if not live or ("▶" in said[-1].text and not said[-1].mentions):
        return None
    main = [p for p in live if not said[p].is_aside] or live
    announced = [p for p in live if "▶" in said[p].text or "⟦" in said[p].text]
    announced = [p for p in announced if not said[p].supposes]
    stressed = [p for p in main if _is_stressed(said[p], is_opening=p == 0)]
    place = announced[-1] if announced else (stressed or main)[0 if comes_first else -1]
    later = [p for p in main if p > place]
    if not any(map(said[place].is_announced, said[place].asserted)):
        if comes_first:
            # A reply may reason first, and end with its answer alone.
            ends_bare = said[-1].is_bare and not (said[-1].is_bullet or said[0].is_bare)
            closing = [p for p in later if said[p].concludes or (ends_bare and p == len(said) - 1)]
            place = max(closing, default=place)
        elif any(
            said[p].concludes or ("=" in said[p].text and (place or announced)) for p in later
        ):
            place = later[-1]
    corrections = [p for p, sentence in enumerate(said) if p > place and sentence.corrects]
    return later[-1] if corrections and later and later[-1] >= corrections[0] else place


def _is_stressed(sentence: Sentence, *, is_opening: bool) -> bool:
    """A candidate is in bold, or the reply opens with it alone."""
    is_bold = any(sentence.is_within(mention, "⟪", "⟫") for mention in sentence.asserted)
    return is_bold or (is_opening and sentence.is_bare)


def _results(sentence: Sentence) -> list[Mention[Any]]:
    """The candidates that are not terms of a calculation."""
    return [
        mention
        for mention in sentence.asserted
        if isinstance(mention.value, str)
        or not (
            _OPERATOR_AFTER.match(sentence.after(mention))
            or _OPERATOR_BEFORE.match(sentence.before(mention))
        )
    ]


def _choose(
    sentence: Sentence, preferences: Sequence[Preference], comes_first: bool
) -> Mention[Any] | None:
    tests: list[Preference] = [
        lambda s, m: s.is_within(m, "⟦", "⟧"),
        Sentence.is_announced,
        lambda s, m: s.is_within(m, "⟪", "⟫"),
        lambda s, m: not s.is_within(m, "(", ")"),
        lambda s, m: not _REASON.search(s.before(m)),
        lambda s, m: _EQUATES.match(s.before(m)),
        *preferences,
        lambda s, m: not _PREPOSITION.match(s.before(m)),
    ]
    left = _results(sentence)
    for test in tests:
        left = [mention for mention in left if test(sentence, mention)] or left
    return left[0 if comes_first else -1] if left else None


def _alternatives(
    said: Sequence[Sentence], place: int, chosen: Mention[Any], preferences: Sequence[Preference]
) -> Iterator[tuple[Sentence, Mention[Any]]]:
    """The candidates that the reply offers beside the chosen one."""
    sentence = said[place]
    results = _results(sentence)
    at = results.index(chosen)
    # "In 2019, 42 people" is no list, and "from 10 to 18" is no range.
    may_list = not _PREPOSITION.match(sentence.before(results[max(at - 1, 0)])) or (
        sentence.is_announced(chosen)
    )
    for run in (results[at::-1], results[at:]):
        for near, far in zip(run, run[1:], strict=False):  # noqa: RUF007
            gap = sentence.text[min(near.end, far.end) : max(near.start, far.start)]
            is_listed = may_list and _LISTS.fullmatch(gap) and gap.strip(" ⟫⟧") != "("
            if not (is_listed or _OFFERS_ANOTHER.fullmatch(gap)):
                break
            yield sentence, far
    for other in said[max(place - 1, 0) : place + 2]:
        if all(one.is_bare and one.is_bullet for one in (sentence, other)):
            yield other, other.asserted[0]
    for other in said[max(place - 1, 0) if sentence.doubts else place :]:
        if other is not sentence and other.doubts and (guess := _choose(other, preferences, False)):
            yield other, guess
