"""Search, reading, quizzes and arithmetic over the fixed library in documents/.

A document is a `# Title` line and `## Heading` sections. Its **bold** terms are quiz answers.
"""

import ast
import hashlib
import math
import operator
import re
import textwrap
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sweepbench import rank_texts

_MAX_RESULTS = 10
_SNIPPET_CHARACTERS = 300
_WRONG_OPTIONS = 3
_KEY_TERM = re.compile(r"\*\*(.+?)\*\*")

# Together these bound the time, memory and depth of recursion that any expression can take.
_MAX_EXPRESSION_CHARACTERS = 200
_MAX_MAGNITUDE = 10**100
_MAX_EXACT_BITS = 4096

# Fractions keep 0.1 + 0.2 exact, so that ceil and floor do not land on the wrong side.
_Number = Fraction | float


class _Document(NamedTuple):
    title: str
    text: str
    sections: dict[str, str]
    sentences: list[str]


def web_search(state: dict[str, Any], query: str, max_results: int = 3) -> list[dict[str, str]]:
    """Search the public health library. Returns ids, titles and short snippets, best first.

    Args:
        query: Keywords or a question.
        max_results: The most documents to return, from 1 to 10.
    """
    if not query.strip():
        raise ValueError("query is empty. Give a few keywords, such as 'measles incubation'.")
    if not 1 <= max_results <= _MAX_RESULTS:
        raise ValueError(f"max_results must be from 1 to {_MAX_RESULTS}, not {max_results}.")
    library = _library()
    ranked = rank_texts(query, {name: document.text for name, document in library.items()})
    return [
        {"document_id": name, "title": library[name].title, "snippet": _snippet(name, query)}
        for name, _ in ranked[:max_results]
    ]


def content_extractor(
    state: dict[str, Any], document_id: str, section: str | None = None
) -> dict[str, str]:
    """Return the text of a document in the public health library, or of one of its sections.

    Args:
        document_id: The document's id, as a search gives it.
        section: A section's heading. By default, the whole document.
    """
    document = _document(document_id)
    if not section:
        return {"title": document.title, "text": document.text}
    for heading, text in document.sections.items():
        if heading.casefold() == section.strip().casefold():
            return {"title": document.title, "section": heading, "text": text}
    raise ValueError(
        f"{document_id} has no section {section!r}. Its sections: {'; '.join(document.sections)}."
    )


def quiz_generator(
    state: dict[str, Any], document_id: str, question_count: int = 3
) -> dict[str, Any]:
    """Make a multiple-choice quiz, with answers, on the key terms of a public health document.

    Args:
        document_id: The document's id, as a search gives it.
        question_count: How many questions to make. Every document has enough for 5.
    """
    document = _document(document_id)
    terms = {
        term: sentence for sentence in document.sentences for term in _KEY_TERM.findall(sentence)
    }
    if not 1 <= question_count <= len(terms):
        raise ValueError(
            f"question_count must be from 1 to {len(terms)} for {document_id}, "
            f"not {question_count}."
        )
    questions = []
    for answer, sentence in list(terms.items())[:question_count]:
        wrong = [term for term in _shuffled(list(terms), answer) if term != answer]
        questions.append(
            {
                "question": sentence.replace(f"**{answer}**", "_____").replace("**", ""),
                "options": _shuffled([answer, *wrong[:_WRONG_OPTIONS]], sentence),
                "answer": answer,
            }
        )
    return {"title": document.title, "questions": questions}


def calculator(state: dict[str, Any], expression: str) -> dict[str, int | float]:
    """Work out an arithmetic expression, to 12 significant digits.

    Args:
        expression: Numbers, brackets, + - * / and ** or ^ for powers, such as (1 - 1/4) * 100.
            Also pi, e, sqrt, exp, ln, log (natural), log10, log2, abs, round, ceil, floor, min
            and max. Write no units, percent signs or thousands separators.
    """
    if len(expression) > _MAX_EXPRESSION_CHARACTERS:
        raise ValueError(
            f"The expression is over {_MAX_EXPRESSION_CHARACTERS} characters. Work in steps."
        )
    try:
        value = _evaluate(_parse(expression))
    except ZeroDivisionError:
        raise ValueError(f"{expression!r} divides by zero.") from None
    except OverflowError:
        raise ValueError(f"{expression!r} is too large: every step must be within 1e100.") from None
    if isinstance(value, Fraction) and value.denominator == 1:
        return {"result": value.numerator}
    return {"result": float(f"{float(value):.12g}")}


@cache
def _library() -> dict[str, _Document]:
    paths = sorted((Path(__file__).parent / "documents").glob("*.md"))
    return {path.stem: _read(path) for path in paths}


def _read(path: Path) -> _Document:
    text = path.read_text(encoding="utf-8")
    opening, *parts = re.split(r"^## (.+)\n", text, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    prose = " ".join(re.sub(r"^#.*", "", text, flags=re.MULTILINE).split())
    title = opening.partition("\n")[0].removeprefix("# ")
    return _Document(title, text, sections, re.split(r"(?<=[.?]) (?=[A-Z*])", prose))


def _document(document_id: str) -> _Document:
    library = _library()
    name = document_id.strip().removesuffix(".md")
    if name not in library:
        raise ValueError(f"There is no document {document_id!r}. The ids: {', '.join(library)}.")
    return library[name]


def _snippet(document_id: str, query: str) -> str:
    """Return the sentence that best fits the query, or the first if only a heading does."""
    sentences = [sentence.replace("**", "") for sentence in _library()[document_id].sentences]
    ranked = rank_texts(query, {sentence: sentence for sentence in sentences})
    best = ranked[0][0] if ranked else sentences[0]
    return textwrap.shorten(best, _SNIPPET_CHARACTERS, placeholder=" ...")


def _shuffled(items: list[str], seed: str) -> list[str]:
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed}\n{item}".encode()).digest())


def _power(base: _Number, exponent: _Number) -> _Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        bits = max(base.numerator.bit_length(), base.denominator.bit_length())
        if bits * abs(exponent) <= _MAX_EXACT_BITS:
            return base**exponent.numerator
    # A float overflows at once, where an exact power would run for hours.
    return math.pow(base, exponent)


def _round(value: _Number, places: _Number = 0) -> _Number:
    """Round halves away from zero, as people do and Python does not."""
    if places != int(places) or not -100 <= places <= 100:
        raise ValueError
    scale = Fraction(10) ** int(places)
    rounded = math.floor(abs(Fraction(value)) * scale + Fraction(1, 2)) / scale
    return rounded if value >= 0 else -rounded


_CONSTANTS = {"pi": math.pi, "e": math.e}
_OPERATORS: dict[type[ast.AST], Callable[..., _Number]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., _Number]] = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "ln": math.log,
    "log": math.log,
    "log10": math.log10,
    "log2": math.log2,
    "abs": abs,
    "round": _round,
    "ceil": math.ceil,
    "floor": math.floor,
    "min": min,
    "max": max,
}
# There is no remainder operator, because it would read "50% + 3" as 2.
_SYNTAX_HELP = (
    f"Use numbers, brackets, + - * / ** and {', '.join([*_CONSTANTS, *_FUNCTIONS])}. "
    "Write 5% as 0.05 and 1,000 as 1000."
)


def _parse(expression: str) -> ast.expr:
    # Replaced as text, because Python's ^ binds more loosely than a power should.
    source = " ".join(expression.replace("^", "**").split())
    try:
        return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, MemoryError):  # the parser's answer to deep nesting
        raise ValueError(f"Cannot read {expression!r}. {_SYNTAX_HELP}") from None


def _evaluate(node: ast.expr) -> _Number:
    value: _Number
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            value = number if number > _MAX_MAGNITUDE else Fraction(repr(number))
        case ast.Name(id=name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            value = _apply(_OPERATORS[type(op)], [_evaluate(left), _evaluate(right)], node)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
            value = _apply(_FUNCTIONS[name], [_evaluate(item) for item in arguments], node)
        case _:
            raise ValueError(f"Cannot work out {ast.unparse(node)!r}. {_SYNTAX_HELP}")
    if not -_MAX_MAGNITUDE <= value <= _MAX_MAGNITUDE:
        raise OverflowError
    if isinstance(value, Fraction) and value.denominator.bit_length() > _MAX_EXACT_BITS:
        return float(value)
    return value


def _apply(function: Callable[..., _Number], arguments: list[_Number], node: ast.expr) -> _Number:
    try:
        value = function(*arguments)
    except (TypeError, ValueError):
        raise ValueError(f"{ast.unparse(node)} is not defined. Check its arguments.") from None
    return Fraction(value) if isinstance(value, int) else value
