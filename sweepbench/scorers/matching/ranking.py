"""Keywords of a text, and BM25 ranking over them.

Retrieval and the gold-overlap scorer share `keywords`, so a change to it changes scores.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

# BM25's customary constants: how soon repeats of a word stop counting, and how much length costs.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75

# "no", "not", "may" (the month) and "us" (the country) are left out: each can be the answer.
_STOP_WORDS_TEXT = """
    a about above after again against all also am an and any are as at be because been before
    being below between both but by can could did do does doing during each either for from
    further had has have having he her here hers herself him himself his how however i if in into
    is it its itself just me might more most must my myself of on once only onto or other our ours
    ourselves own per please same shall she should so some such than that the their theirs them
    themselves then there therefore these they this those through thus to too until upon very via
    was we were what when where whether which while who whom whose why will with within would you
    your yours yourself yourselves
"""
_STOP_WORDS = frozenset(_STOP_WORDS_TEXT.split())

_CONTRACTED_NOT = re.compile(r"\b(?:cannot|[a-z]+n't)\b")
_CONTRACTED_ENDING = re.compile(r"(?<=\w)'(?:s|d|m|ll|re|ve)\b")
# Without a gap, normalising would turn ten squared into 102.
_BEFORE_RAISED_DIGIT = re.compile(r"(?<=\d)(?=[\xb2\xb3\xb9\xbc-\xbe\u2070-\u2079\u2150-\u215e])")
_NON_ASCII_SYMBOL = re.compile(r"[^\w\x00-\x7f]")
_ASCII_SPELLING = {"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}

# Chinese and Japanese put no spaces between words, so each character is a keyword.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"""
      (?P<version> \d+ (?:\.\d+){{2,}} )
    | (?P<number>
        (?: (?<![^\s(\[=:*~]) - )?  # a sign, but not the dash of 10-20 or COVID-19
        (?: (?: [1-9]\d{{0,2}} (?:,\d{{3}})+ (?!\d) | \d+ ) (?:\.\d+)? | (?<![\w.)\]]) \.\d+ )
      )
    | (?P<word> [{_UNSPACED}] | [^\W\d_] [^\x00-/:-`{{-\x7f{_UNSPACED}]* )
    """,
    re.VERBOSE,
)

# The first rule that fits is applied.
_PLURAL_RULES = tuple(
    (re.compile(pattern), singular)
    for pattern, singular in (
        (r"^(bias|alias|gas|lens|news|series|species)(?:es)?$", r"\1"),
        (r"(cache|niche|headache|^ache|calorie|cookie|movie|^shoe|[bcfs]use(?<!ocuse))s$", r"\1"),
        (r"(?<=..)ies$", "y"),
        (r"(ss|x|ch|sh|..o|.[^aeiou]us)es$", r"\1"),
        (r"(?<=..[^siu])s$", ""),
    )
)


def keywords(text: str) -> list[str]:
    """Return the words and numbers of `text` in order, repeats included, without stop words.

    Words are case-folded and plurals made singular. Numbers get one spelling, so that "1,000"
    equals "1000" and "0.50" equals "0.5".
    """
    found = []
    for token in _TOKEN.finditer(_normalise(text)):
        if token.lastgroup == "number":
            found.append(_plain_number(token[0]))
        elif token[0] not in _STOP_WORDS and (word := _singular(token[0])) not in _STOP_WORDS:
            found.append(word)
    return found


def rank_texts(query: str, texts: Mapping[str, str]) -> list[tuple[str, float]]:
    """Return (name, BM25 score) pairs, best first and ties by name.

    Texts that share no keyword with the query are left out.
    """
    counts = {name: _keyword_counts(text) for name, text in texts.items()}
    lengths = {name: count.total() for name, count in counts.items()}
    total_length = sum(lengths.values())
    scores: dict[str, float] = {}
    # Sorted, because the order of a float sum must not vary between processes.
    for term in sorted(set(keywords(query))):
        holders = {name: count[term] for name, count in counts.items() if term in count}
        # The 1 + keeps a word positive even when most texts have it.
        idf = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for name, repeats in holders.items():
            relative_length = lengths[name] * len(texts) / total_length
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
            weight = repeats * (_SATURATION + 1) / (repeats + damping)
            scores[name] = scores.get(name, 0.0) + idf * weight
    return sorted(scores.items(), key=lambda item: (-item[1], item[0]))


@lru_cache(maxsize=2048)
def _keyword_counts(text: str) -> Counter[str]:
    return Counter(keywords(text))


def _normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", _BEFORE_RAISED_DIGIT.sub(" ", text))
    text = unicodedata.normalize("NFKC", text.casefold())
    text = _NON_ASCII_SYMBOL.sub(_replace_symbol, text)
    return _CONTRACTED_ENDING.sub("", _CONTRACTED_NOT.sub("not", text))


def _replace_symbol(symbol: re.Match[str]) -> str:
    # To `re`, combining marks are symbols, but scripts such as Devanagari spell words with them.
    if unicodedata.category(symbol[0]).startswith("M"):
        return symbol[0]
    return _ASCII_SPELLING.get(symbol[0], " ")


def _plain_number(written: str) -> str:
    number = Decimal(written.replace(",", ""))
    if not number:
        return "0"
    plain = format(number, "f")
    return plain.rstrip("0").rstrip(".") if "." in plain else plain


def _singular(word: str) -> str:
    if word.endswith("s"):
        for plural, singular in _PLURAL_RULES:
            if plural.search(word):
                return plural.sub(singular, word)
    return word
