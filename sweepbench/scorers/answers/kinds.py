"""Tells from how an expected answer is written what kind it is."""

from functools import lru_cache

import regex

from sweepbench.scorers.answers.final import Kind
from sweepbench.scorers.answers.numeric import OneValue, Several, runs_of
from sweepbench.scorers.answers.reading import values_in
from sweepbench.scorers.answers.textual import TRUTH, Choice, Text, YesOrNo, options_in
from sweepbench.scorers.matching.notation import readings

_LEAD_IN = regex.compile(r"(?i)^(?:about|approximately|[≈~]|[a-z] ?=) *")
_LETTER = regex.compile(r"(?i)(?:option )?\(?([a-z])(?:[.)](?: .+)?)?")


# A kind keeps what it has read from the question, which every run of the task needs.
@lru_cache(maxsize=512)
def kind_of(answer: str, question: str, tolerance: str = "") -> Kind:
    text = readings(answer)[0].strip()
    options = options_in(question)
    letter = _LETTER.fullmatch(text)
    if letter and (letter[1].upper() in options or regex.fullmatch(r"\(?[A-J][.)]?", text)):
        return Choice(letter[1].upper(), options)
    if not tolerance and (named := [k for k, option in options.items() if option == text]):
        return Choice(named[0], options)
    if truth := TRUTH.get(text.lower().rstrip(".")):
        return YesOrNo(truth)
    bare = _LEAD_IN.sub("", text).removesuffix(".")
    found = values_in(bare)
    # In 2x the letter is no unit.
    if found and not regex.search(r"\d[abnxyz]\b", bare):
        [whole, *rest] = runs_of(bare, found)
        if not rest and (whole.start, whole.end) == (0, len(bare)):
            if len(found) > 1:
                return Several(whole.value)
            return OneValue(found[0].value, readings(question)[0], tolerance)
    return Text(text, question)
