"""Logging for the services: each line says which sweep, job and attempt it is about."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sweepbench.keys import redact

_subject: ContextVar[str] = ContextVar("subject", default="")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@contextmanager
def about(**subject: object) -> Iterator[None]:
    token = _subject.set("".join(f"{name}={value} " for name, value in subject.items()))
    try:
        yield
    finally:
        _subject.reset(token)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.subject = _subject.get()
        # Providers' and tools' words reach the log, and must not drive the terminal that shows it.
        return _CONTROL_CHARACTER.sub("\ufffd", redact(super().format(record)))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(subject)s%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    level = os.environ.get("SWEEPBENCH_LOG_LEVEL", "").upper()
    logging.getLogger("sweepbench").setLevel(logging.getLevelNamesMapping().get(level, "INFO"))
