"""Writes a sweep to one file."""

import json
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Table

from sweepbench import keys
from sweepbench.archive.layout import FORMAT, HEADER_FILE, Header, archived_tables, file_of
from sweepbench.archive.ownership import snapshots_of
from sweepbench.db import sweeps, tables
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import snapshots
from sweepbench.db.sweeps import StoredSweep
from sweepbench.errors import SweepbenchError
from sweepbench.version import VERSION

_ROWS_AT_ONCE = 500
# The rows that sweeps share, and that this one needs.
_SHARED = {
    tables.snapshots: f"""hash IN (
        SELECT {snapshots_of("manifest")} FROM store.sweeps WHERE id = %(sweep_id)s
    )""",
    tables.tasks: f"key IN (SELECT task_key FROM store.jobs WHERE {sweeps.OF_SWEEP})",
    tables.provenances: "true",
    tables.frozen_datasets: "name IN (SELECT dataset FROM store.cells WHERE sweep_id=%(sweep_id)s)",
}


def write_archive(db: Database, sweep_id: int, path: Path) -> Header:
    """An older file at the path is replaced only once the new one is whole."""
    sweep = sweeps.load(db, sweep_id)
    _refuse_secrets(db, sweep)
    draft = path.with_name(f".{path.name}.partial")
    try:
        with db.transaction() as tx, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            # One snapshot for all tables, so that a sweep may be archived while it runs.
            tx.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            rows = {
                table.name: _write_table(archive, table, _lines(tx, table, which, sweep_id))
                for table, which in (_SHARED | archived_tables()).items()
            }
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


def _lines(tx: Transaction, table: Table, which: str, sweep_id: int) -> Iterator[str]:
    select = f"SELECT to_jsonb(t)::text FROM {table} t WHERE {which}"
    tx.run(f"DECLARE rows NO SCROLL CURSOR FOR {select}" % {"sweep_id": int(sweep_id)})
    while batch := tx.run(f"FETCH {_ROWS_AT_ONCE} FROM rows"):
        yield from (line for (line,) in batch)
    tx.run("CLOSE rows")


def _refuse_secrets(db: Database, sweep: StoredSweep) -> None:
    """We never store a key, but a user's code, tasks or instructions may have one written in."""
    for model in sweep.models.values():
        if model.api_key_env:
            keys.read_key(model.api_key_env)
    resources = snapshots.load_resources(db, sweep.manifest)
    codes = [*resources.code.values(), *(d.code for d in resources.domains.values() if d.code)]
    texts = {f"the domain {name}": d.stored().encode() for name, d in resources.domains.items()}
    texts |= {"the spec": sweep.spec.stored().encode()}
    tasks = f"SELECT task_id, content FROM store.tasks WHERE {_SHARED[tables.tasks]}"
    in_tasks = [(f"the task {i}", text.encode()) for i, text in db.run(tasks, sweep_id=sweep.id)]
    in_code = [file for code in codes for file in code.files.items()]
    for where, content in (*texts.items(), *in_tasks, *in_code):
        if keys.redact_bytes(content) != content:
            raise SweepbenchError(
                f"{sweep.spec.name} cannot be archived: an API key is written in {where}. "
                "Read it from a variable there, replace the key, and run the sweep again."
            )
