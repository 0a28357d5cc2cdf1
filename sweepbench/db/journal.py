"""Every reply received. A row is written before its reply is acted on, whoever holds the job."""

from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Literal
from uuid import UUID

from sweepbench.db import tool_journal
from sweepbench.db.connection import Database
from sweepbench.db.storable import storable

# The end of every `request_hash`. Raise it with any change to how requests are hashed.
KEY_VERSION = "-2"
# Whether the job `j` has replies that no request can find, and so would pay for them again.
HAS_OUTDATED_KEYS = f"""
    EXISTS (SELECT FROM store.calls WHERE job_id = j.id AND request_hash !~ '{KEY_VERSION}$')
"""


@dataclass(frozen=True, kw_only=True)
class Account:
    """The sweep, model, role and job that calls are recorded and charged under."""

    sweep_id: int
    model_id: int
    role: Literal["agent", "judge", "user", "proposer", "probe"]
    job_id: int | None = None
    # 0 for a call that no attempt at that job made: a probe's, or a rescoring's.
    attempt: int = 0
    # The sweep whose replies may be borrowed.
    reuses: str | None = None
    # The job's tool results. Those that are not yet stored are written along with each reply.
    tool_results: tool_journal.ToolJournalStore | None = None


@dataclass(frozen=True, kw_only=True)
class JournalEntry:
    """One reply, with its counts and cost. Its request is known only by a hash."""

    id: UUID
    request_hash: str
    # How many identical requests the job made before this one.
    occurrence: int
    # A rejected reply was paid for but could not be used, and is never replayed.
    rejected: bool
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: Decimal | None
    latency_ms: float
    wait_ms: float
    tries: int
    served_model: str | None
    response: bytes
    cache_write_tokens: int | None = None
    # Only for a streamed reply.
    first_token_ms: float | None = None
    # The sweep that paid for the reply, if it was not this one.
    reused_from: str | None = None


_ENTRY = [field.name for field in fields(JournalEntry)]
_COLUMNS = ", ".join(["model_id", "job_id", "attempt", "role", *_ENTRY])
_INSERT = f"""
    INSERT INTO store.calls ({_COLUMNS})
    SELECT {_COLUMNS} FROM json_populate_recordset(NULL::store.calls, %(rows)s::json)
    ON CONFLICT (id) DO NOTHING
"""
_WRITE = f"WITH tool_results AS ({tool_journal.INSERT}) {_INSERT}"
# The real costs take the place of the calls' reservations, in the same commit.
_WRITE_AND_SETTLE = f"""
    WITH tool_results AS ({tool_journal.INSERT}), written AS ({_INSERT} RETURNING id, cost_usd),
    settled AS (
        DELETE FROM store.reservations WHERE call_id = ANY (ARRAY (SELECT id FROM written))
        RETURNING amount_usd
    )
    UPDATE store.budgets
    SET charged_usd = charged_usd + (SELECT sum(cost_usd) FROM written)
                                  - (SELECT coalesce(sum(amount_usd), 0) FROM settled)
    WHERE sweep_id = %(sweep_id)s AND EXISTS (SELECT FROM written)
"""


def write(db: Database, account: Account, entry: JournalEntry, *, settle: bool) -> None:
    row = vars(entry) | {
        "model_id": account.model_id,
        "job_id": account.job_id,
        "attempt": account.attempt,
        "role": account.role,
        "served_model": storable(entry.served_model),
    }
    if account.tool_results:
        row |= account.tool_results.take_unwritten()
    db.store_paid_work(_WRITE_AND_SETTLE if settle else _WRITE, row, sweep_id=account.sweep_id)


def read(db: Database, account: Account) -> list[JournalEntry]:
    """Oldest attempt first, so that where two attempts made one call, the later one prevails."""
    rows = db.run_with_retry(
        f"""
        SELECT {", ".join(_ENTRY)} FROM store.calls
        WHERE job_id = %(job_id)s AND model_id = %(model_id)s AND role = %(role)s
        ORDER BY attempt, received_at
        """,
        **vars(account),
    )
    return [JournalEntry(**row._asdict()) for row in rows]


def count_unreplayable_jobs(db: Database, sweep_id: int) -> int:
    """The jobs that stopped halfway, with outdated keys."""
    rows = db.run(
        f"""
        SELECT count(*) FROM store.cells c JOIN store.jobs j ON j.cell_id = c.id
        WHERE c.sweep_id = %(sweep_id)s AND j.attempt > 0
          AND j.state IN ('pending', 'queued', 'running', 'cancelled') AND {HAS_OUTDATED_KEYS}
          AND NOT EXISTS (SELECT FROM store.results WHERE job_id = j.id AND checked)
        """,
        sweep_id=sweep_id,
    )
    return int(rows[0][0])


def reject(db: Database, call_id: UUID) -> None:
    db.run_with_retry("UPDATE store.calls SET rejected = true WHERE id = %(id)s", id=call_id)
