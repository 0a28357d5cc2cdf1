"""Where a meter keeps its journal of replies and its budget: in Postgres, or in memory."""

import threading
import time
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Protocol
from uuid import UUID

from sweepbench.db import budget, journal, reuse
from sweepbench.db.connection import Database
from sweepbench.db.journal import Account, JournalEntry
from sweepbench.llm.faults import Fault, Interrupted


class Ledger(Protocol):
    """The journal and budget of one role in one piece of work.

    A paid call first reserves the most that it can cost. The reservation then ends in one of three
    ways: `write` settles it at the real cost, `refund` cancels it, or `forfeit` leaves it charged.
    """

    @property
    def is_resumed_if_interrupted(self) -> bool:
        """Whether the scheduler starts the work again, so that it may give up its place."""

    def has_budget(self) -> bool:
        """Whether there is a limit on what may be spent."""

    def earlier_entries(self) -> list[JournalEntry]:
        """The replies that earlier attempts received, oldest first."""

    def write(self, entry: JournalEntry, *, settle: bool) -> None:
        """Journal a reply. With `settle`, its cost is charged in place of its reservation."""

    def reject(self, call_id: UUID) -> None:
        """Mark a reply as one that must never be replayed."""

    def reserve(self, call_id: UUID, amount: Decimal, seconds: float) -> bool:
        """Charge the amount if it fits. The call counts as in flight for at most `seconds`."""

    def must_wait_for(self, amount: Decimal) -> bool:
        """Whether the amount needs room that calls in flight may free. Raises if none can."""

    def refund(self, call_id: UUID) -> None: ...

    def forfeit(self, call_id: UUID) -> None: ...


@dataclass(frozen=True)
class PostgresLedger:
    db: Database
    account: Account

    @property
    def is_resumed_if_interrupted(self) -> bool:
        return self.account.attempt > 0

    def has_budget(self) -> bool:
        statement = "SELECT FROM store.budgets WHERE sweep_id = %(id)s"
        return bool(self.db.run_with_retry(statement, id=self.account.sweep_id))

    def earlier_entries(self) -> list[JournalEntry]:
        is_first = self.account.attempt == 1 or self.account.job_id is None
        own = [] if is_first else journal.read(self.db, self.account)
        if self.account.reuses is None:
            return own
        # A reply that was borrowed before is in this job's journal already, and may be rejected.
        known = {entry.id for entry in own}
        borrowed = reuse.borrowed_entries(self.db, self.account, self.account.reuses)
        return [entry for entry in borrowed if entry.id not in known] + own

    def write(self, entry: JournalEntry, *, settle: bool) -> None:
        journal.write(self.db, self.account, entry, settle=settle)

    def reject(self, call_id: UUID) -> None:
        journal.reject(self.db, call_id)

    def reserve(self, call_id: UUID, amount: Decimal, seconds: float) -> bool:
        return budget.reserve_if_it_fits(self.db, self.account, call_id, amount, seconds)

    def must_wait_for(self, amount: Decimal) -> bool:
        room = budget.pause_if_exhausted(self.db, self.account.sweep_id, amount)
        if room == "exhausted":
            raise Interrupted("the budget is used up")
        return room == "calls_in_flight"

    def refund(self, call_id: UUID) -> None:
        budget.refund(self.db, call_id)

    def forfeit(self, call_id: UUID) -> None:
        budget.forfeit(self.db, call_id)


@dataclass
class _Reservation:
    amount: Decimal
    expires_at: float


class MemoryBudget:
    """A budget that the ledgers of one process share."""

    def __init__(self, limit_usd: float | None = None) -> None:
        self.limit_usd = Decimal("Infinity" if limit_usd is None else repr(limit_usd))
        self.charged_usd = Decimal(0)
        self._reservations: dict[UUID, _Reservation] = {}
        self._lock = threading.Lock()

    def reserve(self, call_id: UUID, amount: Decimal, seconds: float) -> bool:
        with self._lock:
            if fits := self.charged_usd + amount <= self.limit_usd:
                self.charged_usd += amount
                self._reservations[call_id] = _Reservation(amount, time.monotonic() + seconds)
            return fits

    def must_wait_for(self, amount: Decimal) -> bool:
        with self._lock:
            if self.charged_usd + amount <= self.limit_usd:
                return False
            if any(held.expires_at > time.monotonic() for held in self._reservations.values()):
                return True
        raise Fault("The next call might go over budget_usd. Raise it in the spec.")

    def settle(self, call_id: UUID, cost: Decimal) -> None:
        with self._lock:
            held = self._reservations.pop(call_id, None)
            self.charged_usd += cost - (held.amount if held else 0)

    def forfeit(self, call_id: UUID) -> None:
        with self._lock:
            if held := self._reservations.get(call_id):
                held.expires_at = time.monotonic()


@dataclass
class MemoryLedger:
    """For calls that belong to no sweep. A second meter on the same ledger replays the first's."""

    budget: MemoryBudget = field(default_factory=MemoryBudget)
    entries: dict[UUID, JournalEntry] = field(default_factory=dict)
    is_resumed_if_interrupted = False

    def has_budget(self) -> bool:
        return self.budget.limit_usd.is_finite()

    def earlier_entries(self) -> list[JournalEntry]:
        return list(self.entries.values())

    def write(self, entry: JournalEntry, *, settle: bool) -> None:
        self.entries[entry.id] = entry
        if settle and entry.cost_usd is not None:
            self.budget.settle(entry.id, entry.cost_usd)

    def reject(self, call_id: UUID) -> None:
        self.entries[call_id] = replace(self.entries[call_id], rejected=True)

    def reserve(self, call_id: UUID, amount: Decimal, seconds: float) -> bool:
        return self.budget.reserve(call_id, amount, seconds)

    def must_wait_for(self, amount: Decimal) -> bool:
        return self.budget.must_wait_for(amount)

    def refund(self, call_id: UUID) -> None:
        self.budget.settle(call_id, Decimal(0))

    def forfeit(self, call_id: UUID) -> None:
        self.budget.forfeit(call_id)
