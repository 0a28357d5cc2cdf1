"""The list of failed runs, and as many of their traces as fit, compressed for the page."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sweepbench.analysis.cells import CELL_COLUMNS, Cell, split_cell
from sweepbench.analysis.trace import Trace, read_traces
from sweepbench.db.connection import Database
from sweepbench.render.text import plain
from sweepbench.render.trace import describe

_MOST_LISTED = 50_000
_BATCH = 200
# What a browser has to hold once it has unpacked the traces.
_MOST_UNPACKED_BYTES = 50_000_000
_FRAMING_BYTES = 1_000


@dataclass(frozen=True)
class FailedRuns:
    listed: int
    traces: int
    # Base64 of deflated JSON lines: the list, then a trace a line.
    packed: str


def pack_failed_runs(
    db: Database, sweep: str, cell_numbers: Mapping[Cell, int], room_bytes: int
) -> FailedRuns:
    rows = map(split_cell, db.run(_FAILED, sweep=sweep, most=_MOST_LISTED))
    runs = [
        (job_id, cell_numbers[cell], plain(task_id), reason)
        for cell, (job_id, task_id, reason) in rows
        if cell in cell_numbers
    ]
    packer, packed, unpacked_bytes, traces = zlib.compressobj(), bytearray(), 0, 0

    def add(line: bytes) -> None:
        packed.extend(packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH))

    add(json.dumps(runs).encode())
    room = room_bytes * 3 // 4 - _FRAMING_BYTES
    for batch in _batches(db, [run[0] for run in runs]):
        before = traces
        for line in map(_line, batch):
            # Packing never makes a line longer by more than its framing.
            if len(line) <= min(room - len(packed), _MOST_UNPACKED_BYTES - unpacked_bytes):
                add(line)
                unpacked_bytes, traces = unpacked_bytes + len(line), traces + 1
        if traces == before:
            break
    return FailedRuns(len(runs), traces, b64encode(packed + packer.flush()).decode())


def _batches(db: Database, job_ids: list[int]) -> Iterator[list[Trace]]:
    for start in range(0, len(job_ids), _BATCH):
        yield read_traces(db, job_ids[start : start + _BATCH])


def _line(trace: Trace) -> bytes:
    sections = [
        (section.title, [(plain(e.head), plain(e.body), e.tone) for e in section.entries])
        for section in describe(trace)
    ]
    return b"\n" + json.dumps((trace.job_id, sections), separators=(",", ":")).encode()


# If not all fit, every cell and reason gets its turn, and a task's first failure precedes repeats.
_FAILED = f"""
    SELECT {CELL_COLUMNS}, job_id, task_id, reason
    FROM public.runs
    WHERE sweep = %(sweep)s AND outcome = 'failed'
    ORDER BY
        row_number() OVER (PARTITION BY {CELL_COLUMNS}, task_id, reason ORDER BY job_id),
        row_number() OVER (PARTITION BY {CELL_COLUMNS}, reason ORDER BY repeat, job_id),
        job_id
    LIMIT %(most)s
"""
