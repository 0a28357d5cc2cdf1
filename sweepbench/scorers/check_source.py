"""Reads a Python check's source, to tell what its None means and whose fault its exception is."""

import ast
import csv
import inspect
import linecache
import re
import sqlite3
import traceback
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType

from yaml import YAMLError

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_AGENTS_OUTPUT = frozenset({"reply", "replies", "answer", "tool_calls", "all_calls"})
_PARSING_ERRORS = (
    *(ValueError, LookupError, TypeError, AttributeError, StopIteration),
    *(SyntaxError, ArithmeticError, RecursionError, YAMLError, csv.Error, re.error, sqlite3.Error),
)
# How other libraries, such as jsonschema and sqlglot, name theirs.
_PARSING_ERROR_NAMES = ("ValidationError", "ParseError", "ParsingError", "DecodeError")


def passes_by_ending(function: Callable[..., object]) -> bool:
    """Whether it can return only None, False or a reason, so that None is its way to pass."""
    code = _code_of(function)
    definition = code and _definition(code)
    return definition is not None and all(map(_is_objection, _returned(definition)))


def raised_on_agents_output(error: Exception, function: Callable[..., object]) -> bool:
    """Whether it came from parsing or indexing the reply or the calls, and not from a mistake."""
    code = _code_of(function)
    is_named_so = type(error).__name__.endswith(_PARSING_ERROR_NAMES)
    is_parsing = is_named_so or isinstance(error, _PARSING_ERRORS)
    if code is None or not is_parsing or _is_misspelling(error):
        return False
    # A missing key of the state is a mistake, whereas a missing item is something left undone.
    sources = _AGENTS_OUTPUT | ({"state", "states"} if isinstance(error, IndexError) else set())
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame, place in zip(frames, traceback.extract_tb(error.__traceback__), strict=True):
        is_users = Path(place.filename).is_relative_to(Path(code.co_filename).parent)
        if is_users and (definition := _definition(frame.f_code)):
            names = _derived_names(definition, sources)
            if any(_uses(node, sources, names) for node in _nodes_at(definition, place)):
                return True
    return False


def _is_misspelling(error: Exception) -> bool:
    """`reply.lowr()` is one. `None.group()` and `[].get()` are not."""
    if not isinstance(error, AttributeError) or error.obj is None:
        return False
    return not any(hasattr(kind, error.name or "") for kind in (str, dict, list, re.Match))


def _code_of(function: Callable[..., object]) -> CodeType | None:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _code_of(function.func)
    routine = function if inspect.isroutine(function) else type(function).__call__
    return getattr(routine, "__code__", None)


def _definition(code: CodeType) -> _Function | None:
    return _definitions("".join(linecache.getlines(code.co_filename))).get(code.co_firstlineno)


@lru_cache(maxsize=64)
def _definitions(source: str) -> dict[int, _Function]:
    """Each function by its first line, which is that of its first decorator."""
    found = [node for node in ast.walk(ast.parse(source)) if isinstance(node, _Function)]
    return {[*getattr(node, "decorator_list", ()), node][0].lineno: node for node in found[::-1]}


def _returned(node: ast.AST) -> Iterator[ast.expr | None]:
    if isinstance(node, ast.Lambda):
        yield node.body
        return
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return):
            yield child.value
        elif not isinstance(child, _Function):
            yield from _returned(child)


def _is_objection(value: ast.expr | None) -> bool:
    match value:
        case None | ast.Constant(value=None | False | str()) | ast.JoinedStr():
            return True
        case ast.IfExp():
            return _is_objection(value.body) and _is_objection(value.orelse)
        case ast.BinOp(left=text) | ast.Call(func=ast.Attribute(text, "format" | "join")):
            return _is_objection(text)
    return False


def _nodes_at(definition: _Function, place: traceback.FrameSummary) -> Iterator[ast.AST]:
    """The expression that raised. Of a call that spans lines, Python gives only the end."""
    for node in ast.walk(definition):
        end = getattr(node, "end_lineno", None), getattr(node, "end_col_offset", None)
        if end == (place.end_lineno, place.end_colno) and isinstance(node, ast.expr | ast.stmt):
            starts_there = (node.lineno, node.col_offset) == (place.lineno, place.colno)
            if starts_there or (isinstance(node, ast.Call) and node.lineno != place.lineno):
                yield node


def _derived_names(definition: _Function, sources: frozenset[str]) -> set[str]:
    """The variables that get their values from these attributes of the run."""
    names: set[str] = set()
    while True:
        known = len(names)
        for node in ast.walk(definition):
            value = getattr(node, "iter", None) or getattr(node, "value", None)
            targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
            if targets[0] and value and _uses(value, sources, names):
                names |= {n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)}
        if len(names) == known:
            return names


def _uses(node: ast.AST, sources: frozenset[str], names: set[str]) -> bool:
    return any(
        (isinstance(part, ast.Attribute) and part.attr in sources)
        or (isinstance(part, ast.Name) and part.id in names)
        for part in ast.walk(node)
    )
