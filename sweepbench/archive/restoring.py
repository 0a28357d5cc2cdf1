"""Reads an archive into a database. It is all data: nothing in it is run or trusted as SQL."""

import hashlib
import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast
from zipfile import BadZipFile, ZipFile

from sqlalchemy import Column, Table, Uuid
from sqlalchemy.exc import DataError, IntegrityError

from sweepbench.archive.layout import FORMAT, HEADER_FILE, Header, archived_tables, file_of
from sweepbench.db import parents, searches, sweeps, tables
from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments, snapshots, submission
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.errors import SweepbenchError
from sweepbench.search.driver import assign_searches
from sweepbench.search.registry import policy_of
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.record import restore
from sweepbench.spec.study import Parent
from sweepbench.spec.task import Task

log = logging.getLogger(__name__)

# Twice the largest reply, which is stored as hexadecimal, with room to spare.
_LONGEST_LINE_BYTES = 256 * 2**20
# What a broken zip file raises, and what rows of the wrong shape raise here and in Postgres.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError),
    *(KeyError, TypeError, ValueError, AttributeError),
    *(DataError, IntegrityError),
)
_PAUSE_REASON = "it was restored from an archive. Resuming runs the code that is stored in it."
_NO_LONGER_REUSES = (
    " It no longer reuses the replies of {}: to avoid paying for them, run its spec with --reuse."
)
_HOLD_JUDGES = """
    SELECT FROM store.roles r JOIN store.sweeps s ON s.id = r.sweep_id
    WHERE s.name = ANY (%(names)s) AND r.role = 'judge' FOR SHARE OF r
"""
TEMPORARY_IDS = (
    "Note: an archive's job ids hold only during this command. To open one of its runs, "
    "`sweepbench restore` it and name the restored sweep here."
)


def restore_archive(db: Database, path: Path, name: str | None = None) -> str:
    """Returns the restored sweep's name."""
    with db.transaction() as tx:
        return _restore(tx, path, name, to_keep=True)


@contextmanager
def with_archives(db: Database, names: Sequence[str]) -> Iterator[Database]:
    """Lets each name that is no stored sweep be an archive's path. Nothing is kept afterwards.

    In the database that this yields, such an archive is a sweep that is named by its path.
    """
    stored = set(sweeps.all_names(db))
    files = {name: Path(name) for name in names if name not in stored and _is_file(name)}
    if not files:
        yield db
        return
    with closing(db.one_connection()) as scratch, scratch.engine.connect() as connection:
        # Every later statement is in this transaction, so it sees the archive, nobody else does,
        # and closing the connection undoes it all.
        tx = Transaction(connection)
        tx.run("BEGIN")
        # A transaction that writes is no safe snapshot, so the adoption of a judge waits instead.
        tx.run(_HOLD_JUDGES, names=list(names))
        for name, path in files.items():
            _restore(tx, path, name, to_keep=False)
        yield cast(Database, tx)


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except (OSError, ValueError):
        return False


def _restore(tx: Transaction, path: Path, name: str | None, *, to_keep: bool) -> str:
    try:
        with ZipFile(path) as archive:
            header = _read_header(archive, path)
            name = name or header.sweep
            if name in sweeps.all_names(tx):
                raise SweepbenchError(
                    f"A sweep named {name!r} is stored already. Give this one another --name."
                )
            restorer = _Restorer(tx, archive, header)
            restorer.restore_as(name)
            if to_keep:
                restorer.freeze_datasets(name)
    except OSError as error:
        raise SweepbenchError(f"Cannot read {path}: {error.strerror}.") from None
    except _DAMAGE:
        raise SweepbenchError(
            f"{path} is damaged, or is no sweepbench archive. Make one with `sweepbench archive`."
        ) from None
    return name


def _read_header(archive: ZipFile, path: Path) -> Header:
    with archive.open(HEADER_FILE) as file:
        written = json.loads(file.read(2**20))
    if (found := written["format"]) > FORMAT:
        raise SweepbenchError(
            f"{path} has archive format {found}, but this sweepbench reads {FORMAT}. Upgrade it."
        )
    return Header.model_validate(written)


class _Restorer:
    """Every id gets a new value, so that a row can point only at rows from the same archive."""

    def __init__(self, tx: Transaction, archive: ZipFile, header: Header) -> None:
        self._tx, self._archive, self._header = tx, archive, header
        self._snapshot_hashes: set[str] = set()

    def restore_as(self, name: str) -> None:
        tx = self._tx
        tx.run("CREATE TEMPORARY TABLE incoming (row jsonb)")
        tx.run(
            "CREATE TEMPORARY TABLE ids (kind text, old int8, new int8, PRIMARY KEY (kind, old))"
        )
        self._restore_snapshots()
        self._restore_tasks()
        self._restore_provenances()
        for table in archived_tables():
            self._load(table)
            if table is tables.sweeps:
                self._rename(name)
            self._insert(table)
        self._bring_to_rest(name)
        tx.run("DROP TABLE incoming, ids")

    def freeze_datasets(self, sweep: str) -> None:
        """A name that is frozen here already keeps the content that it has."""
        used = self._tx.run(
            """
            SELECT DISTINCT c.dataset FROM store.cells c JOIN store.sweeps s ON s.id = c.sweep_id
            WHERE s.name = %(name)s
            """,
            name=sweep,
        )
        rows = map(json.loads, self._lines(tables.frozen_datasets))
        archived = {row["name"]: row["fingerprint"] for row in rows}
        for name in sorted(archived.keys() & {dataset for (dataset,) in used}):
            fingerprint, first_sweep = submission.freeze(self._tx, name, archived[name], sweep)
            if fingerprint != archived[name]:
                log.warning("%r has other tasks in %r than in %r.", name, sweep, first_sweep)

    def _lines(self, table: Table) -> Iterator[str]:
        """None for a table that came after the archive was written."""
        if (expected := self._header.rows.get(table.name)) is None:
            return
        count = 0
        with self._archive.open(file_of(table)) as file:
            while line := file.readline(_LONGEST_LINE_BYTES):
                count += 1
                yield line.decode()
        if count != expected:
            raise ValueError(f"{table.name} has lost rows")

    def _load(self, table: Table) -> None:
        self._tx.run("TRUNCATE incoming")
        self._tx.copy("COPY incoming FROM STDIN", ((line,) for line in self._lines(table)))

    def _restore_snapshots(self) -> None:
        # Other sweeps find code by its hash, so a hash from the file is never believed.
        for line in self._lines(tables.snapshots):
            content = json.loads(line)["content"]
            content_hash = hashlib.sha256(content.encode()).hexdigest()
            self._snapshot_hashes.add(content_hash)
            self._tx.run(
                "INSERT INTO store.snapshots VALUES (%(hash)s, %(content)s) ON CONFLICT DO NOTHING",
                hash=content_hash,
                content=content,
            )

    def _restore_tasks(self) -> None:
        rows = list(map(json.loads, self._lines(tables.tasks)))
        tasks = [restore(Task, row["content"]) for row in rows]
        keys = snapshots.store_tasks(self._tx, tasks)
        for line in self._lines(tables.attachments):
            content = json.loads(line)["content"].removeprefix("\\x")
            attachments.store(self._tx, bytes.fromhex(content))
        if attachments.missing(self._tx, (a.sha256 for task in tasks for a in task.attachments)):
            raise ValueError("an attachment is missing, or was altered")
        pairs = zip(rows, keys, strict=True)
        self._tx.copy("COPY ids FROM STDIN", (("tasks", row["key"], key) for row, key in pairs))

    def _restore_provenances(self) -> None:
        self._load(tables.provenances)
        self._tx.run(
            """
            INSERT INTO store.provenances (content) SELECT row -> 'content' FROM incoming
            ON CONFLICT DO NOTHING
            """
        )
        self._tx.run(
            """
            INSERT INTO ids SELECT 'provenances', (row ->> 'id')::bigint, p.id
            FROM incoming JOIN store.provenances p ON p.content = row -> 'content'
            """
        )

    def _rename(self, name: str) -> None:
        [(spec,)] = self._tx.run("SELECT row ->> 'spec' FROM incoming")
        self._tx.run(
            # A pool is of one fleet, and here its name may be another team's.
            "UPDATE incoming SET row = row - 'pool' || %(renamed)s::jsonb",
            renamed=json.dumps(
                {"name": name, "spec": json.dumps(json.loads(spec) | {"name": name})}
            ),
        )

    def _insert(self, table: Table) -> None:
        if "id" in table.c and table.c.id.identity is not None:
            # In their old order, since jobs are run and shown in the order of their ids.
            self._tx.run(
                f"""
                INSERT INTO ids
                SELECT '{table.name}', old, nextval(pg_get_serial_sequence('{table}', 'id'))
                FROM (SELECT (row ->> 'id')::bigint AS old FROM incoming ORDER BY 1) AS old_ids
                """
            )
            self._tx.run("ANALYZE ids")
        first = self._tx.run("SELECT jsonb_object_keys(row) FROM (TABLE incoming LIMIT 1) AS one")
        # A column that came after the archive was written gets its default.
        if columns := [column for column in table.c if (column.name,) in first]:
            self._tx.run(
                f"""
                INSERT INTO {table} ({", ".join(column.name for column in columns)})
                SELECT {", ".join(map(_new_value, columns))}
                FROM incoming, jsonb_populate_record(NULL::{table}, row) AS old_row
                """
            )

    def _bring_to_rest(self, name: str) -> None:
        [(sweep_id, source)] = self._tx.run(
            "SELECT id, reuses FROM store.sweeps WHERE name = %(name)s", name=name
        )
        self._tx.run(
            f"""
            UPDATE store.jobs SET state = 'pending', lease_expires_at = NULL
            WHERE {sweeps.OF_SWEEP} AND state IN ('queued', 'running')
            """,
            sweep_id=sweep_id,
        )
        self._tx.run(
            """
            UPDATE store.sweeps SET state = 'paused', pause_reason = %(reason)s
            WHERE id = %(sweep_id)s AND state IN ('active', 'paused')
            """,
            sweep_id=sweep_id,
            reason=_PAUSE_REASON + (_NO_LONGER_REUSES.format(source) if source else ""),
        )
        # A spec that cannot be read would break every later command that looks at this sweep.
        manifest = sweeps.load(self._tx, sweep_id).manifest
        needed = {*manifest["domains"].values(), *manifest["code"].values()}
        if not needed <= self._snapshot_hashes:
            raise ValueError("a domain or a file of code is missing, or was altered")
        _upgrade_searches(self._tx, sweep_id, self._header.sweep)


def _new_value(column: Column[object]) -> str:
    if isinstance(column.type, Uuid):
        return "gen_random_uuid()"
    if column.identity is not None:
        kind = column.table.name
    elif column.foreign_keys:
        [key] = column.foreign_keys
        kind = key.column.table.name
    elif column.name == "job_id":
        kind = tables.jobs.name
    else:
        return f"old_row.{column.name}"
    return f"(SELECT new FROM ids WHERE kind = '{kind}' AND old = old_row.{column.name})"


def _upgrade_searches(tx: Transaction, sweep_id: int, archived_name: str) -> None:
    """Gives a sweep what its archive has no columns for, as a migration does a database."""
    study = StoredStudy.load(tx, sweep_id)
    if policy_of(study) and not searches.has_any(tx, sweep_id):
        assign_searches(tx, study)
        if ARM in study.spec.axes:
            # Its search stays open, since it may have been left between two stages.
            parents.link(tx, sweep_id, Parent(archived_name.rpartition("-ablation-")[0]))
        else:
            searches.end_if_finished(tx, sweep_id)
    # A link without a cell is completed from the ablation's name, once its parent is stored too.
    for child_id, name, parent_id, parent in parents.links_without_a_cell(tx):
        for stored in searches.cells_of(tx, parent_id):
            if parents.name_for(tx, parent, "ablation", stored.cell) == name:
                parents.link(tx, child_id, Parent(parent, stored.cell))
