"""Which pool of workers runs a sweep, and on the local stack, whose project that pool serves."""

import shlex
from pathlib import Path

from sweepbench.db import parents
from sweepbench.db.connection import Database, Transaction
from sweepbench.errors import SweepbenchError
from sweepbench.settings import ENV_FILE, Project


def pool_of(db: Database | Transaction, sweep_id: int) -> str:
    return str(db.run("SELECT pool FROM store.sweeps WHERE id = %(id)s", id=sweep_id)[0].pool)


def move(tx: Transaction, sweep_id: int, pool: str) -> None:
    """Jobs that are running finish where they are. Messages in the old queue are ignored."""
    tx.run(
        """
        WITH moved AS (
            UPDATE store.sweeps SET pool = %(pool)s
            WHERE id = %(sweep_id)s AND pool <> %(pool)s RETURNING id
        ), unqueued AS (
            UPDATE store.jobs SET state = 'pending'
            WHERE state = 'queued'
              AND cell_id IN (SELECT c.id FROM store.cells c JOIN moved ON moved.id = c.sweep_id)
        )
        UPDATE store.models SET state = 'unprobed'
        WHERE sweep_id IN (TABLE moved) AND state IN ('queued', 'probing')
        """,
        sweep_id=sweep_id,
        pool=pool,
    )


def move_to_project(tx: Transaction, sweep_id: int, project: Project) -> None:
    require_same_project(tx, sweep_id, project)
    tx.run(
        """
        INSERT INTO store.projects VALUES (%(pool)s, %(folder)s, %(python)s)
        ON CONFLICT DO NOTHING
        """,
        pool=project.pool,
        folder=project.folder,
        python=project.python,
    )
    move(tx, sweep_id, project.pool)


def project_of(db: Database | Transaction, sweep_id: int) -> Project | None:
    """None unless the sweep has run on the local stack, from a folder that is still there."""
    rows = db.run(
        """
        SELECT pool, folder, python FROM store.projects JOIN store.sweeps s USING (pool)
        WHERE s.id = %(sweep_id)s
        """,
        sweep_id=sweep_id,
    )
    return Project(*rows[0]) if rows and Path(rows[0].folder).is_dir() else None


def require_same_project(db: Database | Transaction, sweep_id: int, project: Project) -> None:
    """Another folder may go on only with a simulated sweep, with the same Python and no `.env`.

    Keys may have come from the shell, so nothing shows that another folder has the same ones.
    A derived sweep belongs to its parent's project.
    """
    parent_id = parents.parent_id(db, sweep_id)
    owner = (parent_id and project_of(db, parent_id)) or project_of(db, sweep_id)
    if not owner or owner.folder == project.folder:
        return
    has_env_file = any(Path(each.folder, ENV_FILE).is_file() for each in (owner, project))
    real = "SELECT FROM store.models WHERE sweep_id = %(sweep_id)s AND NOT simulated"
    if db.run(real, sweep_id=sweep_id) or has_env_file or owner.python != project.python:
        raise SweepbenchError(
            f"That sweep runs with the keys, variables and Python of the project in {owner.folder}"
            f", and this command would give it those of {project.folder}. To go on with it, first "
            f"`cd {shlex.quote(owner.folder)}`. To start a sweep of this project's own, give it "
            "another --name."
        )
