"""The images and PDFs of tasks, each stored once under the hash of its content."""

import hashlib
from collections.abc import Iterable
from functools import partial

from sweepbench.db.connection import Database, Transaction
from sweepbench.errors import SweepbenchError
from sweepbench.spec.record import restore
from sweepbench.spec.task import Task

# The hashes that stored tasks name. A further condition on `store.tasks` may follow.
NAMED_BY_TASKS = """
    SELECT jsonb_path_query(store.read_task(content), '$.attachments[*].sha256') #>> '{}'
    FROM store.tasks WHERE strpos(content, '"attachments"') > 0
"""


def store_missing(tx: Transaction, tasks: Iterable[Task]) -> None:
    by_hash = {each.sha256: each for task in tasks for each in task.attachments}
    for sha256 in missing(tx, by_hash):
        store(tx, by_hash[sha256].read())


def missing(tx: Transaction, hashes: Iterable[str]) -> list[str]:
    """In one order for everyone, so that two submits cannot deadlock."""
    rows = tx.run(
        "SELECT unnest(%(hashes)b::text[]) EXCEPT SELECT sha256 FROM store.attachments ORDER BY 1",
        hashes=list(hashes),
    )
    return [sha256 for (sha256,) in rows]


def store(tx: Transaction, content: bytes) -> None:
    tx.run(
        "INSERT INTO store.attachments VALUES (%(sha256)s, %(content)b) ON CONFLICT DO NOTHING",
        sha256=hashlib.sha256(content).hexdigest(),
        content=content,
    )


def load(db: Database | Transaction, sha256: str) -> bytes:
    rows = db.run_with_retry(
        "SELECT content FROM store.attachments WHERE sha256 = %(sha256)s", sha256=sha256
    )
    if not rows:
        raise SweepbenchError("No such attachment is stored. Its sweep may have been deleted.")
    return bytes(rows[0].content)


def restore_task(db: Database | Transaction, stored: str) -> Task:
    """The task, whose attachments are read from the database when they are needed."""
    task = restore(Task, stored)
    readable = tuple(
        each.model_copy(update={"source": partial(load, db, each.sha256)})
        for each in task.attachments
    )
    return task.model_copy(update={"attachments": readable}) if readable else task
