"""Keeps values on disk until they are needed again, so that memory holds only their places."""

import os
import pickle
from typing import IO, Any

# A place is a value's offset and its size in one number, which takes less memory than a pair.
_SIZES = 1 << 40


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        """The file is a temporary one without a name, which no other program can write to."""
        self._file = file
        self._size = 0

    def put(self, value: Any) -> int:
        size = self._file.write(pickle.dumps(value))
        self._size += size
        return (self._size - size) * _SIZES + size

    def get(self, place: int) -> Any:
        offset, size = divmod(place, _SIZES)
        self._file.flush()
        return pickle.loads(os.pread(self._file.fileno(), size, offset))
