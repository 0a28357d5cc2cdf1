"""Which workers are alive, and how many jobs they can hold."""

from sweepbench.db.connection import Database, Transaction


def announce(db: Database, name: str, pool: str, slots: int, lease_seconds: float) -> None:
    db.run(
        """
        INSERT INTO store.workers (name, pool, slots, expires_at)
        VALUES (%(name)s, %(pool)s, %(slots)s, now() + make_interval(secs => %(lease_seconds)s))
        ON CONFLICT (name) DO UPDATE
        SET pool = excluded.pool, slots = excluded.slots, expires_at = excluded.expires_at
        """,
        name=name,
        pool=pool,
        slots=slots,
        lease_seconds=lease_seconds,
    )


def withdraw(db: Database, name: str) -> None:
    db.run("DELETE FROM store.workers WHERE name = %(name)s", name=name)


def forget_dead(db: Transaction) -> None:
    db.run("DELETE FROM store.workers WHERE expires_at < now()")
