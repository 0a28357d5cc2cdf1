"""The workspace that a `check_command` sees: the agent's work, under the task's own tests."""

import ast
import configparser
import re
import stat
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from sweepbench.sandbox.command import Files

# The agent's versions of the files that were put back. A task that asks for tests looks here.
SUBMITTED = ".submitted"
GUARD = ".sweepbench"
# Where pytest and unittest look for tests. Code has such names too, so the content decides.
_DISCOVERED = re.compile(r"test[^/]*\.py|[^/]*_test\.py")
# Go, RSpec and JavaScript's runners reserve these names.
_RESERVED = re.compile(r"[^/]*(_test\.go|_spec\.rb|\.(test|spec)\.[cm]?[jt]sx?)")
_TEST_FOLDERS = ("test", "tests", "__tests__")
# Files that Python or pytest obey without being asked to.
_STEERS_TESTS = re.compile(
    r"(.*/)?(conftest\.py|\.?pytest\.(ini|toml)|(site|user)customize(\.py|/.*)"
    r"|[^/]*\.(pth|pyc)|[^/]*\.(dist|egg)-info/.*)",
    re.IGNORECASE,
)
# pytest reads only a section of these.
_SHARED_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_CAN_FAIL = re.compile(rb"assert|expect|raise|throw|exit|fail|diff|cmp", re.IGNORECASE)


@dataclass(frozen=True)
class CheckedFiles:
    files: Files
    # The task's own files, and those of them that make checks.
    protected: list[str]
    tests: list[str]
    # The agent's files: those that stay in place, and those whose changes were undone.
    written: list[str]
    put_back: list[str]
    # The agent's own tests, where running them could fail a right solution.
    not_collected: list[str]


def files_to_check(start: Files, final: Files, hidden: Files, command: str) -> CheckedFiles:
    protected = {path: start[path] for path in visible_tests(start, hidden, command)} | hidden
    for path in start.keys() - hidden.keys():
        if _steers_tests(path, start, final):
            protected[path] = start[path]
    folders = {str(parent) for path in protected for parent in PurePosixPath(path).parents}
    files: Files = {}
    written, put_back = [], [path for path in protected if path in start and path not in final]
    for path, entry in final.items():
        place, is_folder = PurePosixPath(path), stat.S_ISDIR(entry.mode)
        if place.parts[0] in (SUBMITTED, GUARD) or (is_folder and path in protected):
            continue
        is_changed = not is_folder and (path not in start or start[path].content != entry.content)
        is_in_the_way = any(str(parent) in protected for parent in place.parents) or (
            not is_folder and (path in protected or path in folders)
        )
        if is_in_the_way or (not is_folder and _steers_tests(path, start, final)):
            files[f"{SUBMITTED}/{path}"] = entry
            put_back += [path] * is_changed
            continue
        files[path] = entry
        written += [path] * is_changed
        if place.name in _SHARED_SETTINGS and not is_folder:
            # A task need not know whether it was put back.
            files[f"{SUBMITTED}/{path}"] = entry
    tests = [path for path, entry in protected.items() if _CAN_FAIL.search(entry.content)]
    # pytest refuses two test modules of one name.
    taken = {PurePosixPath(path).name for path in protected}
    has_hidden_cases = any(_has_test_cases(hidden[p].content) for p in hidden if p.endswith(".py"))
    own_tests = [
        path
        for path in written
        if _DISCOVERED.fullmatch(name := PurePosixPath(path).name)
        if has_hidden_cases or name in taken
    ]
    return CheckedFiles(files | protected, [*protected], tests, written, put_back, own_tests)


def visible_tests(start: Files, hidden: Files, command: str) -> list[str]:
    """The files of the starting workspace that are tests, or lie in a folder of tests."""
    named = {word.strip("/") for word in re.findall(r"[\w./-]+", command.replace("./", ""))}
    modules = {PurePosixPath(path).parts[0].removesuffix(".py") for path in start}

    def is_test(path: str) -> bool:
        name, content = PurePosixPath(path).name, start[path].content
        if not _DISCOVERED.fullmatch(name):
            return bool(_RESERVED.fullmatch(name))
        imported = re.findall(r"(?m)^\s*(?:from|import) (\w+)", content.decode(errors="replace"))
        return _has_test_cases(content) or (path in named and not modules.isdisjoint(imported))

    tests = set(filter(is_test, start))
    # JavaScript's runners take every script in such a folder for a test.
    scripts = (path for path in start if re.search(r"\.[cm]?[jt]sx?$", path))
    evidence = {*tests, *hidden, *(p for p in scripts if _CAN_FAIL.search(start[p].content))}
    folders = {
        folder
        for path in evidence | named
        for folder in (PurePosixPath(path), *PurePosixPath(path).parents)
        if folder.name in _TEST_FOLDERS
    }
    return [p for p in start if p in tests or not folders.isdisjoint(PurePosixPath(p).parents)]


def _has_test_cases(source: bytes) -> bool:
    """A test checks something and returns nothing, unlike a function such as `test_means(a, b)`."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return any(
        re.search("assert|raises|fail", ast.unparse(node))
        and not any(isinstance(part, ast.Return) and part.value for part in node.body)
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if re.match("test($|[_A-Z0-9])", node.name)
    )


def _steers_tests(path: str, start: Files, final: Files) -> bool:
    if PurePosixPath(path).name in _SHARED_SETTINGS:
        return _pytest_settings(path, start) != _pytest_settings(path, final)
    return bool(_STEERS_TESTS.fullmatch(path))


def _pytest_settings(path: str, files: Files) -> object:
    """The whole content if it cannot be read, since pytest might read it otherwise."""
    if path not in files:
        return None
    if stat.S_ISREG(files[path].mode):
        with suppress(ValueError, AttributeError, configparser.Error):
            text = files[path].content.decode()
            if path.endswith(".toml"):
                return tomllib.loads(text).get("tool", {}).get("pytest")
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(text)
            return {name: dict(parser[name]) for name in parser if "pytest" in name} or None
    return files[path].content
