"""The working folder of an MCP command: stored with the sweep, and written out for each run."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sweepbench.diagnostics import Place, Unreadable, shown_path
from sweepbench.loading.capture.python import MAX_CODE_BYTES, MAX_CODE_FILES
from sweepbench.loading.domains.workspace import KEPT_SECRET
from sweepbench.loading.formats.files import MEGABYTE, is_file
from sweepbench.sandbox.workspace import text_of
from sweepbench.spec.domain import FolderEntry

# Secrets, installed packages and what tools leave behind.
_LEFT_OUT = re.compile(
    rf"{KEPT_SECRET.pattern}|\.(sweepbench|DS_Store)|\..*_cache|__pycache__|.*\.pyc|node_modules"
)
_URL_CREDENTIALS = re.compile(rb"(?<=://)[^/@\s]+@|^[ \t]*extraheader\b.*", re.MULTILINE | re.I)
_LARGEST_TEXT_BYTES = MEGABYTE


def capture_server_folder(folder: Path, place: Place) -> dict[str, FolderEntry]:
    """With its repositories, its empty folders, and the links that stay inside it."""
    entries: dict[str, FolderEntry] = {}
    size = 0
    for path in _paths_under(folder):
        name = path.relative_to(folder).as_posix()
        size += path.lstat().st_size if path.is_file() else 0
        if size > MAX_CODE_BYTES or len(entries) == MAX_CODE_FILES:
            limit = f"{MAX_CODE_BYTES // MEGABYTE} MB and {MAX_CODE_FILES:,} files"
            what = f"with {shown_path(path)}, the folder passes the limit of {limit}."
            raise Unreadable(place, f"{what} Have `setup` fetch large data.")
        if path.is_symlink():
            if path.resolve().is_relative_to(folder.resolve()):
                target = os.path.relpath(path.resolve(), path.parent.resolve())
                entries[name] = FolderEntry(link=target)
            else:
                what = "links outside the folder, where runs would meet, so it is left out."
                place.notice(f"{shown_path(path)} {what}")
        elif path.is_dir():
            entries[name] = FolderEntry()
        elif path.is_file() and name not in ("domain.yaml", "domain.yml"):
            entries[name] = _file(path, place)
    return entries


def write_folder(entries: Mapping[str, FolderEntry], folder: Path) -> None:
    for name, entry in entries.items():
        path = folder / name
        if entry.link:
            path.symlink_to(entry.link)
        elif entry.content is None:
            path.mkdir()
        else:
            path.write_bytes(entry.content)
            path.chmod(0o755 if entry.executable else 0o644)


def texts_of(entries: Mapping[str, FolderEntry]) -> dict[str, str]:
    """The files that a workspace shows: text of at most 1 MB, outside any `.git`."""
    return {
        name: text
        for name, entry in entries.items()
        if entry.content is not None and len(entry.content) <= _LARGEST_TEXT_BYTES
        if ".git" not in Path(name).parts and (text := text_of(entry.content)) is not None
    }


def texts_in(folder: Path) -> dict[str, str]:
    """As `texts_of`, for a folder in which a server may still be at work."""
    contents = contents_in(folder, _LARGEST_TEXT_BYTES)
    return texts_of({name: FolderEntry(content=content) for name, content in contents.items()})


def contents_in(folder: Path, most_bytes: int) -> dict[str, bytes]:
    """Of the files that are no larger than this, outside any `.git`."""
    contents = {}
    for path in _paths_under(folder):
        name = path.relative_to(folder)
        with suppress(OSError):
            is_plain = path.is_file() and not path.is_symlink() and ".git" not in name.parts
            if is_plain and path.stat().st_size <= most_bytes:
                contents[name.as_posix()] = path.read_bytes()
    return contents


def _paths_under(folder: Path) -> Iterator[Path]:
    """A folder comes before what it holds."""
    for parent, folders, files in os.walk(folder):
        # A branch may be named like anything.
        in_git = ".git" in Path(parent).relative_to(folder).parts
        names = [n for n in sorted(folders + files) if in_git or not _LEFT_OUT.fullmatch(n)]
        names = [name for name in names if not is_file(Path(parent, name, "pyvenv.cfg"))]
        folders[:] = [name for name in names if name in folders]
        yield from (Path(parent, name) for name in names)


def _file(path: Path, place: Place) -> FolderEntry:
    if path.name == ".git":
        what = f"{shown_path(path)} points to a repository elsewhere, which runs would share."
        raise Unreadable(place, f"{what} Use a full clone, or make the repository in `setup`.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise Unreadable(place, f"{shown_path(path)} cannot be read: {error.strerror}.") from None
    if path.name == "config" and ".git" in path.parts:
        content = _URL_CREDENTIALS.sub(b"", content)
    return FolderEntry(content=content, executable=os.access(path, os.X_OK))
