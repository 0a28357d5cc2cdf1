"""The list of failed runs, and as many of their traces as fit, compressed for the page."""

import json
import re
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sweepbench.analysis.explaining.failures import Failure
from sweepbench.analysis.reporting.rates import length_of
from sweepbench.analysis.trace import Trace, read_traces
from sweepbench.db.connection import Database
from sweepbench.render.text import plain
from sweepbench.render.trace import describe
from sweepbench.spec.grid.cell import Cell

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
    runs = _taking_turns(failed)[:_MOST_LISTED]
    packer, packed, unpacked_bytes, traces = zlib.compressobj(), bytearray(), 0, 0

    def add(line: bytes) -> None:
        packed.extend(packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH))

    add(json.dumps([_row(run, cell_numbers[run.cell]) for run in runs]).encode())
    room = (room_bytes or 0) * 3 // 4 - _FRAMING_BYTES
    for batch in _batches(db, [run.job_id for run in runs] if room > 0 else []):
        before = traces
        for line in map(_line, batch):
            # The raw length is a safe bound: deflate adds at most a few bytes, which `room` spares.
            if len(line) <= min(room - len(packed), _MOST_UNPACKED_BYTES - unpacked_bytes):
                add(line)
                unpacked_bytes, traces = unpacked_bytes + len(line), traces + 1
        if traces == before:
            break
    return FailedRuns(len(runs), traces, b64encode(packed + packer.flush()).decode())


def _taking_turns(failed: list[Failure]) -> list[Failure]:
    """Any first part of this order is a fair sample.

    Each cell and reason takes its turn, and a task's first failure comes before its repeats.
    """
    seen, turns = Counter[object](), []
    for run in failed:
        group = run.cell, run.reason
        seen[group] += 1
        seen[group, run.fingerprint] += 1
        turns.append((seen[group, run.fingerprint], seen[group], run))
    return [run for *_, run in sorted(turns)]


def _row(run: Failure, cell_number: int) -> list[object]:
    whole = _RULE.sub(r"\1\1\1", run.detail)
    detail = whole[:_LONGEST_DETAIL] + ("…" if len(whole) > _LONGEST_DETAIL else "")
    groups = [f"class:{run.task.task_class}", *(f"tag:{tag}" for tag in run.task.tags)]
    groups += [f"cause:{subject.what}" for subject in run.subjects]
    groups += [f"length:{length}"] if (length := length_of(run.task)) else []
    texts = map(plain, (run.task.task_id, run.reason, detail))
    return [run.job_id, cell_number, *texts, list(map(plain, groups))]


def _batches(db: Database, job_ids: list[int]) -> Iterator[list[Trace]]:
    for start in range(0, len(job_ids), _BATCH):
        yield read_traces(db, job_ids[start : start + _BATCH])


def _line(trace: Trace) -> bytes:
    sections = [
        (section.title, [(plain(e.head), plain(e.body), e.tone) for e in section.entries])
        for section in describe(trace)
    ]
    return b"\n" + json.dumps((trace.job_id, sections), separators=(",", ":")).encode()
