"""Keeps values on disk until they are needed again, so that memory holds only their places."""

import pickle
from typing import IO, Any


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        """The file is a temporary one without a name, which no other program can write to."""
        self._file = file
        self._size = 0

    def put(self, value: Any) -> int:
        place = self._file.seek(self._size)
        self._size += self._file.write(pickle.dumps(value))
        return place

    def get(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)
