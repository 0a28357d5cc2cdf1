"""Which pools of workers the local stack runs: one for each environment that has work for it."""

import time
from dataclasses import replace

from sweepbench.local.control import WantPool

_SECONDS_BETWEEN_CHECKS = 2
# A sweep whose models are all paused waits for a command, which will bring a pool of its own.
_BUSY = """
    SELECT pool FROM store.sweeps s
    WHERE state = 'active'
      AND EXISTS (SELECT FROM store.models WHERE sweep_id = s.id AND state <> 'paused')
    UNION
    SELECT pool FROM store.active_rescorings
    UNION
    SELECT w.pool FROM store.workers w JOIN store.jobs j ON j.worker = w.name
    WHERE j.state = 'running'
"""


class Pools:
    def __init__(self) -> None:
        self.running: dict[str, WantPool] = {}
        # For each folder in which `up` was run, its newest pool, which stays even when idle.
        self._standing: dict[str, str] = {}
        self._size_of_up: list[int] | None = None
        self._checked_at = 0.0

    def add(self, request: WantPool) -> None:
        if request.standing:
            self._size_of_up = request.size or self._size_of_up
        if request.standing or request.folder in self._standing:
            self._standing[request.folder] = request.name
        known = self.running.get(request.name)
        size = request.size or (known and known.size) or self._size_of_up
        self.running[request.name] = replace(request, size=size)

    def end_idle(self, in_use: set[str], database_url: str) -> None:
        """`in_use` are the pools of commands that are still connected."""
        idle = self.running.keys() - in_use - {*self._standing.values()}
        if not idle or time.monotonic() - self._checked_at < _SECONDS_BETWEEN_CHECKS:
            return
        import psycopg  # Here, because it would slow the supervisor's start.

        try:
            limits = "-c statement_timeout=2s"
            with psycopg.connect(database_url, connect_timeout=2, options=limits) as connection:
                idle -= {pool for (pool,) in connection.execute(_BUSY)}
        except psycopg.Error:
            idle.clear()  # Postgres is being restarted, and the next check will tell.
        self._checked_at = time.monotonic()
        self.running = {name: pool for name, pool in self.running.items() if name not in idle}
