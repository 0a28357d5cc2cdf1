"""File tools over `state["files"]`, a map of path to text.

They are those of the domain `coding`. A sweep stores one domain's folder, so this is a copy.
"""

import difflib
import posixpath
from typing import Any

# Keeps a search for a common word from filling the model's context.
_MAX_MATCHES = 100
_MAX_LINE_CHARACTERS = 300


def list_files(state: dict[str, Any], directory: str = ".") -> list[str]:
    """List the paths of the files in the workspace, at every depth.

    Args:
        directory: List only the files under this directory. By default, all of them.
    """
    return _paths_under(state["files"], directory)


def read_file(state: dict[str, Any], path: str) -> str:
    """Return the whole text of a file, exactly as it is stored.

    Args:
        path: The file's path from the project's root, such as src/app.py.
    """
    files: dict[str, str] = state["files"]
    return files[_existing(files, path)]


def search_files(
    state: dict[str, Any], query: str, directory: str = ".", ignore_case: bool = False
) -> dict[str, Any]:
    """Find the lines that contain a piece of plain text, with their paths and line numbers.

    Args:
        query: The text to find within one line. It is not a regular expression or a glob.
        directory: Search only under this directory, or only this file. By default, everywhere.
        ignore_case: Whether upper and lower case count as the same.
    """
    if not query or "\n" in query:
        raise ValueError("query must be one line of text, and not empty.")
    files: dict[str, str] = state["files"]
    wanted = query.casefold() if ignore_case else query
    matches = [
        {"path": path, "line": number, "text": line[:_MAX_LINE_CHARACTERS]}
        for path in _paths_under(files, directory)
        for number, line in enumerate(files[path].split("\n"), start=1)
        if wanted in (line.casefold() if ignore_case else line)
    ]
    return {"matches": matches[:_MAX_MATCHES], "total_matches": len(matches)}


def write_file(state: dict[str, Any], path: str, content: str) -> str:
    """Create a file, or replace all the text of one that exists. Directories need no creating.

    Args:
        path: The file's path from the project's root, such as tests/test_app.py.
        content: The complete text of the file.
    """
    files: dict[str, str] = state["files"]
    if stored := _find(files, path):
        files[stored] = content
        return f"Replaced {stored}."
    new = _normalise(path)
    if new == "." or path.endswith("/"):
        raise ValueError(f"{path!r} names no file. Give a path such as src/app.py.")
    for other in map(_normalise, files):
        if other.startswith(f"{new}/"):
            raise ValueError(f"{new} is a directory. Give the path of a file inside it.")
        if new.startswith(f"{other}/"):
            raise ValueError(f"{other} is a file, so it cannot hold {new}. Choose another path.")
    files[new] = content
    return f"Created {new}."


def edit_file(
    state: dict[str, Any], path: str, old_text: str, new_text: str, replace_all: bool = False
) -> str:
    """Replace an exact piece of text in a file.

    Args:
        path: The file's path from the project's root.
        old_text: The text to replace, exactly as the file has it, indentation included. It must
            occur once, unless replace_all is true.
        new_text: The text to put in its place. Empty text deletes old_text.
        replace_all: Whether to replace every occurrence of old_text.
    """
    files: dict[str, str] = state["files"]
    path = _existing(files, path)
    text = files[path]
    if not old_text:
        raise ValueError("old_text is empty. Quote the text to replace, or use write_file.")
    if old_text == new_text:
        raise ValueError("old_text and new_text are the same, so nothing would change.")
    if old_text not in text:
        raise ValueError(
            f"old_text does not occur in {path}. Read the file and copy the text exactly, "
            "with its indentation and line breaks."
        )
    if not replace_all and text.find(old_text) != text.rfind(old_text):
        raise ValueError(
            f"old_text occurs more than once in {path}. Include enough of the text around it "
            "to single one out, or set replace_all."
        )
    files[path] = text.replace(old_text, new_text)
    count = text.count(old_text)
    return f"Replaced {count} occurrence{'' if count == 1 else 's'} in {path}."


def _normalise(path: str) -> str:
    """Give each file one spelling. A leading slash means the project's root."""
    normal = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
    if normal.split("/")[0] == "..":
        raise ValueError(f"{path!r} is outside the workspace. Give a path from the project's root.")
    return normal


def _find(files: dict[str, str], path: str) -> str | None:
    """Return the key that holds the file, which a task may have spelled as ./app.py."""
    wanted = _normalise(path)
    return next((stored for stored in files if _normalise(stored) == wanted), None)


def _existing(files: dict[str, str], path: str) -> str:
    if stored := _find(files, path):
        return stored
    similar = difflib.get_close_matches(path, files, n=1)
    hint = f"Did you mean {similar[0]}?" if similar else "list_files shows the files."
    raise ValueError(f"There is no file {path!r}. {hint}")


def _paths_under(files: dict[str, str], directory: str) -> list[str]:
    root = _normalise(directory)
    if root == ".":
        return sorted(files)
    paths = sorted(path for path in files if f"{_normalise(path)}/".startswith(f"{root}/"))
    if not paths:
        raise ValueError(f"There is no directory {directory!r}. Leave it out to cover every file.")
    return paths
