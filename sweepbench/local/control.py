"""How commands talk to the supervisor: lines of JSON on a Unix socket.

A command uses the stack for as long as its connection is open, so one that is killed stops
counting at once. API keys travel this way too, and never touch the disk.
"""

import json
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import get_args

# The limit is 104 bytes on macOS and 108 on Linux.
_LONGEST_ADDRESS = 100


@dataclass(frozen=True)
class Join:
    """Become a user of the servers. Answered by `Joined`."""


@dataclass(frozen=True)
class Joined:
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)


@dataclass(frozen=True)
class WantPool:
    """Have this pool's workers, a scheduler, Flower and the viewer. Answered by `Status`."""

    name: str
    folder: str
    python: str
    environment: dict[str, str] = field(repr=False)
    # The number of workers and their concurrency, if the user chose them.
    size: list[int] | None = None
    # Set by `up`: the folder keeps a pool even while it has no work.
    standing: bool = False
    # A worker and the scheduler only load, and wait for a request that is not held. There is no
    # answer. The next user to join takes the sender's place, and the sender's connection is closed.
    held: bool = False


@dataclass(frozen=True)
class Keep:
    """Let what this user asked for outlive it, until `Down`. Answered by `Status`."""


@dataclass(frozen=True)
class Ask:
    """Answered by `Status`."""


@dataclass(frozen=True)
class Status:
    # None when no services run.
    flower_url: str | None
    viewer_url: str | None


@dataclass(frozen=True)
class Leave:
    """Answered by `Farewell`, once the processes that no other user needs have stopped."""


@dataclass(frozen=True)
class Down:
    """Stop everything. The supervisor passes it on to the users. Answered by `Farewell`."""


@dataclass(frozen=True)
class Farewell:
    # The supervisor's process id, if it is about to exit.
    exiting_pid: int | None


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Failed:
    text: str


Request = Join | WantPool | Keep | Ask | Leave | Down
Message = Request | Joined | Status | Farewell | Note | Failed
_KINDS = {kind.__name__: kind for kind in get_args(Message)}


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._unread = b""
        self.is_open = True

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: Message) -> None:
        """Errors are ignored here: a closed connection is noticed by the next read."""
        line = json.dumps([type(message).__name__, asdict(message)]) + "\n"
        with suppress(OSError):
            self._connection.sendall(line.encode())

    def receive(self) -> Message | None:
        """Wait for the next message. None if the peer is gone."""
        while self.is_open and b"\n" not in self._unread:
            self._read()
        return self._next()

    def arrived(self) -> list[Message]:
        """The messages that are complete. Call it when the socket is readable."""
        self._read()
        return list(iter(self._next, None))

    def close(self) -> None:
        self.is_open = False
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is reading.
        self._connection.close()

    def _read(self) -> None:
        try:
            data = self._connection.recv(1 << 16)
        except OSError:
            data = b""
        self._unread += data
        self.is_open = bool(data)

    def _next(self) -> Message | None:
        if b"\n" not in self._unread:
            return None
        line, _, self._unread = self._unread.partition(b"\n")
        try:
            kind, values = json.loads(line)
            message: Message = _KINDS[kind](**values)
        except (ValueError, KeyError, TypeError):
            return Failed(
                "The local stack was started by another release of sweepbench. "
                "Run `sweepbench down`, then try again."
            )
        return message


def listen(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    try:
        with _address(path) as address:
            listener.bind(address)
        listener.listen(128)
    except OSError:
        listener.close()
        raise
    return listener


def connect(path: Path) -> Channel | None:
    """None if nothing listens there."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        with _address(path) as address:
            connection.connect(address)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            return None
        raise
    return Channel(connection)


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A name for the path that is short enough for a socket."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        link = Path(short, "run")
        link.symlink_to(path.parent)
        yield str(link / path.name)
