"""Finds the numbers, dates and times in a text that `notation.readings` has made plain."""

import datetime
import math
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import regex

from sweepbench.scorers.answers.values import Date, Mention, Number, Value
from sweepbench.scorers.matching.ranking import keywords

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_SIGNS = {"percent": "%", "per cent": "%", "usd": "$", "dollar": "$", "eur": "€", "euro": "€"}
_SIGNS |= {"gbp": "£", "jpy": "¥", "yen": "¥", "inr": "₹", "rupee": "₹", "cent": "¢"}
_NOT_UNITS = regex.compile(
    r"(?i)not?|maybe|perhaps|possibly|probably|total|altogether|exactly|approx\w*|plus|minus|x"
    r"|since|rather|instead|though|although|left|remaining|today|now|st|nd|rd|th"
    r"|minimum|max(?:imum)?"
)

_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?
    |aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"""
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?\b(?![.,:]\d\d?\b)", r"[12]\d{3}\b"
_DATE = rf"""
    \d{{4}}(?P<mark>[-/.])\d\d?(?P=mark)\d\d? | \d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{{4}}
  | \d{{4}}年\d\d?月\d\d?日
  | {_DAY}(?:\ of)?[ -]{_MONTH}(?:\.?,?[ -]{_YEAR})?
  | {_MONTH}\.?\ (?:(?:the\ )?{_DAY}(?:,?\ ?{_YEAR})? | {_YEAR})"""
_TIME = r"""
    (?:1[0-2]|0?[1-9])(?:[:.][0-5]\d){0,2}\ ?[ap]\.?m\b
  | (?:[01]?\d|2[0-3])(?::[0-5]\d){1,2} | (?:12(?::00)?\ )?(?:noon|midnight)\b"""
_DIGITS = r"""
    (?P<comma> [1-9]\d{0,2}(?:\.\d{3}){1,20},\d{1,20} | [1-9]\d{0,2}(?:\.\d{3}){2,20}
      | [1-9]\d{0,2}\.\d{3}(?=\ ?€)
      | (?<!\d,)(?:0,\d{1,20}|\d{1,20},\d\d?|\d{1,3},\d{4,20})(?!,?\d) )
  | (?P<point> (?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?
      | (?<![\w)\]])\.\d{1,60} )"""
_ROOT = r"(?:π|√\ ?\d{1,9})"
_AMOUNT = rf"""
    # A pair of years, or a rate per 100,000, is two numbers.
    (?!{_YEAR}/{_YEAR}|\d\d+/10+,0)(?:(?P<whole>\d{{1,9}})\ +)?
        (?P<above>\d{{1,20}})\ ?/\ ?(?P<below>[1-9]\d{{0,19}}(?:,\d{{3}})*+)(?!\.\d|\ *{_ROOT})
  | (?:(?:{_DIGITS})(?!\.?\d)|(?={_ROOT}))
    (?: e(?P<tens>[-+]?\d\d?)\b | \ *[x\u00d7*·]\ *10\^(?P<tens>[-+]?\d\d?)\b
      | \^(?P<power>-?\d\d?)\b
      | \ *(?P<times>{_ROOT})(?:\ */\ *(?P<over>[1-9]\d{{0,9}}))? | /\ *(?P<by>{_ROOT}) )?"""
_WORD = rf"(?:{'|'.join(_WORDS)})\b"
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion)\b"
_IN_WORDS = rf"""
    (?<!\b(?:no|the|this|that|which|each|any|every)\ (?=one))(?!one\ (?:of|another)\b)
    (?P<words>(?:{_WORD}|a(?=\ {_SCALE}))(?:(?<=ty)[ -]{_WORD})?
        (?:\ {_SCALE}(?:(?:\ and)?\ {_WORD}(?:(?<=ty)[ -]{_WORD})?)?){{0,6}})
    (?:[ -](?P<part>{"|".join(_PARTS)})s?\b)?"""
_SIGN = r"(?P<minus>(?<![\p{Latin}\d)\]%-])-|(?<!\d\ (?:\w+\ )?)(?:minus|negative)\ )"
_CURRENCY = r"(?P<currency>(?:US)?[$€£¥₹₩]|(?:usd|eur|gbp|jpy|inr)(?=\ ?-?\d))\ ?"
_NAME = r"[\p{Latin}µμΩ]{1,20}+(?:\^-?\d)?"
_UNIT = rf"""[%$€£¥₹¢](?!\d)|per\ cent|(?:°\ ?|degrees?\ )(?:[CF]|celsius|fahrenheit)\b|°
    |(?:(?:square|sq|cubic)\ )?{_NAME}(?:(?:/|\ per\ ){_NAME})?(?!['\d])"""
_VALUE = regex.compile(
    rf"""
    (?<![\p{{Latin}}\d_]|\d\.)(?:(?P<date>{_DATE})|(?P<time>{_TIME}))(?!\d)
  | (?<=\dT)(?P<time>{_TIME})
  | (?<![\p{{Latin}}\d_](?<!\dx)|\d\.)(?:{_SIGN})?(?:{_CURRENCY}{_SIGN}?)?
    (?:(?=[\d.π√])(?:{_AMOUNT})|{_IN_WORDS})
    (?P<half>\ and\ a\ half\b)?
    (?:\ (?P<scale>{_SCALE})|(?P<scale>(?-i:k)|(?(currency)(?:k|m|bn?)|(?!)))\b)?
    (?=[ ⟫⟧~]*+-?(?P<unit>{_UNIT}))?+
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_MORE_MINUTES = regex.compile(r"(?i),? (?:and )?(\d\d?) ?min(?:ute)?s?\b")
# A leap year that no answer has, which shows that a date gave no year.
_NO_YEAR = 4


def values_in(text: str) -> list[Mention[Value]]:
    found: list[Mention[Value]] = []
    for match in _VALUE.finditer(text):
        if match[0] and not (found and match.start() < found[-1].end):
            # It only looks like a value, as 2027-13-45 and 0^-1 do.
            with suppress(ValueError, ArithmeticError):
                found.append(_mention(match))
    return found


def _mention(match: regex.Match[str]) -> Mention[Value]:
    if match["date"]:
        return Mention(_date(match["date"]), *match.span())
    if match["time"]:
        return Mention(_time(match["time"].lower()), *match.span())
    amount = Fraction(math.prod(_factors(match))) + Fraction(bool(match["half"]), 2)
    amount *= _SCALES.get((match["scale"] or "").lower(), 1) * (-1 if match["minus"] else 1)
    float(amount)  # Raises if it is too large to compare.
    unit, end = _unit(match)
    if unit in ("h", "hr", "hrs", "hour", "hours") and (
        more := _MORE_MINUTES.match(match.string, end)
    ):
        amount, unit, end = amount * 60 + int(more[1]), "minutes", more.end()
    return Mention(Number(amount, unit, not (match["times"] or match["by"])), match.start(), end)


def _factors(match: regex.Match[str]) -> Iterator[Fraction | int]:
    if match["above"]:
        below = int(match["below"].replace(",", ""))
        yield int(match["whole"] or 0) + Fraction(int(match["above"]), below)
    elif match["words"]:
        yield Fraction(_spelt_out(match["words"]), _PARTS.get((match["part"] or "").lower(), 1))
    else:
        with_comma = (match["comma"] or "1").replace(".", "").replace(",", ".")
        digits = match["point"].replace(",", "") if match["point"] else with_comma
        yield Fraction(Decimal(digits)) ** int(match["power"] or 1)
        yield Fraction(10) ** int(match["tens"] or 0)
        yield _root(match["times"]) / _root(match["by"]) / int(match["over"] or 1)


def _root(text: str | None) -> Fraction:
    if text is None:
        return Fraction(1)
    return Fraction(math.sqrt(int(text[1:])) if text[0] == "√" else math.pi)


def _spelt_out(words: str) -> int:
    total = group = 0
    for word in regex.findall(r"\w+", words.lower()):
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group += _WORDS.get(word, word == "a")
    return total + group


def _unit(match: regex.Match[str]) -> tuple[str, int]:
    """The unit, and where the value ends with it."""
    word, currency = match["unit"] or "", (match["currency"] or "").lower()
    head = regex.sub(r"(?<!^per)(?:/| per ).*", "", word).lower().removesuffix("s")
    sign = _SIGNS.get(head) or (word if word and word in "%$€£¥₹¢" else "")
    if currency or sign:
        unit = _SIGNS.get(currency, currency[-1:]) or sign
        return unit, match.end("unit") if sign else match.end()
    is_inches = word == "in" and not regex.match(r" \w", match.string, pos=match.end("unit"))
    first = word.partition(" ")[0]
    if word and (is_inches or word == "°" or (keywords(first) and not _NOT_UNITS.fullmatch(first))):
        return word, match.end("unit")
    return "", match.end()


def _date(text: str) -> Date:
    from dateutil.parser import parse

    text = regex.sub(r"(?i)[年月]|日|\bthe\b", " ", text)
    is_day_first = bool(regex.match(r"\d\d?\.", text))
    # What the text leaves out differs between two readings with different defaults.
    first, second = (
        parse(text, default=datetime.datetime(_NO_YEAR, 1, day), dayfirst=is_day_first)
        for day in (1, 2)
    )
    year = None if first.year == _NO_YEAR else first.year
    return Date(year, first.month, first.day if first == second else None)


def _time(text: str) -> datetime.time:
    from dateutil.parser import parse

    if text.endswith(("noon", "midnight")):
        return datetime.time(12 if text.endswith("noon") else 0)
    return parse(regex.sub(r"\.(?=\d)", ":", text).replace(".", "")).time()
