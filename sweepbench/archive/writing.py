"""Writes a sweep to one file."""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Table

from sweepbench.archive.layout import (
    FORMAT,
    HEADER_FILE,
    Header,
    archived_tables,
    file_of,
    snapshots_of,
)
from sweepbench.db import sweeps, tables
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError
from sweepbench.loading.stored_secrets import MOST_LISTED, SecretSearch, StoredSecret
from sweepbench.version import VERSION

_ROWS_AT_ONCE = 500
_OWN_TASKS = f"key IN (SELECT task_key FROM store.jobs WHERE {sweeps.OF_SWEEP})"
# The rows that sweeps share, and that this one needs.
_SHARED = {
    tables.snapshots: f"""hash IN (
        SELECT {snapshots_of("manifest")} FROM store.sweeps WHERE id = %(sweep_id)s
    )""",
    tables.tasks: _OWN_TASKS,
    tables.attachments: f"sha256 IN ({attachments.NAMED_BY_TASKS} AND {_OWN_TASKS})",
    tables.provenances: "true",
    tables.frozen_datasets: "name IN (SELECT dataset FROM store.cells WHERE sweep_id=%(sweep_id)s)",
}
# These are searched as records, so that a find is reported with its file or its field.
_INPUTS = (tables.snapshots, tables.tasks, tables.sweeps)


def write_archive(
    db: Database, sweep_id: int, path: Path, not_secret: Sequence[str] = ()
) -> Header:
    """An older file at the path is replaced only once the new one is whole."""
    sweep = sweeps.load(db, sweep_id)
    search = SecretSearch(sweep.spec, not_secret)
    # The inputs are searched again, since this machine may know other keys.
    study = StoredStudy(db, sweep)
    _refuse(sweep, search.in_inputs(study.resources, {d.name: d.tasks for d in study.datasets}))
    draft = path.with_name(f".{path.name}.partial")
    try:
        with db.transaction() as tx, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            # One snapshot for all tables, so that a sweep may be archived while it runs.
            tx.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            rows = {}
            for table, which in (_SHARED | archived_tables()).items():
                lines = _checked(_batches(tx, table, which, sweep_id), table, sweep, search)
                rows[table.name] = _write_table(archive, table, lines)
            header = Header(format=FORMAT, sweep=sweep.spec.name, written_by=VERSION, rows=rows)
            archive.writestr(HEADER_FILE, json.dumps(header.model_dump(), indent=2))
        draft.replace(path)
    except OSError as error:
        raise SweepbenchError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    return header


def _write_table(archive: ZipFile, table: Table, lines: Iterator[str]) -> int:
    count = 0
    with archive.open(file_of(table), "w", force_zip64=True) as file:
        for line in lines:
            file.write(line.encode() + b"\n")
            count += 1
    return count


def _batches(tx: Transaction, table: Table, which: str, sweep_id: int) -> Iterator[list[str]]:
    select = f"SELECT to_jsonb(t)::text FROM {table} t WHERE {which}"
    tx.run(f"DECLARE rows NO SCROLL CURSOR FOR {select}" % {"sweep_id": int(sweep_id)})
    count = 1 if table is tables.attachments else _ROWS_AT_ONCE
    while batch := tx.run(f"FETCH {count} FROM rows"):
        yield [line for (line,) in batch]
    tx.run("CLOSE rows")


def _checked(
    batches: Iterator[list[str]], table: Table, sweep: StoredSweep, search: SecretSearch
) -> Iterator[str]:
    """A tool may have read a key from a file, which no worker knew to redact."""
    is_searched = table not in _INPUTS and table is not tables.attachments
    for batch in batches:
        if is_searched and any(search.in_results("\n".join(batch), "")):
            for line in batch:
                job_id = json.loads(line).get("job_id")
                where = f"job {job_id}" if job_id else f"the table {table.name}"
                _refuse(sweep, search.in_results(line, where))
        yield from batch


def _refuse(sweep: StoredSweep, secrets: Iterable[StoredSecret]) -> None:
    listed = [
        f"\n  {found.where} holds {found.kind}. "
        + found.how_to_allow(f"add --not-secret {shlex.quote(found.address)}")
        for found in islice(secrets, MOST_LISTED)
    ]
    if listed:
        raise SweepbenchError(
            f"{sweep.spec.name} cannot be archived. Replace each secret, keep the new one in a "
            f"variable, and run the sweep again with --fresh.{''.join(listed)}"
        )
