"""Runs one query that cannot write, and streams its rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any, cast

import psycopg
from psycopg import pq, sql

from sweepbench.db.connection import Database
from sweepbench.db.reading.cells import CELL_COLUMNS
from sweepbench.errors import SweepbenchError, did_you_mean

_Connection = psycopg.Connection[tuple[Any, ...]]
# Every public view, with the order in which it is exported.
VIEWS = {
    "runs": "job_id",
    "model_calls": "job_id NULLS FIRST, received_at",
    "tool_calls": "job_id, call_number",
    "verdicts": "job_id, criterion",
    "all_verdicts": "job_id, criterion, judge",
    "labels": "job_id, criterion NULLS FIRST, blind, author",
    "replies": "job_id, reply_number",
    "scores": "job_id, name",
    "sweeps": "sweep",
    "pass_rates": CELL_COLUMNS,
    "pass_rates_by_task_class": f"{CELL_COLUMNS}, task_class",
    "pass_rates_by_task_type": f"{CELL_COLUMNS}, task_type",
    "pass_rates_by_tag": f"{CELL_COLUMNS}, tag",
    "pass_rates_by_criterion": f"{CELL_COLUMNS}, criterion",
    "pass_rates_by_trajectory_length": f"{CELL_COLUMNS}, length_group",
    "mean_scores": f"{CELL_COLUMNS}, name",
    "pass_k": f"{CELL_COLUMNS}, k",
    "failure_reasons": f"{CELL_COLUMNS}, reason",
    "tool_failures": f"{CELL_COLUMNS}, tool",
    "fault_effects": CELL_COLUMNS,
    "metrics_by_task_class": f"{CELL_COLUMNS}, task_class",
    "breaking_points": "dataset, model, agent, position, distractor_parts, axes",
    "standings": CELL_COLUMNS,
}


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def read_only(db: Database, query: str) -> Iterator[Result]:
    """The query goes to Postgres as written, with no placeholders. Errors become advice."""
    statement = _encoded(query)
    with db.engine.connect() as pooled:
        connection = cast(_Connection, pooled.connection.driver_connection)
        try:
            with connection.transaction(force_rollback=True), connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION READ ONLY")
                # In a large database, compiling a view's plan takes longer than running it.
                cursor.execute("SET LOCAL jit = off")
                columns = _columns(connection, statement)
                size = 100 if psycopg.capabilities.has_stream_chunked() else 1
                with closing(cast(Any, cursor.stream(statement, size=size))) as rows:
                    yield Result(columns, rows)
        except psycopg.Error as error:
            if connection.broken:
                pooled.invalidate()
            raise SweepbenchError(_explained(error, query)) from None


def view_rows(db: Database, view: str, sweep: str) -> AbstractContextManager[Result]:
    """One sweep's rows of one of `VIEWS`, in a fixed order."""
    name = sql.Literal(sweep).as_string()
    return read_only(db, f"SELECT * FROM public.{view} WHERE sweep = {name} ORDER BY {VIEWS[view]}")


def _encoded(query: str) -> bytes:
    if not query.strip():
        raise SweepbenchError('The query is empty. Try: sweepbench sql "SELECT * FROM pass_rates"')
    try:
        # libpq would end the query at a NUL, and run the part before it.
        if "\x00" not in query:
            return query.encode()
    except UnicodeError:
        pass
    raise SweepbenchError("The query is not UTF-8 text. Save it as UTF-8.")


def _columns(connection: _Connection, statement: bytes) -> list[str]:
    """Describes the query before it runs, since a stream with no rows names no columns."""
    _checked(connection.pgconn.prepare(b"", statement))
    described = _checked(connection.pgconn.describe_prepared(b""))
    if not described.nfields:
        raise SweepbenchError(
            "That statement returns no columns. `sweepbench sql` is read-only, "
            "and runs one query, such as a SELECT."
        )
    return [(described.fname(index) or b"").decode() for index in range(described.nfields)]


def _checked(result: pq.abc.PGresult) -> pq.abc.PGresult:
    if result.status == pq.ExecStatus.FATAL_ERROR:
        raise psycopg.errors.error_from_result(result)
    return result


def _explained(error: psycopg.Error, query: str) -> str:
    found = error.diag
    message = found.message_primary or str(error).strip()
    lines = [f"The query failed: {message}"]
    if found.statement_position:
        before = query[: int(found.statement_position) - 1].split("\n")
        line = query.split("\n")[len(before) - 1]
        lines += [f"  line {len(before)}, column {len(before[-1]) + 1}: {line.strip()}"]
    lines += filter(None, [found.message_detail, _advice(error, message) or found.message_hint])
    return "\n".join(lines)


def _advice(error: psycopg.Error, message: str) -> str | None:
    if isinstance(error, psycopg.errors.UndefinedTable) and message.startswith("relation"):
        name = message.partition('"')[2].rpartition('"')[0]
        return did_you_mean(name, VIEWS).strip() or f"The views are {', '.join(VIEWS)}."
    if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
        return "`sweepbench sql` only reads."
    if "multiple commands" in message:
        return "Give one statement at a time."
    if "round(double precision, integer)" in message:
        return "Cast first, as in round(pass_rate::numeric, 2)."
    return None
