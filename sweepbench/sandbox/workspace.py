"""Moves a workspace between a domain's state and the file system that a command sees."""

import io
import os
import posixpath
import stat
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from sweepbench.sandbox.command import Entry, Files

MOST_ENTRIES = 20_000
_LONGEST_PATH_BYTES = 1024
_LONGEST_NAME_BYTES = 255
_LARGEST_TEXT_BYTES = 2**20
# What tools keep here lasts between commands, but is no part of the agent's work or its diff.
_TOOL_FOLDERS = frozenset(
    {".git", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", "__pycache__"}
)


class BadWorkspace(Exception):
    """The files cannot be moved. The message is a clause that the model is shown."""


class Workspace:
    """What a state, which maps paths to text, cannot hold: modes, links, folders and binaries."""

    def __init__(self, binaries: Mapping[str, bytes]) -> None:
        self._others: Files = {path: new_file(content) for path, content in binaries.items()}
        # The files that went into the state after the last command.
        self._texts: Files = {}

    def with_texts(self, texts: Mapping[str, Any]) -> Files:
        """Every entry, with the text files as the state has them now."""
        files = dict(self._others)
        for written, text in texts.items():
            path, entry = normal_path(written), new_file(str(text).encode(errors="replace"))
            if known := self._texts.get(path):
                unchanged = known.content == entry.content
                entry = known if unchanged else entry._replace(mode=known.mode)
            files[path] = entry
        return files

    def for_checks(self, texts: Mapping[str, Any]) -> Files:
        """Without the caches and the history that tools keep."""
        files = self.with_texts(texts)
        is_work = (p for p in files if p in texts or _TOOL_FOLDERS.isdisjoint(p.split("/")))
        return {path: files[path] for path in is_work}

    def take_texts(self, files: Files, before: Mapping[str, Any]) -> dict[str, str]:
        """Keep what a command left, and return the text files for the state."""
        spellings = {normal_path(written): written for written in before}
        self._others, self._texts = {}, {}
        texts = {}
        for path, entry in files.items():
            wanted = stat.S_ISREG(entry.mode) and (path in spellings or _suits_state(path, entry))
            if wanted and (text := text_of(entry.content)) is not None:
                self._texts[path], texts[spellings.get(path, path)] = entry, text
            else:
                self._others[path] = entry
        return texts


def _suits_state(path: str, entry: Entry) -> bool:
    small = len(entry.content) <= _LARGEST_TEXT_BYTES
    return small and path.isprintable() and _TOOL_FOLDERS.isdisjoint(path.split("/"))


def new_file(content: bytes) -> Entry:
    permissions = 0o755 if content.startswith(b"#!") else 0o644
    return Entry(stat.S_IFREG | permissions, content, time.time())


def normal_path(written: str) -> str:
    """A state may spell a path as ./app.py or /app.py."""
    return posixpath.normpath(str(written).lstrip("/"))


@contextmanager
def packed(files: Files, most_bytes: int = sys.maxsize) -> Iterator[IO[bytes]]:
    """The files as a tar archive that is sure to unpack."""
    _check_size(len(files), sum(_room(len(entry.content)) for entry in files.values()), most_bytes)
    with tempfile.TemporaryFile() as archive:
        _write_tar(files, archive)
        archive.seek(0)
        yield archive


def _write_tar(files: Files, archive: IO[bytes]) -> None:
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path in sorted(files, key=lambda path: path.split("/")):
            _check_path(path, files)
            entry, member = files[path], tarfile.TarInfo(path)
            member.mode = stat.S_IMODE(entry.mode)
            # A command can set any date, and tar fails on an absurd one.
            member.mtime = int(min(max(0, entry.modified_at), time.time()))
            if stat.S_ISDIR(entry.mode):
                member.type = tarfile.DIRTYPE
            elif stat.S_ISLNK(entry.mode):
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(entry.content)
            else:
                member.size = len(entry.content)
            tar.addfile(member, io.BytesIO(entry.content))


@contextmanager
def unpacked(archive: IO[bytes], folder: Path) -> Iterator[int]:
    """Makes the folder from what `packed` gave, and holds its descriptor open."""
    folder.mkdir(parents=True)
    with tarfile.open(fileobj=archive) as tar:
        # The archive is our own, and `packed` has checked its paths.
        tar.extraction_filter = lambda member, path: member
        tar.extractall(folder)
    with _open_folder(folder) as descriptor:
        yield descriptor


def _check_path(path: str, files: Files) -> None:
    try:
        raw = os.fsencode(path)
    except UnicodeEncodeError:
        raw = b"\0"
    names = raw.split(b"/")
    too_long = len(raw) > _LONGEST_PATH_BYTES or max(map(len, names)) > _LONGEST_NAME_BYTES
    if too_long or b"\0" in raw or names[0] in (b".", b".."):
        raise BadWorkspace(f"no file can have the path {path[:200]!r}")
    for parent in map(str, PurePosixPath(path).parents):
        if parent in files and not stat.S_ISDIR(files[parent].mode):
            raise BadWorkspace(f"{parent!r} is a file or a link, so {path!r} cannot be inside it")


def read_back(root: int, most_bytes: int) -> Files:
    """The entries under an open folder, once no process can change them.

    Links are never followed, and pipes, sockets and devices are never opened.
    """
    files: Files = {}
    size = 0
    os.fchmod(root, 0o700)
    folders = [""]
    for folder in folders:
        with _open_folder(folder or ".", root) as opened:
            names = sorted(os.listdir(opened))  # noqa: PTH208 (pathlib takes no descriptor)
        for name in names:
            path = posixpath.join(folder, name)
            _check_path(path, files)
            found = os.lstat(path, dir_fd=root)
            # Sparse files and hard links take no room in the sandbox, but would here.
            size += 0 if stat.S_ISDIR(found.st_mode) else _room(found.st_size)
            _check_size(len(files) + 1, size, most_bytes)
            if stat.S_ISLNK(found.st_mode):
                files[path] = Entry(found.st_mode, os.fsencode(os.readlink(path, dir_fd=root)))
            elif stat.S_ISDIR(found.st_mode):
                os.chmod(path, 0o700, dir_fd=root)
                files[path] = Entry(found.st_mode | 0o700, b"", found.st_mtime)
                folders.append(path)
            elif stat.S_ISREG(found.st_mode):
                if not found.st_mode & stat.S_IRUSR:
                    os.chmod(path, stat.S_IRUSR, dir_fd=root)
                opened = os.open(path, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=root)
                with os.fdopen(opened, "rb") as file:
                    files[path] = Entry(found.st_mode, file.read(found.st_size), found.st_mtime)
    return files


@contextmanager
def _open_folder(path: str | Path, parent: int | None = None) -> Iterator[int]:
    opened = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield opened
    finally:
        os.close(opened)


def _room(size: int) -> int:
    """A file system in memory gives each file whole pages."""
    page = os.sysconf("SC_PAGE_SIZE")
    return -(-size // page) * page


def _check_size(entries: int, size: int, most_bytes: int) -> None:
    if entries > MOST_ENTRIES or size > most_bytes:
        limit = f"{most_bytes // 2**20} MB and {MOST_ENTRIES:,} files"
        raise BadWorkspace(f"the workspace passed its limit of {limit}")


def text_of(content: bytes) -> str | None:
    """None if a workspace's state cannot hold the file as text."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
