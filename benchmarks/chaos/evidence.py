"""Keeps what is needed to explain a failed check, since the servers go when the run ends."""

import csv
import shutil
from contextlib import suppress

import psycopg

from benchmarks.chaos.books import time_of_day
from benchmarks.chaos.keys import key_of

_TABLES = {
    "runs": """
        SELECT sweep, task_id, model, domain_count, j.*
        FROM runs r JOIN store.jobs j ON j.id = r.job_id
    """,
    "journal": """
        SELECT job_id, attempt, role, received_at,
               substring(encode(substring(response FOR 2000), 'escape') FROM 'reply-(\\d+)') reply
        FROM store.calls
    """,
    "models": "SELECT * FROM store.models",
}


def keep_evidence(cluster):
    logs, spoiled = cluster.fleet.logs, set(cluster.provider.script.spoiled)
    for log in cluster.private.folder.glob("*.log"):
        shutil.copy(log, logs)
    _write(
        logs / "faults.csv",
        ("time", "fault", "worker"),
        [(time_of_day(at), fault, key) for fault, at, key in cluster.mishaps.dealt],
    )
    _write(
        logs / "requests.csv",
        ("reply", "time", "worker", "model", "item", "role", "turn", "answered", "spoiled"),
        [(*_described(r), r.answered, r in spoiled) for r in list(cluster.provider.requests)],
    )
    # A run that fails may leave Postgres down.
    with (
        suppress(psycopg.OperationalError),
        psycopg.connect(cluster.fleet.servers.database_url) as connection,
    ):
        for name, query in _TABLES.items():
            with connection.cursor().copy(f"COPY ({query}) TO STDOUT CSV HEADER") as rows:
                (logs / f"{name}.csv").write_bytes(b"".join(rows))


def _described(r):
    return r.number, time_of_day(r.at), key_of(r), r.model, r.item, r.role, r.turn


def _write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
