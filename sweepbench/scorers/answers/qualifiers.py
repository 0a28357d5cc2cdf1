"""English words around an answer that take it back: a bound, or a negation.

Either may be just what the question asks for, so each rule looks at the question too.
"""

from typing import Any, NamedTuple

import regex

from sweepbench.scorers.answers.sentences import Sentence
from sweepbench.scorers.answers.values import Mention, Number
from sweepbench.scorers.matching.ranking import keywords


class _Bound(NamedTuple):
    # Its words, before the value and after it.
    before: regex.Pattern[str]
    after: regex.Pattern[str]
    # With these in the asking sentence, the bound is the answer.
    asked_by: regex.Pattern[str]


def _bound(before: str, after: str, asked_by: str) -> _Bound:
    return _Bound(
        regex.compile(rf"(?ir)\b(?:{before})(?:[\s:▶⟪⟫⟦(~]|about|around|roughly)*"),
        regex.compile(rf"(?i)[⟫⟧]*(?: (?!is )[a-z]+){{0,3}}?[ ,(⟪]+(?:{after})\b(?! ?\w)"),
        regex.compile(rf"(?i)\b(?:{asked_by}|threshold|limit|cut-?off|bound)\b"),
    )


_AT_LEAST = _bound(
    r"at (?:the very )?least|minimum of|lower bound (?:of|is)|upwards of"
    r"|not? (?:less|fewer|earlier) than|(?:more|greater) than or equal to",
    r"(?:or|and) (?:more|greater|higher|above|over|up|later|older|longer)|if not more"
    r"|at (?:the (?:very )?)?(?:least|earliest)|(?:at (?:a )?)?minimum|is (?:only )?a lower bound",
    r"least|minim\w+|fewest|smallest|lowest|shortest|earliest"
    r"|need\w*|must|should|requir\w+|necessary|ha(?:ve|s) to|enough",
)
_AT_MOST = _bound(
    r"at (?:the very )?most|maximum of|upper bound (?:of|is)"
    r"|(?<!\b(?:add|sum|total|round|c[oa]me|go|went|mov|bring|from)\w* (?:\w+ )?)up to"
    r"|not? (?:more|greater|later) than|(?:less|fewer) than or equal to",
    r"(?:or|and) (?:less|fewer|lower|below|under|earlier|younger)|if not less"
    r"|at (?:the (?:very )?)?(?:most|latest)|max(?:imum)?|is (?:only )?an upper bound",
    r"most|maxim\w+|greatest|largest|highest|longest|latest|deadline|capacity|up to"
    r"|(?:can|could|may)(?! you)|able|afford|fit|hold|allow\w*|do I have",
)
_BEYOND = _bound(
    r"under|above|below|beyond|exceed(?:s|ed|ing)?|in excess of|short of"
    r"|(?:higher|lower|larger|smaller|bigger|longer|shorter|later|earlier) than"
    # In "left over" and "spread over 18 days" it is no bound.
    r"|(?<!\b(?:left|spread|split|paid|carr\w+|hand\w*|place|runs?|ran) (?:out )?)over",
    r"(?!)",
    r"(?:under|over|above|below) (?:what|which|how)|minimum|maximum|when",
)
# Only of a date, a time or a year, since "after 18 days" answers how long.
_BEFORE_OR_AFTER = _bound(r"before|after|prior to", r"(?!)", r"before|after|deadline")

_ASKING = regex.compile(r"(?<=^|[.!?]\s|\n)(?:[^.!?\n]|\.\S)++\?")
ASKS_FOR_A_NEGATIVE = regex.compile(
    r"(?i)\b(?:not?|never|except|without|odd one|fail\w*|miss\w*|lack\w*|absent|left|remain\w*)\b"
    r"|n't"
)
_NEGATIVE = regex.compile(
    rf"{ASKS_FOR_A_NEGATIVE.pattern}|n\u2019t|\b(?:cannot|unable|neither|nor|none?|avoid\w*)\b"
)
_NEGATED = regex.compile(
    r"""(?ix)
      (?: (?:(?<!\b(?:why|if|or)\ )\b(?:not|cannot|never|neither|nor|no\ longer)|n't)
          (?:\ [*_]*(?:be|been|yet|the|an?|it's|it|is|was|that|think|believe|really|actually|exactly
                      |quite|even|called|in|on|at|\w+\ or)\b)*+
        | \bno | \b(?:anything\ but|rather\ than|instead\ of)(?:\ the|\ an?)? )
      [*_]*\ \S+
      # "It will not ship until Monday" says that it will ship.
      (?!\S|(?<![.;!])[^.;!\n]{0,200}\b(?:until|unless|before|without)\b)
    | (?<!\S)\S++\ (?:is|was)
      (?: \ (?:wrong|incorrect)\b
        | (?:\ not|n't)\ (?:(?:it|right|correct|the\ answer)\b|(?:the|an?)\ (?P<what>\w+)) )"""
)


def is_only_a_bound(sentence: Sentence, mention: Mention[Any], question: str) -> bool:
    """As 18 is in "at least 18", unless the question asks for the fewest, or has that bound too."""
    if isinstance(value := mention.value, str):
        return False
    is_moment = not isinstance(value, Number) or (not value.unit and 1000 <= value.amount < 3000)
    before, after = sentence.before(mention), sentence.after(mention)
    for bound in (_AT_LEAST, _AT_MOST, _BEYOND, *[_BEFORE_OR_AFTER] * is_moment):
        if bound.before.match(before) or bound.after.match(after):
            is_given = bound in (_AT_LEAST, _AT_MOST) and bound.before.search(question)
            return not (is_given or bound.asked_by.search(_asking_part(question)))
    return False


def is_negative(text: str) -> bool:
    return bool(_NEGATIVE.search(text))


def without_negated_words(reply: str, question: str) -> str:
    """The reply less each word that it denies outright, as in "not Paris" or "Paris is wrong"."""

    def remove(found: regex.Match[str]) -> str:
        # "Bern is not the capital" denies Bern only if the question asks for the capital.
        is_denial = not found["what"] or set(keywords(found["what"])) & set(keywords(question))
        return " " if is_denial else found[0]

    left = _NEGATED.sub(remove, reply.replace("\u2019", "'"))
    # "Apples, but not pears" answers "Which is not in stock?".
    return reply if len(left) == len(reply) or is_negative(_asking_part(question)) else left


def affirmed_words(gold: str, reply: str, question: str) -> list[str]:
    """The keywords that the gold answer denies, and that the reply has only without a negation."""
    kept = keywords(f"{without_negated_words(gold, '')} {question}")
    negative = " ".join(filter(is_negative, regex.split(r"[.!]\s|\n", reply)))
    affirmed = set(keywords(reply)).difference(kept, keywords(negative))
    return [word for word in keywords(gold) if word in affirmed]


def _asking_part(question: str) -> str:
    """Its sentences that end in a question mark, or all of it if none does."""
    return " ".join(_ASKING.findall(question)) or question
