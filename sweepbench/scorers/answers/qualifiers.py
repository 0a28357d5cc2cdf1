"""English words around an answer that take it back: a bound, or a negation.

Either may be just what the question asks for, so each rule looks at the question too.
Both take only the plainest forms: to fail a right reply is worse than to pass a hedged one.
"""

from typing import Any, NamedTuple

import regex

from sweepbench.scorers.answers.reading import values_in
from sweepbench.scorers.answers.sentences import Sentence
from sweepbench.scorers.answers.values import Mention, Number
from sweepbench.scorers.matching.ranking import keywords


class _Bound(NamedTuple):
    words: regex.Pattern[str]
    # Its words where they bound a result: before the value, and after it.
    before: regex.Pattern[str]
    after: regex.Pattern[str]
    # With these in the asking sentence, the bound is the answer.
    asked_by: regex.Pattern[str]


# After other words, as in "repaid over 18 months" or "needs at least 18", a bound may be right.
_STATES_A_RESULT = (
    r"(?:^|[▶:=]|\b(?:is|are|was|were|has|had|makes|takes|costs"
    r"|(?<!\b(?:must|should|to|can|may) )have))[\s▶⟪⟫⟦(]*"
)


def _bound(before: str, after: str, asked_by: str) -> _Bound:
    return _Bound(
        regex.compile(rf"(?i)\b(?:{before})\b"),
        regex.compile(
            rf"(?ir){_STATES_A_RESULT}\b(?:{before})(?:[\s▶⟪⟫⟦(~]|about|around|roughly)*"
        ),
        regex.compile(rf"(?i)[⟫⟧]*(?: (?!is )[a-z]+){{0,3}}?[ ,(⟪]+(?:{after})\b(?! ?\w)"),
        regex.compile(rf"(?i)\b(?:{asked_by}|threshold|limit|cut-?off|bound)\b"),
    )


_AT_LEAST = _bound(
    r"at (?:the very )?least|(?:a )?minimum of|upwards of"
    r"|not? (?:less|fewer|earlier) than|(?:more|greater) than or equal to",
    r"or (?:more|greater|higher|above|over|up|later|older|longer)|if not more"
    r"|at (?:the (?:very )?)?(?:least|earliest)|(?:at (?:a )?)?minimum|is (?:only )?a lower bound",
    r"least|minim\w+|fewest|smallest|lowest|shortest|earliest"
    r"|need\w*|must|should|requir\w+|necessary|ha(?:ve|s) to|enough",
)
_AT_MOST = _bound(
    r"at (?:the very )?most|(?:a )?maximum of|up to"
    r"|not? (?:more|greater|later) than|(?:less|fewer) than or equal to",
    r"or (?:less|fewer|lower|below|under|earlier|younger)|if not less"
    r"|at (?:the (?:very )?)?(?:most|latest)|(?-i:max)(?:imum)?|is (?:only )?an upper bound",
    r"most|maxim\w+|greatest|largest|highest|longest|latest|deadline|capacity|up to"
    r"|(?:can|could|may)(?! you)|able|afford|fit|hold|allow\w*|do I have",
)
_BEYOND = _bound(
    r"over|under|above|below|beyond|in excess of|(?:higher|lower|larger|smaller|bigger) than",
    r"(?!)",
    r"over|under|above|below|exceed\w*|minimum|maximum",
)
_ASKS_FOR_A_SUM = regex.compile(
    r"(?i)\b(?:how (?:many|much)|total|sum|calculate|compute)\b|\d ?[+*\u00d7÷] ?\d"
)
# Not so in "Over 18 days, she reads it".
_ENDS_SOON = regex.compile(r"\W*+(?:\w++\W*+){0,2}")

_ASKING = regex.compile(r"(?<=^|[.!?]\s|\n)(?:[^.!?\n]|\.\S)++\?")
ASKS_FOR_A_NEGATIVE = regex.compile(
    r"(?i)\b(?:not?|never|except|without|odd one|fail\w*|miss\w*|lack\w*|absent|left|remain\w*)\b"
    r"|n't"
)
_NEGATIVE = regex.compile(
    rf"{ASKS_FOR_A_NEGATIVE.pattern}|n\u2019t"
    r"|\b(?:cannot|unable|neither|nor|none?|avoid\w*|out of)\b"
)
_DECLINES = regex.compile(r"(?i)\b(?:only|sorry|unfortunately|outside|exclu\w+)\b")
_NEGATED = regex.compile(
    r"""(?ix)
      (?: (?P<subject>(?<!\S)[\w*]++)\ (?:is|was)(?:\ not|n't)\ (?=the\ )
        | (?:(?<!\b(?:why|if|or)\ )\b(?:not|cannot|never|neither|nor|no\ longer)|n't)\ (?!only\b)
          (?:(?:yet|think|believe|really|actually|exactly|quite|even|called|\w+\ or)\ )*+
        | \bno\ (?=\w+\ (?:was|were|has\ been)\ )
        | \b(?:anything\ but|rather\ than|instead\ of)\  )
      (?P<denied>[^\n]{0,80}?)
      (?= [.,;:!?]++[*_"')]*(?:\s|$) | \.\. | -- | [\u2013\u2014;(\n] | \ -\  | $
        | \ (?:but|yet|nor|and|because|so)\b )"""
)
# "It will not ship until Monday" says that it will ship.
_TAKEN_BACK = regex.compile(
    r"(?i)[^.;!\n]{0,200}\b(?:until|unless|before|without|but it is(?=[.!]))\b"
)


def is_only_a_bound(sentence: Sentence, mention: Mention[Any], question: str) -> bool:
    """As 18 is in "at least 18", where the question gives figures from which to work it out.

    A figure that is looked up may itself be a bound, as a voting age or a return window is.
    """
    if not isinstance(mention.value, Number):
        return False
    before, after = sentence.before(mention), sentence.after(mention)
    for bound in (_AT_LEAST, _AT_MOST, _BEYOND):
        if (bound.before.match(before) and _ENDS_SOON.fullmatch(after)) or bound.after.match(after):
            asking = _asking_part(question)
            is_sum = _ASKS_FOR_A_SUM.search(asking) and len(values_in(question)) > 1
            is_given = bound is not _BEYOND and bound.words.search(question)
            return bool(is_sum) and not (is_given or bound.asked_by.search(asking))
    return False


def is_negative(text: str) -> bool:
    return bool(_NEGATIVE.search(text))


def without_negated_words(reply: str, gold: str, question: str) -> str:
    """The reply less each phrase that denies the gold answer outright, as "not Paris" does."""
    asked = {*keywords(question), "answer"}
    known = asked.union(keywords(gold))

    def remove(found: regex.Match[str]) -> str:
        # With a word of its own, as in "not shipped by air", a phrase denies something narrower.
        words = {word for word in keywords(found["denied"]) if word.isalpha()}
        is_question = found.string.startswith("?", found.end())
        if words - known or is_question or _TAKEN_BACK.match(found.string, found.start("denied")):
            return found[0]
        # "Bern is not the capital" denies Bern only if the question asks for the capital.
        return " " if words and words <= asked else f"{found['subject'] or ''} "

    left = _NEGATED.sub(remove, reply.replace("\u2019", "'"))
    # "Apples, but not pears" answers "Which is not in stock?".
    return reply if len(left) == len(reply) or is_negative(_asking_part(question)) else left


def affirmed_words(gold: str, reply: str, question: str) -> list[str]:
    """The keywords that the gold answer denies, if the reply has them and no negation at all."""
    if is_negative(reply) or _DECLINES.search(reply):
        return []
    kept = keywords(f"{without_negated_words(gold, gold, '')} {question}")
    affirmed = set(keywords(reply)).difference(kept)
    return [word for word in keywords(gold) if word in affirmed]


def _asking_part(question: str) -> str:
    """Its sentences that end in a question mark, or all of it if none does."""
    return " ".join(_ASKING.findall(question)) or question
