"""Domains, code and tasks, stored by content so that a worker needs no shared disk."""

import copy
import hashlib
from collections.abc import Iterable
from functools import lru_cache
from typing import TypedDict

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.inputs import attachments
from sweepbench.db.storable import storable
from sweepbench.spec.domain import Code, Domain
from sweepbench.spec.record import Record, restore
from sweepbench.spec.study import Resources
from sweepbench.spec.task import Task


class Manifest(TypedDict):
    """A sweep's resources, each by the hash of its snapshot."""

    domains: dict[str, str]
    code: dict[str, str]
    distractors: list[str]


@lru_cache(maxsize=4)
def hashes_of(resources: Resources) -> Manifest:
    """Treat the result as read-only."""
    return Manifest(
        domains={name: _hash(domain) for name, domain in resources.domains.items()},
        code={reference: _hash(code) for reference, code in resources.code.items()},
        distractors=list(resources.distractors),
    )


def _hash(record: Record) -> str:
    # Not the fingerprint, which ignores key order: order reaches the prompt.
    return hashlib.sha256(record.stored().encode()).hexdigest()


def store_resources(tx: Transaction, resources: Resources) -> Manifest:
    records = (*resources.domains.values(), *resources.code.values())
    contents = {_hash(record): record.stored() for record in records}
    tx.run(
        """
        INSERT INTO store.snapshots (hash, content)
        SELECT * FROM unnest(%(hashes)b::text[], %(contents)b::text[]) ORDER BY 1
        ON CONFLICT DO NOTHING
        """,
        hashes=list(contents),
        contents=list(contents.values()),
    )
    return copy.deepcopy(hashes_of(resources))


def load_resources(db: Database | Transaction, manifest: Manifest) -> Resources:
    rows = db.run_with_retry(
        "SELECT hash, content FROM store.snapshots WHERE hash = ANY(%(hashes)s)",
        hashes=[*manifest["domains"].values(), *manifest["code"].values()],
    )
    contents = {row.hash: row.content for row in rows}
    return Resources(
        domains={name: restore(Domain, contents[h]) for name, h in manifest["domains"].items()},
        distractors=tuple(manifest["distractors"]),
        code={reference: restore(Code, contents[h]) for reference, h in manifest["code"].items()},
    )


def load_domain(tx: Transaction, content_hash: str) -> Domain:
    rows = tx.run("SELECT content FROM store.snapshots WHERE hash = %(hash)s", hash=content_hash)
    return restore(Domain, rows[0].content)


def load_code(tx: Database | Transaction, content_hash: str) -> Code:
    rows = tx.run("SELECT content FROM store.snapshots WHERE hash = %(hash)s", hash=content_hash)
    return restore(Code, rows[0].content)


def store_tasks(tx: Transaction, tasks: Iterable[Task]) -> list[int]:
    """The key of each task, in order."""
    tx.run(
        """
        CREATE TEMPORARY TABLE incoming_tasks (
            place int, fingerprint text, task_id text, task_class text, task_type text,
            tags text[], expected_length int, should_refuse boolean, doing_nothing_passes boolean,
            content text
        )
        """
    )
    tx.copy(
        "COPY incoming_tasks FROM STDIN",
        (
            (
                place,
                task.fingerprint(),
                *storable((task.task_id, task.task_class, task.task_type, task.tags)),
                task.expected_length,
                task.should_refuse,
                task.doing_nothing_passes,
                task.stored(),
            )
            for place, task in enumerate(tasks)
        ),
    )
    columns = """fingerprint, task_id, task_class, task_type, tags, expected_length, should_refuse,
                 doing_nothing_passes"""
    tx.run(
        f"""
        INSERT INTO store.tasks ({columns}, content)
        SELECT {columns}, content FROM incoming_tasks
        -- In one order for everyone, so that two submits cannot deadlock.
        ORDER BY fingerprint
        ON CONFLICT DO NOTHING
        """
    )
    rows = tx.run(
        "SELECT key FROM incoming_tasks JOIN store.tasks USING (fingerprint) ORDER BY place"
    )
    tx.run("DROP TABLE incoming_tasks")
    return [row.key for row in rows]


def load_task(db: Database | Transaction, key: int) -> Task:
    rows = db.run_with_retry("SELECT content FROM store.tasks WHERE key = %(key)s", key=key)
    return attachments.restore_task(db, rows[0].content)


def tasks_with_check_command(db: Database, sweep_id: int, *, most: int) -> list[Task]:
    rows = db.run_with_retry(
        """
        SELECT t.content FROM store.tasks t
        WHERE strpos(t.content, '"check_command"') > 0
          AND store.read_task(t.content) ? 'check_command' AND EXISTS (
              SELECT FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
              WHERE c.sweep_id = %(sweep_id)s AND j.task_key = t.key
          )
        LIMIT %(most)s
        """,
        sweep_id=sweep_id,
        most=most,
    )
    return [restore(Task, row.content) for row in rows]
