"""Whether a domain's tools are sure to answer the same calls with the same results again."""

import ast
from pathlib import PurePath

from sweepbench.environments.registry import runs_programs
from sweepbench.spec.domain import Code, Domain

# Code that imports only these can reach no file, network, variable or source of randomness.
_PURE_MODULES = frozenset(
    {"__future__", "ast", "bisect", "collections", "copy", "dataclasses", "datetime", "decimal"}
    | {"difflib", "enum", "fnmatch", "fractions", "functools", "hashlib", "heapq", "json", "math"}
    | {"operator", "posixpath", "pydantic", "re", "statistics", "string", "sweepbench", "textwrap"}
    | {"typing", "zoneinfo"}
)
# The ways out of those modules and the built-ins: to the clock, to files and to other code.
_IMPURE_NAMES = frozenset({"now", "utcnow", "today", "open", "eval", "exec", "__import__"})


def is_deterministic(domain: Domain) -> bool:
    """False means only that it cannot be known without running the tools."""
    if runs_programs(domain) or domain.setup:
        return False
    return domain.code is None or _is_pure(domain.code)


def _is_pure(code: Code) -> bool:
    sources = {PurePath(name): text for name, text in code.files.items() if name.endswith(".py")}
    modules = _PURE_MODULES | {part for path in sources for part in path.with_suffix("").parts}
    try:
        trees = [ast.parse(text) for text in sources.values()]
    except SyntaxError:
        return False
    return all(_is_pure_node(node, modules) for tree in trees for node in ast.walk(tree))


def _is_pure_node(node: ast.AST, modules: frozenset[str]) -> bool:
    match node:
        case ast.Import(names=aliases):
            return all(alias.name.partition(".")[0] in modules for alias in aliases)
        case ast.ImportFrom(module=str(module), level=0):
            return module.partition(".")[0] in modules
        case ast.Call(func=ast.Name(id=name)) | ast.Attribute(attr=name):
            return name not in _IMPURE_NAMES
    return not isinstance(node, ast.Global)
