"""Rewrites LaTeX and the world's ways of grouping digits as plain text."""

import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

import regex

# These marks between digits can only group them: TeX's and Unicode's thin spaces, TeX's braced
# comma, the Swiss apostrophe and the Arabic separator.
_GROUP_MARK = r"\{,\}|,\\!|\\[,;: ]|\\thinspace ?|[\u2007\u2009\u200a\u202f'\u2019\u066c]"
# A full space may instead separate two numbers, as in "2 500-dose boxes".
_FULL_SPACE = r"[ \xa0~]"
_INDIAN_GROUPS = regex.compile(r"(?<![\d.,])\d{1,2}(?:,\d\d)+,\d{3}(?!,?\d)")
_COMMAND = regex.compile(r"\\([A-Za-z]+)\*?(\s*\{)?")
# Pandoc's rule, which tells the dollars around a formula from those of two prices.
_IN_DOLLARS = regex.compile(r"\$\$|(?<!\\)\$(?!\s)((?:\\\$|[^$\n]){1,500}?)(?<![\s\\])\$(?!\d)")
# What stands in a pair of braces, with up to two more pairs nested inside.
BRACED = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_ARGUMENT = rf" ?({BRACED}|\d)"
_FRACTION = regex.compile(rf"(-?)\\[dtc]?frac{_ARGUMENT}{_ARGUMENT}")
_SQUARE_ROOT = regex.compile(rf"\\sqrt{_ARGUMENT}|(?:\bsqrt|√)\(([^()]{{1,99}})\)")
_RAISED = regex.compile(r"[\u207b\u2070\xb9\xb2\xb3\u2074-\u2079]+")
_ONE_CHARACTER_FRACTION = regex.compile(r"[\xbc-\xbe\u2150-\u215e]")
_WIDE_OR_LOWERED = regex.compile(r"[\uff01-\uff5e\u2080-\u2089\u2103\u2109]")
_PLAIN_SIGNS = str.maketrans(
    "\u2212\u2013\u2010\u2011\u2012\u2019\u2044\xa0\u2009\u202f", "-----'/   "
)
_DEGREES = regex.compile(r"\^\{?\\circ\b\}?")
_LAYOUT = regex.compile(r"\\[,;:! ]|\\[()\[\]]|\\(?=[$%])|[{}]")
# Unicode gives the value of a Chinese numeral, but not of the Korean syllable for it.
_CHINESE_UNITS = {"백": "百", "천": "千", "만": "万", "억": "億"}
# 100, 1,000, 10,000 and 100,000,000 in Chinese, Japanese and Korean.
_UNIT = "[百千万萬亿億백천만억]"
_WITH_UNITS = regex.compile(
    rf"(?<![\d.,])(?:[\d,]{{0,12}}\d(?:\.\d{{1,6}})? ?{_UNIT}{{1,2}} ?){{1,6}}(?:\d{{1,4}}(?!\d))?"
)
_DIGITS_OR_UNIT = regex.compile(rf"([\d,.]+)|({_UNIT})")
_MYRIAD = 10_000
# Some chat templates open the block themselves, so that the reply has only its closing tag.
_THINKING = regex.compile(r"(?s)\A.*</think(?:ing)?>|<think(?:ing)?>.*")


def _grouped_by(mark: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<!\d[.,]?)\d{{1,3}}(?:(?:{mark})\d{{3}}(?!\d))+")


_GROUPED, _SPACED = _grouped_by(_GROUP_MARK), _grouped_by(_FULL_SPACE)


def without_thinking(reply: str) -> str:
    """What follows the thinking that a server has left in a reply. Nothing, if it never ends."""
    return _THINKING.sub("", reply)


def readings(text: str) -> list[str]:
    """The text in plain notation, likeliest reading first. Most texts have only one."""
    plain = text.replace("\N{ARABIC DECIMAL SEPARATOR}", ".").replace("{.}", ".")
    plain = _INDIAN_GROUPS.sub(_digits, _GROUPED.sub(_digits, plain))
    plain = _with_plain_formulas(plain)
    typeset = regex.sub(" +", " ", _LAYOUT.sub(_spacing, _COMMAND.sub(_typeset, plain)))
    joined = _WITH_UNITS.sub(_multiplied_out, _SPACED.sub(_digits, typeset))
    return list(dict.fromkeys((joined, typeset, plain)))


def _with_plain_formulas(text: str) -> str:
    text = _IN_DOLLARS.sub(lambda formula: formula[1] or "", text)
    text = _ONE_CHARACTER_FRACTION.sub(lambda sign: f" {_ordinary(sign)}", text)
    text = _RAISED.sub(lambda digits: f"^{_ordinary(digits)}", text)
    text = _DEGREES.sub("°", _WIDE_OR_LOWERED.sub(_ordinary, text)).translate(_PLAIN_SIGNS)
    text = _SQUARE_ROOT.sub(lambda root: f"√{_operand(root[1] or root[2])}", text)
    # The space parts a fraction from the whole number before it.
    return _FRACTION.sub(lambda f: f"{f[1] or ' '}{_operand(f[2])}/{_operand(f[3])}", text)


def _ordinary(characters: regex.Match[str]) -> str:
    return unicodedata.normalize("NFKC", characters[0])


def _operand(argument: str) -> str:
    inner = argument.removeprefix("{").removesuffix("}").strip()
    return f"({inner})" if regex.search(r".[-+/]|frac", inner) else inner


def _spacing(mark: regex.Match[str]) -> str:
    return " " if len(mark[0]) > 1 else ""


def _digits(number: regex.Match[str]) -> str:
    return regex.sub(r"\D", "", number[0])


def _typeset(command: regex.Match[str]) -> str:
    """A symbol becomes its character. A command such as `\\mathbf{` leaves only its argument."""
    symbol = _symbol(command[1])
    if symbol is not None:
        return f" {symbol} "
    return " " if command[2] or command[1] in ("left", "right") else command[0]


@lru_cache(maxsize=1024)
def _symbol(name: str) -> str | None:
    macro = _latex_macros().get_macro_spec(name)
    text = macro and macro.simplify_repl
    # The other macros take arguments, which their replacement marks with %.
    return text if isinstance(text, str) and text and "%" not in text else None


@cache
def _latex_macros() -> Any:
    # Imported late, since most sweeps never meet LaTeX.
    from pylatexenc.latex2text import get_default_latex_context_db

    return get_default_latex_context_db()


def _multiplied_out(number: regex.Match[str]) -> str:
    """1万6千 and 1.6万 are both 16000."""
    total = below_myriad = pending = Decimal(0)
    for digits, sign in _DIGITS_OR_UNIT.findall(number[0]):
        if digits:
            pending = Decimal(digits.replace(",", ""))
            continue
        unit = int(unicodedata.numeric(_CHINESE_UNITS.get(sign, sign)))
        if unit < _MYRIAD:
            below_myriad += pending * unit
        elif below_myriad or pending:
            total, below_myriad = total + (below_myriad + pending) * unit, Decimal(0)
        else:
            total *= unit
        pending = Decimal(0)
    return f" {total + below_myriad + pending:f} "
