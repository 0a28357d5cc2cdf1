"""What the threads of one worker process share, and the heartbeat that keeps its leases."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property, partial

from sqlalchemy.exc import DBAPIError

from sweepbench.agents.provenance import current
from sweepbench.broker import redis_client, write_errors
from sweepbench.credentials.variables import guard_environment, guard_passwords_in
from sweepbench.db import models, provenance
from sweepbench.db.connection import Database, explain, is_outage
from sweepbench.llm.limits.limiter import Limiter
from sweepbench.llm.tracing import keep_secrets_out_of_traces
from sweepbench.settings import Servers, Timing
from sweepbench.worker.catalog import Catalog
from sweepbench.worker.leases import Leases
from sweepbench.worker.meters import Meters

log = logging.getLogger(__name__)


class Runtime:
    def __init__(
        self, servers: Servers, timing: Timing, name: str, pool: str, *, connections: int
    ) -> None:
        self.servers, self.timing, self.name, self.pool = servers, timing, name, pool
        for url in servers.environment().values():
            guard_passwords_in(url)
        guard_environment()
        keep_secrets_out_of_traces()
        self.db = Database(servers.database_url, connections=connections)
        redis = redis_client(servers.redis_url)
        self.db.on_retry = partial(write_errors.report, redis)
        limiter = Limiter(redis, timing.lease_seconds)
        self.meters = Meters(self.db, limiter, timing.retry_seconds, pool)
        self.catalog = Catalog(self.db)
        self.leases = Leases(timing.lease_seconds)

    @cached_property
    def provenance_id(self) -> int:
        return provenance.store(self.db, current())

    def start_heartbeat(self, *also: Callable[[Database], None]) -> None:
        # Its own connection, so that busy job threads cannot starve the heartbeat of one.
        db = Database(self.servers.database_url, connections=1)
        limiter = self.meters.limiter

        def read_limits(db: Database) -> None:
            limiter.fleet_limits = models.strictest_limits(db)

        on_postgres = [partial(step, db) for step in (self.leases.renew, read_limits, *also)]
        # Two threads, so that an outage of one server does not lose what is held on the other.
        for steps in (on_postgres, [limiter.renew_places]):
            threading.Thread(target=self._beat, args=steps, name="heartbeat", daemon=True).start()

    def _beat(self, *steps: Callable[[], None]) -> None:
        while True:
            for step in steps:
                try:
                    step()
                except DBAPIError as error:
                    log.warning("heartbeat failed: %s", explain(error))
                    # Any other failure may be a migration's doing, which a later step finds out.
                    if is_outage(error):
                        self.db.on_retry(explain(error))
                        break
                except Exception:
                    log.exception("heartbeat failed")
            time.sleep(self.timing.heartbeat_seconds)
