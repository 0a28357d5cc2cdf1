"""Splits a reply into sentences, and says what part each plays, by English wording and markup."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

from sweepbench.scorers.answers.values import Mention
from sweepbench.scorers.matching.notation import BRACED, readings, without_thinking

# Of a longer reply only so many characters are read, which bounds the time that a model that
# repeats itself can take.
_START, _ENDING = 2_000, 10_000
# `marked_up` puts ▶ before an announced answer, ⟦⟧ around a boxed one, and ⟪⟫ around bold text.
_BOXED = regex.compile(rf"\\(?:boxed|fbox) ?({BRACED})|<answer>\s*([^<]{{1,500}}?)\s*</answer>")
_BOLD = regex.compile(
    rf"(?<!\d)\*\*(?!\s)([^*\n]{{1,300}})\*\*|\b__?([^_\n]{{1,300}})__?\b|\\(?:text|math)bf({BRACED})"
)
_NOISE = regex.compile(
    r"[▶⟦⟧⟪⟫`]|<<[^<>\n]*>>|\b(?i:step) \d+|(?<=\w)\[\d+\]|(?<!~)~~[^~\n]{1,300}~~"
)
_LIST_NUMBER = regex.compile(r"(?m)^[ #*⟪]*?\K\d\d?[.)] (?=\S)")
_ANNOUNCEMENT = regex.compile(
    r"""(?imx)
    # It is somebody else's answer, or one that is still to be worked out.
    (?<!\b(?:wrong|incorrect|tempting|(?:find|get|calculate)\ the
        |(?:(?:might|may|people)\ (?:think|say)|you\ said)\ (?:that\ )?the)\ )
    (?: \b(?:answer|(?:correct|right|best)\ (?:option|choice)|final\ result
          |antwort|réponse|respuesta)
        (?:\ to\ [^.:\n]{1,60}?)? ["⟫]? (?:\ (?:is|would\ be|must\ be|ist|est|es)\b\ ?:?|\ ?[:=])
      | ^[\#\ ⟪]*(?:final\ )?answer[⟫\ ]*$ | \bI(?:\ would|'d|'ll)?\ (?:choose|pick|go\ with)\b
      | 答案[是为:]:? | 答えは | 정답은
      | ^\#{4}(?=[^\n]{1,40}\s*\Z)
      | (?-i:(?<=^|[.!]\ )A:(?![\s\S]{0,2000}\bB:))
    )[\s⟫]*"""
)
_END = regex.compile(r"(?<!\b(?:Mrs?|Ms|Dr|St|Mt|approx|vs|e\.g|i\.e))[.!?]+[⟫\"')]*\s+|[\n。]\s*")

_FILLERS = r"""(?:be|equal|to|exactly|very|really|actually|think|believe|say|sure|that|it|it's|is
    |was|the|a|an|answer|correct|option|choice|in|on|at|would|could|called|\w+\ by|\w+\ or
    |quite|even|about|approximately|necessarily)"""
_DENIAL_BEFORE = regex.compile(
    rf"""(?irx)(?: (?:\b(?:not|never|cannot|neither|nor|no\ way|(?:wrong|unlikely)(?=\ to))|n't)
        (?:[\s▶⟪⟫⟦]+{_FILLERS})*
      | (?:\b(?:can)?not|n't)\ (?:sure|certain|true|know|tell|say|determine|confirm)
        \ (?:if|whether|that)\ (?:(?!but\b|so\b)[\p{{L}}']+\ ){{0,4}}
      | \b(?:rule[ds]?\ out|eliminate[ds]?)(?:\ options?)?(?:\ \w+(?:,|,?\ and))*
      | \b(?:rather|other|(?<!\bnot?\ )(?:more|less|fewer|greater))\ than | \binstead\ of
      | \banything\ but | \b(?:different|differs)\ from | \bno\ longer | (?:\bis\ not|n't):
      | \bexcept | \bunlike | \bnon- | [≠≤≥] | [!<>]= | (?<![-=\w])[<>] | 不是 ) [\s▶⟪⟫⟦("']*"""
)
_DENIAL_AFTER = regex.compile(
    r"""(?ix)[\s⟫⟧)"']*(?: (?:is|was|would\ be)\ (?:wrong|incorrect|a\ mistake)
      | (?:(?:is|was)(?:\ not|n't)|can(?:not|'t)\ be)
        (?:\ (?:the|it|right|correct|an?\ (?:answer|option))\b(?![^.]*\bbut\ it\ is\b)|[.!]|$)
      | \?\ no\b | ではありません | ではない )"""
)
_CONCLUDES = regex.compile(
    r"(?i)^\W*(?:so|therefore|thus|hence|finally|overall"
    r"|in (?:total|all|conclusion|summary|short)|th(?:at|is) leaves)\b"
    r"|\bis (?:the )?(?:correct|right|best|answer)\b|(?:but|however),? (?:it|the \w+)(?: is|'s)"
)
_CORRECTS = regex.compile(
    r"(?i)^\W*(?:(?:but|hmm+|oh|no)\W+)*(?:wait|actually|correction|oops|sorry|edit(?=:)"
    r"|on (?:second thought|reflection)|no, (?:it|\W?\d+)|I made a mistake|scratch that"
    r"|that(?:'s| is| was) (?:wrong|incorrect|not right))\b|\bI meant?\b"
)
_CHECKS = regex.compile(
    r"(?i)^\W*(?:wait\W+)?(?:to |let(?: me|'s| us) |we can |quick |sanity )?"
    r"(?:(?:double.)?check|verif|confirm)"
)
_ASIDE = regex.compile(
    r"(?i)^\W*(?:note|let me know|feel free|hope|i hope|for (?:reference|comparison|context)"
    r"|this assumes|by the way|p\.?s|sources?|confidence"
    r"|(?:many|some|most)(?: people)?(?: \w+)? (?:think|assume|believe))\b"
    r"|^\W*if\b.*\b(?:instead|would|let me know|you(?:'d| meant| want))\b"
    r"|^\W*\(.*\)\W*$|^\W*explanation:[^=]*$|\b(?:sure|confident|certain)\W*$"
)
_ITEMISES = regex.compile(r"(?i)^\W*(?:that|this|which)(?:'s| is| includes| comes from)\b[^=]*$")
_DOUBTS = regex.compile(
    r"(?i)^\W*or\b|\b(?:(?:could|might|may) (?:also |well )?be|maybe|perhaps|possibly)\b"
    r"|\balternatively\b[^=]*$"
)


def marked_up(reply: str) -> str:
    """The reply in plain notation, with one sign for each way of pointing at the answer."""
    reply = without_thinking(reply)
    if len(reply) > _START + _ENDING:
        reply = f"{reply[:_START].rpartition(' ')[0]}\n{reply[-_ENDING:].partition(' ')[2]}"
    text = _BOXED.sub(lambda box: f"⟦{box[1] or box[2]}⟧", _NOISE.sub("", reply))
    text = _BOLD.sub(_emphasis, text)
    if len(_LIST_NUMBER.findall(text)) > 1:
        text = _LIST_NUMBER.sub("", text)
    return _ANNOUNCEMENT.sub(lambda words: f"{words[0].rstrip()} ▶", readings(text)[0])


def _emphasis(bold: regex.Match[str]) -> str:
    text = bold[1] or bold[2] or bold[3]
    is_label = text.endswith(":") or bold.string.startswith(":", bold.end())
    return text if is_label else f"⟪{text}⟫"


@dataclass(frozen=True)
class Sentence:
    text: str
    # Their places count from the start of the sentence.
    mentions: tuple[Mention[Any], ...]
    # It checks an earlier result, or remarks on it.
    is_aside: bool

    @cached_property
    def denied(self) -> list[Mention[Any]]:
        return [
            mention
            for mention in self.mentions
            if _DENIAL_BEFORE.match(self.before(mention))
            or _DENIAL_AFTER.match(self.after(mention))
            or (isinstance(mention.value, str) and regex.match(r"(?ir)\bno ", self.before(mention)))
        ]

    @cached_property
    def asserted(self) -> list[Mention[Any]]:
        denied = {mention.start for mention in self.denied}
        return [mention for mention in self.mentions if mention.start not in denied]

    @property
    def concludes(self) -> bool:
        return bool(_CONCLUDES.search(self.text))

    @property
    def corrects(self) -> bool:
        return bool(_CORRECTS.search(self.text)) and not self.is_aside

    @property
    def doubts(self) -> bool:
        return bool(_DOUBTS.search(self.text)) and not self.supposes

    @property
    def supposes(self) -> bool:
        return bool(regex.match(r"(?i)\W*(?:note\W+)?if\b", self.text))

    @property
    def is_bullet(self) -> bool:
        return self.text.lstrip().startswith(("- ", "* "))

    @property
    def is_question(self) -> bool:
        return self.text.rstrip(" \n⟫").endswith("?")

    def before(self, mention: Mention[Any]) -> str:
        return self.text[max(0, mention.start - 200) : mention.start]

    def after(self, mention: Mention[Any]) -> str:
        return self.text[mention.end : mention.end + 200]

    @property
    def is_bare(self) -> bool:
        """It holds one candidate, and no other word."""
        rest = [self.before(mention) + self.after(mention) for mention in self.asserted[:1]]
        return bool(rest) and not regex.search(r"\w", rest[0])

    def is_within(self, mention: Mention[Any], opening: str, closing: str) -> bool:
        before = self.before(mention)
        return before.rfind(opening) > before.rfind(closing)

    def is_announced(self, mention: Mention[Any]) -> bool:
        """It is boxed, or comes straight after words such as "the answer is"."""
        straight = r"(?ir)▶(?:\W|about|approximately|exactly|option|the|\w ?=)*"
        return self.is_within(mention, "⟦", "⟧") or bool(
            regex.match(straight, self.before(mention))
        )


def sentences_of(text: str, mentions: Sequence[Mention[Any]]) -> Iterator[Sentence]:
    """`mentions` are in order. No sentence ends inside one, as it would in "John F. Kennedy"."""
    starts, start, is_checking = [mention.start for mention in mentions], 0, False
    for stop, end in [*(found.span() for found in _END.finditer(text)), (len(text), len(text))]:
        last = bisect_right(starts, stop)
        if last and mentions[last - 1].end > end:
            continue
        words = text[start:end]
        own = mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        # A check goes on over several lines, until the reply concludes or corrects itself.
        goes_on = is_checking and not (_CONCLUDES.match(words) or _CORRECTS.match(words))
        is_checking = goes_on or bool(start and _CHECKS.match(words))
        is_remark = _ASIDE.search(words) or (len(own) > 1 and _ITEMISES.match(words))
        placed = tuple(Mention(m.value, m.start - start, m.end - start) for m in own)
        if words.strip():
            yield Sentence(words, placed, is_checking or bool(is_remark))
        start = end
