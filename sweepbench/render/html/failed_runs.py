"""The list of failed runs, and as many of their traces as fit, compressed for the page."""

import json
import re
import zlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass

from sweepbench.analysis.explaining.failures import Failure
from sweepbench.analysis.explaining.subjects import Subject
from sweepbench.analysis.reporting.rates import length_of
from sweepbench.analysis.trace import Trace, read_traces
from sweepbench.db.connection import Database
from sweepbench.render.text import plain
from sweepbench.render.trace import describe
from sweepbench.spec.grid.cell import Cell
from sweepbench.spec.task import Task

_MOST_LISTED = 50_000
_LONGEST_DETAIL = 110
# A test runner's output starts with long lines of these.
_RULE = re.compile(r"([=_-])\1{3,}")
_BATCH = 200
# What a browser has to hold once it has unpacked the traces.
_MOST_UNPACKED_BYTES = 50_000_000
_FRAMING_BYTES = 1_000


@dataclass(frozen=True)
class FailedRuns:
    listed: int
    traces: int
    # Base64 of deflated JSON lines: first the list, then one trace on each line.
    packed: str


def pack_failed_runs(
    db: Database, failed: list[Failure], cell_numbers: Mapping[Cell, int], room_bytes: int | None
) -> FailedRuns:
    """Without `room_bytes`, only the list is packed."""
    runs = failed[:_MOST_LISTED]
    packer, packed, unpacked_bytes, traces = zlib.compressobj(), bytearray(), 0, 0

    def add(line: bytes) -> None:
        packed.extend(packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH))

    add(json.dumps(_listing(runs, cell_numbers)).encode())
    room = (room_bytes or 0) * 3 // 4 - _FRAMING_BYTES
    for start in range(0, len(runs) if room > 0 else 0, _BATCH):
        batch = read_traces(db, [run.job_id for run in runs[start : start + _BATCH]])
        before = traces
        for line in map(_line, batch):
            # The raw length is a safe bound: deflate adds at most a few bytes, which `room` spares.
            if len(line) <= min(room - len(packed), _MOST_UNPACKED_BYTES - unpacked_bytes):
                add(line)
                unpacked_bytes, traces = unpacked_bytes + len(line), traces + 1
        if traces == before:
            break
    return FailedRuns(len(runs), traces, b64encode(packed + packer.flush()).decode())


def _listing(runs: list[Failure], cell_numbers: Mapping[Cell, int]) -> object:
    """Many runs share a task, or fail in the same words. Each is given once, and runs name it."""
    tasks = {run.fingerprint: run.task for run in runs}
    faults: dict[tuple[str, str, tuple[Subject, ...]], int] = {}
    places = {fingerprint: place for place, fingerprint in enumerate(tasks)}
    rows = [
        (
            *(run.job_id, cell_numbers[run.cell], places[run.fingerprint]),
            faults.setdefault((run.reason, run.detail, run.subjects), len(faults)),
        )
        for run in runs
    ]
    return rows, list(map(_task, tasks.values())), [_fault(*fault) for fault in faults]


def _task(task: Task) -> list[str]:
    groups = [f"class:{task.task_class}", *(f"tag:{tag}" for tag in task.tags)]
    groups += [f"length:{length}"] if (length := length_of(task)) else []
    return list(map(plain, (task.task_id, *groups)))


def _fault(reason: str, detail: str, subjects: tuple[Subject, ...]) -> list[str]:
    whole = _RULE.sub(r"\1\1\1", detail)
    start = whole[:_LONGEST_DETAIL] + ("…" if len(whole) > _LONGEST_DETAIL else "")
    return list(map(plain, (reason, start, *(f"cause:{one.what}" for one in subjects))))


def _line(trace: Trace) -> bytes:
    sections = [
        (section.title, [(plain(e.head), plain(e.body), e.tone) for e in section.entries])
        for section in describe(trace)
    ]
    return b"\n" + json.dumps((trace.job_id, sections), separators=(",", ":")).encode()
