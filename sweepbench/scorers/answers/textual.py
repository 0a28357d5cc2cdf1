"""Expected answers that are words: yes or no, a lettered choice, or short text."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

from sweepbench.scorers.answers.final import Kind, Preference
from sweepbench.scorers.answers.sentences import Sentence
from sweepbench.scorers.answers.values import Mention
from sweepbench.scorers.matching.notation import readings
from sweepbench.scorers.matching.ranking import keywords
from sweepbench.scorers.matching.words import Words

Span = tuple[int, int]

_OPTION = regex.compile(r"(?m)(?:^|(?<=\s))\(?([A-Za-z])[.):] +(.+?)(?=[,;]? +\(?[A-Za-z][.):] |$)")
_OPTION_LINE = regex.compile(r"(?m)^[-*(⟪ ]*(?:Option )?([A-Z])[.):]([^\n]*)")
_APPROVES = regex.compile(r"(?i)(?<!not |n't )\b(?:correct|right)\b|[▶✓✅]")
_SAID_LETTER = regex.compile(
    r"""(?x)(?<![\w'°]|\w[-.]|(?i:vitamin|plan|type)\ )
    (?: [B-HJ-Z] | [AI](?!\ (?!(?:is|was|or|and|because|since|seems)\b)[a-z])
      | (?<=^|[▶⟦⟪(]|(?i:option|choice)\ )[a-z](?=[.)⟧⟫]|\s*$) )(?![\w']|[-.]\w)"""
)
TRUTH = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_SAID_TRUTH = regex.compile(
    r"(?im)\b(?:yes|true|false|(?<=▶)no|no(?= ?[^\p{L}\s]| *$| (?:or|it)\b))\b"
)
_NAME = r"\p{Lu}[\w'-]*+(?:,? \p{Lu}[\w'-]++)*+"
# In "by English novelist Jane Austen", the name is not "English".
_DESCRIPTION = r"\p{Lu}\w+(?:an|ish|ese|ch|ek|ss|i) (?!while|though|whereas)(?:[a-z-]{4,} ){1,3}"
_RIVAL = regex.compile(
    r"(?<=(?:\b(?:is|was|are|be|by|or)|'s) (?:the |maybe |perhaps |probably )?"
    rf"(?:{_DESCRIPTION})?)(?!{_DESCRIPTION}\p{{Lu}}){_NAME}"
    rf"|{_NAME}(?=,? or )|(?<=⟪)(?!\d)[^⟫\n]{{1,60}}(?=⟫[^\n])"
    r"|(?<=[▶⟦])[\w'-]+(?: [\w'-]+){0,3}(?= ?[.,;⟧]|\s*$)"
    r"|^(?!(?:Sure|OK|Okay|Yes|No|Hi|Hello|Hmm|Well|Thanks|Right|Done|Easy|\w+ly)\b)"
    rf"(?=\w{{3}}){_NAME}(?=\.\s|\n|, (?:which|who)\b)"
)
# With one of these before it, a name is another name: York and New York.
_OTHER_NAME = r"(?<!\b(?:(?:north|south|east|west)(?:ern)?|new|upper|lower|equatorial) )"
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=SA}]")


class _InWords(Kind):
    comes_first = True

    def preferences(self, text: str) -> list[Preference]:
        return [_is_predicate]


def _is_predicate(sentence: Sentence, mention: Mention[Any]) -> bool:
    """It opens the sentence, or is the last thing of which the sentence says "is"."""
    said_to_be = r"\b(?:is|was|are|by)\b"
    is_last = not regex.search(rf"{said_to_be} \p{{Lu}}", sentence.after(mention))
    before = sentence.before(mention)
    return not before.strip() or (is_last and bool(regex.search(rf"{said_to_be} $", before)))


@dataclass(frozen=True)
class YesOrNo(_InWords):
    wanted: str

    def mentions(self, text: str) -> list[Mention[str]]:
        return [Mention(TRUTH[m[0].casefold()], *m.span()) for m in _SAID_TRUTH.finditer(text)]


@dataclass(frozen=True)
class Choice(_InWords):
    """One of the prompt's lettered options, which a reply may name by its letter or its text."""

    wanted: str
    options: dict[str, str]

    def mentions(self, text: str) -> list[Mention[str]]:
        letters = [
            Mention(found[0].upper(), *found.span())
            for found in _SAID_LETTER.finditer(text)
            if found[0].upper() in (self.options or "ABCDEFGHJ" + self.wanted)
        ]
        named = [
            Mention(letter, *span)
            for letter, option in self.options.items()
            for span in _occurrences(option, text)
        ]
        found = _without_overlaps(letters + named)
        if [letter for letter, _ in _OPTION_LINE.findall(text)[:2]] != ["A", "B"]:
            return found
        # The reply goes through the options, so a line chooses one only if it says so.
        lines = [
            line.span() for line in _OPTION_LINE.finditer(text) if not _APPROVES.search(line[2])
        ]
        return [m for m in found if not any(start <= m.start < end for start, end in lines)]


def options_in(question: str) -> dict[str, str]:
    """The last list in the prompt that is lettered from A on."""
    options: dict[str, str] = {}
    for letter, text in _OPTION.findall(readings(question)[0]):
        if letter.upper() == "A":
            options = {}
        if ord(letter.upper()) - ord("A") == len(options):
            options[letter.upper()] = text.strip()
    return options if len(options) > 1 else {}


@dataclass(frozen=True)
class Text(_InWords):
    """A name, a term or a formula. Its rivals are whatever else the reply puts forward."""

    wanted: str
    question: str

    def mentions(self, text: str) -> list[Mention[str]]:
        own = [Mention(self.wanted, *span) for span in _occurrences(self.wanted, text)]
        asked = self._asked
        rivals = [
            Mention(found[0], *found.span())
            for found in _RIVAL.finditer(text)
            if not any(m.start < found.end() and found.start() < m.end for m in own)
            and not asked.issuperset(keywords(found[0]))
        ]
        beside = [
            Mention(text[start:end], start, end)
            for start, end in _listed_with({(m.start, m.end) for m in own}, text, asked)
        ]
        offered = [
            Mention(word, *span) for word in self._offered for span in _occurrences(word, text)
        ]
        return _without_overlaps(own + offered + rivals + beside)

    @cached_property
    def _asked(self) -> set[str]:
        return set(keywords(self.question))

    @cached_property
    def _offered(self) -> list[str]:
        """The other words of a list in the question, as in "positive, negative or neutral"."""
        lists = regex.finditer(r"\b(?:(\w++),? (?=or )|(\w++), ){1,20}or (\w+)", self.question)
        words = ([word for n in (1, 2, 3) for word in one.captures(n)] for one in lists)
        offers = (one for one in words if self.wanted.casefold() in map(str.casefold, one))
        return [word for one in offers for word in one if word.casefold() != self.wanted.casefold()]


def _listed_with(own: set[Span], text: str, asked: set[str]) -> Iterator[Span]:
    """The words that "or" joins to the answer, and its neighbours in a bare list of three."""
    word, joint = r"\w[\w'-]{0,40}", r"[⟫,]* \(?or (?:maybe |perhaps |possibly |the |an? )*⟪?"
    for start, end in own:
        before = regex.match(rf"(?r)\b({word}){joint}", text, endpos=start)
        after = regex.match(rf"(?:{joint}|/| and (?=\p{{Lu}}\w+\.?$))({word})", text, pos=end)
        yield from (found.span(1) for found in (before, after) if found)
    bare_list = rf"(?<=^|[:▶\n]|is |be )(?:({word}), ){{2,}}+(?:and )?({word})(?=\.|$)"
    for listed in regex.finditer(bare_list, text):
        items = listed.spans(1) + listed.spans(2)
        # "Canberra, ACT, Australia" is one place.
        is_address = regex.search(r"\b\p{Lu}{2,3}\b", listed[0]) or asked & set(keywords(listed[2]))
        if own.intersection(items) and not is_address:
            yield from items


def _occurrences(phrase: str, text: str) -> list[Span]:
    """Where the phrase stands whole, in any case and spacing, with or without accents."""
    phrase = regex.sub(r"^(?:the|an?) (?=\w\w)|(?<=\w)[.!]$", "", _folded(phrase))
    if _UNSPACED.search(phrase):
        is_whole = all(word in Words(text) for word in Words(phrase).keywords)
        pattern = regex.escape(phrase) if is_whole else "(?!)"
    elif regex.search(r"[=+*/^√π<>]|^[(\[]|(?<!\p{L}{2})-|^\W+$", phrase):
        # In a formula every sign counts, and it must not be part of a longer one.
        signs = " ?".join(map(regex.escape, phrase.replace(" ", "")))
        pattern = rf"(?<!\w|[\w)] ?[-+*/^] ?|[-√]){signs}(?![\w+#]| ?[-+*/^] ?[\w(]|\.\d)"
    else:
        words = regex.findall(r"\d+(?:\.\d+)*|[^\W\d]+|[#%]", phrase.replace("&", "and"))
        joined = r"[^\w\n]{0,3}".join("(?:and|&)" if w == "and" else regex.escape(w) for w in words)
        plural = "(?:e?s)?" if regex.search(r"\p{L}{3}$", phrase) else ""
        pattern = rf"{_OTHER_NAME}(?<![\w-]|\d[.,]){joined}{plural}(?![\w+#]|[.,]\d)"
    return [found.span() for found in regex.finditer(pattern, _folded(text)) if found[0]]


def _folded(text: str) -> str:
    """Lower case without accents, one character for each, so that places stay the same."""
    plain = regex.sub(r"[\xc0-\u024f]", lambda c: unicodedata.normalize("NFD", c[0])[0], text)
    return plain.lower()


def _without_overlaps(mentions: list[Mention[str]]) -> list[Mention[str]]:
    """In order. Of two that start together, the longer is kept."""
    kept: list[Mention[str]] = []
    for mention in sorted(mentions, key=lambda m: (m.start, -m.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
