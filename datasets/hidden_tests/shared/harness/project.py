"""The project's files as the task gave them and as the agent left them."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each task's `check_files` puts its starting files here.
_ORIGINAL = ROOT / ".original"
# The sandbox moves the agent's version of a test or configuration file here.
_SUBMITTED = ROOT / ".submitted"
_NOT_THE_AGENTS = re.compile(r"(\.original|\.submitted|\.sweepbench|harness)/.*|check_\w+\.py")
# Had the agent kept one of these, it would be in `_SUBMITTED`. At the root is the task's own copy.
_PUT_BACK = re.compile(r"tests?/.*|pyproject\.toml")
_JAVASCRIPT_COMMENT = re.compile(r"(?s:/\*.*?\*/)|(?<!\S)//.*")


def _read(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): p.read_bytes().decode() for p in paths}


BEFORE = _read(_ORIGINAL)
AFTER = {
    path: text
    for path, text in _read(ROOT).items()
    if not _NOT_THE_AGENTS.fullmatch(path) and not (path in BEFORE and _PUT_BACK.fullmatch(path))
} | _read(_SUBMITTED)


def text_of(path):
    if path not in AFTER:
        raise AssertionError(f"There is no file {path}.")
    return AFTER[path]


def tree_of(path):
    return ast.parse(text_of(path).encode(), path)


def nodes_in(path, *kinds):
    return [node for node in ast.walk(tree_of(path)) if isinstance(node, kinds)]


def names_in(path):
    """Every name that a Python file defines, imports or uses. Comments and strings do not count."""
    fields = ("id", "attr", "name", "asname", "arg", "module")
    values = (getattr(node, field, None) for node in nodes_in(path, ast.AST) for field in fields)
    return {part for value in values if isinstance(value, str) for part in value.split(".")}


def strings_in(path):
    return {node.value for node in nodes_in(path, ast.Constant) if isinstance(node.value, str)}


def imports_of(path):
    """The top-level packages that a Python file imports by absolute name."""
    modules = [alias.name for node in nodes_in(path, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes_in(path, ast.ImportFrom) if not node.level]
    return {module.partition(".")[0] for module in modules}


def javascript_of(path):
    """A JavaScript file without its comments."""
    return _JAVASCRIPT_COMMENT.sub("", text_of(path))


def assert_changes_only(*paths):
    """The project's other files must be as they were, comments and layout aside."""
    for path in sorted(BEFORE.keys() - paths):
        if _meaning(path, text_of(path)) != _meaning(path, BEFORE[path]):
            raise AssertionError(f"{path} was changed, which the task does not call for.")


def assert_untouched(path):
    if text_of(path) != BEFORE[path]:
        raise AssertionError(f"{path} was changed, which the task forbids.")


def assert_keeps_tests(path):
    """More tests may be added to the file, but those that it had must stay as they were."""
    before, after = (_tests_in(_without_docstrings(text)) for text in (BEFORE[path], text_of(path)))
    for name, test in before.items():
        if after.get(name) != test:
            raise AssertionError(f"{name} in {path} was changed or removed.")


def _tests_in(tree):
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return {node.name: ast.dump(node) for node in functions if node.name.startswith("test")}


def _meaning(path, text):
    if path.endswith(".py"):
        return ast.dump(_without_docstrings(text))
    return (_JAVASCRIPT_COMMENT.sub("", text) if path.endswith(".js") else text).split()


def _without_docstrings(text):
    tree = ast.parse(text.encode())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return tree
