"""The budget: each call's upper bound is charged before the call, and corrected after it."""

from decimal import Decimal
from typing import Literal
from uuid import UUID

from sweepbench.db.connection import Database, Transaction
from sweepbench.db.journal import Account

# How many runs may be under way for the budget `b` to finish them all: a run that a pause cuts off
# pays again if it does not repeat itself. Twice the costliest run is kept for each, and room for
# one reservation. Until a run has ended, each may make 20 calls. Before any paid call the sum is
# NULL, which `least` ignores.
RUNS_THAT_FIT = """
    greatest(1, least(1e6, floor(
        (b.limit_usd - b.charged_usd - b.largest_reservation_usd)
        / coalesce(2 * b.costliest_run_usd, 20 * b.largest_reservation_usd)
    )))::int
"""


def set_limit(tx: Transaction, sweep_id: int, limit_usd: float | None) -> None:
    if limit_usd is None:
        tx.run("DELETE FROM store.budgets WHERE sweep_id = %(sweep_id)s", sweep_id=sweep_id)
        return
    # Until this commits no call may be charged, or the sum below would miss it.
    tx.run("LOCK store.reservations IN EXCLUSIVE MODE")
    tx.run(
        """
        INSERT INTO store.budgets (sweep_id, limit_usd, charged_usd)
        SELECT %(sweep_id)s, %(limit_usd)s, coalesce(sum(usd), 0) FROM (
            SELECT cost_usd FROM store.calls c JOIN store.models m ON m.id = c.model_id
            WHERE m.sweep_id = %(sweep_id)s AND c.reused_from IS NULL
            UNION ALL
            SELECT amount_usd FROM store.reservations WHERE sweep_id = %(sweep_id)s
        ) AS charges (usd)
        ON CONFLICT (sweep_id) DO UPDATE
        SET limit_usd = excluded.limit_usd, charged_usd = excluded.charged_usd, spent_reason = NULL
        """,
        sweep_id=sweep_id,
        limit_usd=Decimal(repr(limit_usd)),
    )


def reserve_if_it_fits(
    db: Database, account: Account, call_id: UUID, amount: Decimal, seconds: float
) -> bool:
    """A sweep with no budget reserves too, so that a lost call shows and a budget can be added."""
    rows = db.run_with_retry(
        """
        WITH already AS (SELECT FROM store.reservations WHERE call_id = %(call_id)s),
        charged AS (
            UPDATE store.budgets
            SET charged_usd = charged_usd + %(amount)s, largest_reservation_usd = greatest(
                largest_reservation_usd, CASE WHEN %(attempt)s > 0 THEN %(amount)s END
            )
            WHERE sweep_id = %(sweep_id)s AND charged_usd + %(amount)s <= limit_usd
              AND NOT EXISTS (SELECT FROM already)
            RETURNING 1
        ),
        reserved AS (
            INSERT INTO store.reservations
                (call_id, sweep_id, job_id, attempt, amount_usd, expires_at)
            SELECT %(call_id)s, %(sweep_id)s, %(job_id)s, %(attempt)s, %(amount)s,
                   now() + make_interval(secs => %(seconds)s)
            WHERE EXISTS (SELECT FROM charged)
               OR NOT EXISTS (SELECT FROM store.budgets WHERE sweep_id = %(sweep_id)s)
            ON CONFLICT (call_id) DO NOTHING
            RETURNING 1
        )
        SELECT FROM already UNION ALL SELECT FROM reserved
        """,
        **vars(account),
        call_id=call_id,
        amount=amount,
        seconds=seconds,
    )
    return bool(rows)


def note_run(db: Database, sweep_id: int, cost_usd: float) -> None:
    db.run_with_retry(
        """
        UPDATE store.budgets SET costliest_run_usd = %(usd)s
        WHERE sweep_id = %(sweep_id)s AND coalesce(costliest_run_usd, 0) < %(usd)s
        """,
        sweep_id=sweep_id,
        usd=Decimal(repr(cost_usd)),
    )


def refund(db: Database, call_id: UUID) -> None:
    """The provider refused the call, so it cost nothing."""
    db.run_with_retry(
        """
        WITH freed AS (
            DELETE FROM store.reservations WHERE call_id = %(call_id)s
            RETURNING sweep_id, amount_usd
        )
        UPDATE store.budgets b SET charged_usd = charged_usd - freed.amount_usd
        FROM freed WHERE b.sweep_id = freed.sweep_id
        """,
        call_id=call_id,
    )


def forfeit(db: Database, call_id: UUID) -> None:
    """The call's cost will never be known, so its upper bound stays charged."""
    db.run_with_retry(
        "UPDATE store.reservations SET expires_at = now() WHERE call_id = %(call_id)s",
        call_id=call_id,
    )


def _money(amount: str) -> str:
    """SQL that writes an amount in cents, or more exactly if it is small."""
    rounded = f"round({amount}, CASE WHEN {amount} < 0.1 THEN 6 ELSE 2 END)"
    return f"to_char({rounded}, 'FM$999,999,990.009999')"


def pause_if_exhausted(
    db: Database, sweep_id: int, amount: Decimal
) -> Literal["fits", "calls_in_flight", "exhausted"]:
    """Pause all of the sweep's work if the amount does not fit, and no call can still make room."""
    rows = db.run_with_retry(
        f"""
        WITH short AS (
            SELECT b.limit_usd, b.charged_usd, s.revision, EXISTS (
                SELECT FROM store.reservations r
                WHERE r.sweep_id = b.sweep_id AND r.expires_at > now() AND (
                    r.attempt = 0 OR EXISTS (
                        SELECT FROM store.jobs j
                        WHERE j.id = r.job_id AND j.attempt = r.attempt AND j.state = 'running'
                    )
                )
            ) AS in_flight
            FROM store.budgets b JOIN store.sweeps s ON s.id = b.sweep_id
            WHERE b.sweep_id = %(sweep_id)s AND b.charged_usd + %(amount)s > b.limit_usd
        ),
        exhausted AS (
            SELECT format(
                'the budget of %%s is used up: %%s is charged and the next call may cost %%s. '
                'Raise budget_usd in the spec and run it again.',
                {_money("limit_usd")}, {_money("charged_usd")}, {_money("%(amount)s")}
            ) AS reason, revision
            FROM short WHERE NOT in_flight
        ),
        paused AS (
            UPDATE store.sweeps s SET state = 'paused', pause_reason = reason FROM exhausted
            -- The revision differs if the budget was raised while this statement waited.
            WHERE s.id = %(sweep_id)s AND s.state = 'active' AND s.revision = exhausted.revision
        ),
        rescorings AS (
            UPDATE store.rescorings SET pause_reason = reason FROM exhausted
            WHERE sweep_id = %(sweep_id)s
        )
        SELECT in_flight FROM short
        """,
        sweep_id=sweep_id,
        amount=amount,
    )
    if not rows:
        return "fits"
    return "calls_in_flight" if rows[0].in_flight else "exhausted"
