"""Reads the files that go into a workspace: written out by path, or as a folder."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, reporting_unreadable, shown, shown_path
from sweepbench.loading.formats.files import MEGABYTE, beside, is_file, is_folder, read_bytes
from sweepbench.sandbox.workspace import text_of

_MOST_BYTES = 20 * MEGABYTE
_MOST_FILES = 5000
KEPT_SECRET = re.compile(
    r".*\.env|\.env\..*|\.(envrc|ssh|aws|netrc|npmrc|pypirc|pgpass|git-credentials)"
)
# What tools leave behind. Other hidden files, such as .gitignore, are a project's own.
_LEFT_OUT = re.compile(
    r"\.(git|hg|svn|tox|sweepbench|DS_Store)|\..*_cache|__pycache__|.*\.pyc|node_modules|Thumbs\.db"
)


def read_files(value: Any, folder: Path, place: Place) -> dict[str, str]:
    """A task's files: paths mapped to text, a folder or file in `folder`, or a list of those."""
    if isinstance(value, list):
        parts = (read_files(v, folder, place / at) for at, v in enumerate(value))
        return {path: text for part in parts for path, text in part.items()}
    if isinstance(value, str):
        texts, binaries = read_folder(beside(folder, value), place, or_file=True)
        for path in binaries:
            fix = "Save it as UTF-8, or move it to the domain's workspace_folder."
            place.report(f"{shown(path)} is not UTF-8 text. {fix}")
        return texts
    if not isinstance(value, dict):
        place.report("give a folder's name, or a mapping of paths to their text.")
        return {}
    files = {}
    for name, text in value.items():
        inside = PurePosixPath(str(name))
        if inside.is_absolute() or ".." in inside.parts or not inside.parts:
            what = "this is not a path inside the workspace. Write one such as tests/test_app.py."
            (place / name).report(what)
        elif not isinstance(text, str):
            (place / name).report("give the file's content as text.")
        else:
            files[str(inside)] = text
    return files


def read_folder(
    folder: Path, place: Place, *, or_file: bool = False
) -> tuple[dict[str, str], dict[str, bytes]]:
    """The folder's UTF-8 files and its other files, each exactly as it is, by relative path."""
    contents = {}
    with reporting_unreadable():
        if or_file and is_file(folder):
            contents = {folder.name: read_bytes(folder, _MOST_BYTES)}
        elif is_folder(folder):
            contents = _contents(folder, place)
        else:
            wanted = "folder or file" if or_file else "folder"
            place.report(f"there is no {wanted} {shown_path(folder)}.")
    texts = {path: text for path in contents if (text := text_of(contents[path])) is not None}
    return texts, {path: content for path, content in contents.items() if path not in texts}


def _contents(folder: Path, place: Place) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    size = 0
    for parent, folders, files in os.walk(folder):
        names = [name for name in sorted(folders + files) if not _LEFT_OUT.fullmatch(name)]
        paths = [Path(parent, name) for name in names]
        # A test may need such a file, and would then fail in every run.
        for path in [path for path in paths if KEPT_SECRET.fullmatch(path.name)]:
            place.notice(f"{shown_path(path)} may hold secrets, so it is left out.")
            paths.remove(path)
        folders[:] = [p.name for p in paths if p.is_dir() and not (p / "pyvenv.cfg").exists()]
        for path in paths:
            if path.is_symlink():
                place.notice(f"{shown_path(path)} is a link, so it is left out.")
            elif path.is_file():
                size += path.stat().st_size
                if size > _MOST_BYTES or len(contents) == _MOST_FILES:
                    limit = f"{_MOST_BYTES // MEGABYTE} MB and {_MOST_FILES:,} files"
                    what = f"with {shown_path(path)}, the folder passes the limit of {limit}."
                    raise Unreadable(place, f"{what} Put large data in a sandbox_environment.")
                contents[path.relative_to(folder).as_posix()] = read_bytes(path, _MOST_BYTES)
    return contents
