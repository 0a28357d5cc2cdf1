"""What a script's text says about the other files that it uses."""

import ast
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from sweepbench.loading.capture.command import NODE
from sweepbench.loading.capture.python import called_name, may_be_captured
from sweepbench.loading.formats.files import is_file, is_folder

_WRITES_TO_RECEIVER = frozenset({"write_text", "write_bytes", "mkdir", "touch", "unlink"})
_WRITES_TO_ARGUMENT = re.compile(r"\w*FileHandler|basicConfig|makedirs|to_(json|csv)")
_WRITE_MODE = re.compile(r"[rbt]*[wax+][rbt+]*")
_RELATIVE_PATH = re.compile(r"(?:\.\.?/)+[\w./-]+|[\w-][\w./-]*\.\w+")
_WRITING_LINE = re.compile(
    r"(?:writeFile|appendFile|createWriteStream|File\.write|\btee |\s>>?\s).*"
)


def nodes_of(tree: ast.AST) -> Iterator[ast.AST]:
    """With `import_module("a.b")` as the statement that it stands for."""
    for node in ast.walk(tree):
        yield node
        if isinstance(node, ast.Call) and called_name(node) in ("import_module", "__import__"):
            for name in _texts(*node.args[:1]):
                # A name that is put together, as in f"agents.{kind}", may be any in its package.
                yield ast.Import([ast.alias(f"{name}*" if name.endswith(".") else name)])


def absolute_imports(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def folders_added_to_path(tree: ast.AST, script: Path | None) -> Iterator[Path]:
    """The folders that `sys.path.insert` may mean: by name, or the script's own or one above it."""
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Call) and called_name(node) in ("insert", "append")):
            continue
        if ast.unparse(node.func).startswith("sys.path."):
            named = Path(*_texts_behind(tree, node.args))
            starts = script.parents[:3] if script else ()
            folders = [named] if named.is_absolute() else [start / named for start in starts]
            yield from (folder.resolve() for folder in folders if is_folder(folder))


def outputs_of(tree: ast.AST) -> set[str]:
    """The names of the files and folders that the code writes to, which are no part of it."""
    targets: list[ast.expr] = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Call):
            continue
        name = called_name(node) or ""
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        modes = (a.value for a in arguments if isinstance(a, ast.Constant))
        if name == "open" and any(_WRITE_MODE.fullmatch(str(mode)) for mode in modes):
            targets += receiver + arguments
        elif name in _WRITES_TO_RECEIVER:
            targets += receiver
        elif _WRITES_TO_ARGUMENT.fullmatch(name):
            targets += arguments
    return {Path(text).name for text in _texts_behind(tree, targets)} if targets else set()


def names_in(tree: ast.AST) -> set[str]:
    """The last part of each string, as if it were a path."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {text.rpartition("/")[2] for text in constants if isinstance(text, str)}


def files_named_in_script(text: str, folder: Path) -> Iterator[Path]:
    """The neighbours that a script in another language names, as in `require("./tools")`."""
    for name in set(_RELATIVE_PATH.findall(_WRITING_LINE.sub("", text))):
        stem = os.path.normpath(folder / name)
        # TypeScript imports tools.ts as tools.js.
        endings = (*NODE, ".rb", "/index.js", "/index.ts")
        for path in map(Path, (stem, *(stem.removesuffix(".js") + end for end in endings))):
            if is_file(path) and may_be_captured(path):
                yield path


def was_installed_from_source(package: Path) -> bool:
    """As by `pip install .`, which marks the user's own package, and not a published one."""
    for marker in package.parent.glob("*.dist-info/direct_url.json"):
        # conda leaves the marker from the machine that built the package.
        is_conda = _text_of(marker.with_name("INSTALLER")).strip() == "conda"
        files = _text_of(marker.with_name("RECORD"))
        if not is_conda and re.search(rf"(?m)^{re.escape(package.name)}[/,]", files):
            return True
    return False


def _text_of(path: Path) -> str:
    return path.read_text(errors="replace") if is_file(path) else ""


def _texts(*nodes: ast.AST) -> Iterator[str]:
    """The strings in these expressions, from left to right."""
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        yield from _texts(*ast.iter_child_nodes(node))


def _texts_behind(tree: ast.AST, expressions: list[ast.expr]) -> list[str]:
    """The strings in the expressions, after those in what was assigned to their variables."""
    assigned = _assignments(tree)
    found, seen = list(expressions), set()
    for expression in found:
        for node in ast.walk(expression):
            if (name := _variable(node)) and name not in seen:
                seen.add(name)
                found += assigned.get(name, [])
    return list(_texts(*reversed(found)))


@lru_cache(maxsize=1)
def _assignments(tree: ast.AST) -> dict[str | None, list[ast.expr]]:
    assigned: dict[str | None, list[ast.expr]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                pairs = [(target, node.value)]
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    pairs = list(zip(target.elts, node.value.elts, strict=False))
                for variable, value in pairs:
                    assigned.setdefault(_variable(variable), []).append(value)
    return assigned


def _variable(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)
