"""Real Postgres and Redis for tests and benchmarks, run by the local stack's own code.

with PrivateServers() as private:
    servers = private.servers       # a migrated database and an empty Redis
    private.postgres.kill()         # or .stop(); .start() brings it back on the same port
    private.redis.wipe()            # kill it and delete its files
    private.redis.start()
"""

import itertools
import shutil
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import redis

from sweepbench.db.connection import Database
from sweepbench.db.schema import migrate
from sweepbench.local.servers.postgres import Postgres
from sweepbench.local.servers.redis import Redis
from sweepbench.settings import Servers

TEMPLATE = "migrated_template"


class PrivateServers:
    """`also_listen_on` is an address beside loopback. `durable` turns fsync on, for benchmarks."""

    def __init__(self, *, also_listen_on=None, durable=False):
        self._options = {
            "also_listen_on": (also_listen_on,) if also_listen_on else (),
            "durable": durable,
        }
        self._database_numbers = itertools.count(1)
        # Number 0 belongs to `servers`.
        self._free_redis_numbers = list(range(1, 16))

    def __enter__(self):
        with ExitStack() as undo:
            self.folder = folder = Path(tempfile.mkdtemp(prefix="sweepbench-servers-"))
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            self.postgres = Postgres(folder / "postgres", folder / "postgres.log", **self._options)
            self.redis = Redis(folder / "redis", folder / "redis.log", **self._options)
            for server in (self.postgres, self.redis):
                undo.callback(server.stop)
                server.start()
            self._administrator = undo.enter_context(
                closing(Database(self.postgres.url("postgres"), connections=1))
            )
            if not self._options["durable"]:
                self._make_logins_cheap()
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *error):
        self._undo.close()

    @cached_property
    def servers(self):
        """The main database, migrated, and Redis's database 0."""
        with closing(Database(self.postgres.url())) as db:
            migrate(db)
        return Servers(self.postgres.url(), self.redis.url())

    def servers_at(self, host):
        """`servers`, as reached through the extra address."""
        _ = self.servers
        return Servers(self.postgres.url(host=host), self.redis.url(host=host))

    def stop_background_work(self):
        """Autovacuum would change plans at random moments, and Redis's timer uses CPU when idle."""
        self._administer("ALTER SYSTEM SET autovacuum = off")
        self._administer("SELECT pg_reload_conf()")
        with redis.Redis.from_url(self.redis.url()) as client:
            client.config_set("hz", 10)

    @contextmanager
    def fresh_database(self, *, migrated=True):
        """Yield the URL of a new database, and drop it afterwards."""
        name = f"test_{next(self._database_numbers)}"
        template = self._template if migrated else "template0"
        self._administer(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        try:
            yield self.postgres.url(name)
        finally:
            self._administer(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def fresh_redis(self):
        """Yield the URL of an empty Redis database that nobody else holds."""
        number = self._free_redis_numbers.pop(0)
        try:
            with redis.Redis.from_url(self.redis.url(number)) as client:
                client.flushdb()
            yield self.redis.url(number)
        finally:
            self._free_redis_numbers.append(number)

    @contextmanager
    def fresh_servers(self):
        with self.fresh_database() as database_url, self.fresh_redis() as redis_url:
            yield Servers(database_url, redis_url)

    @cached_property
    def _template(self):
        self._administer(f"DROP DATABASE IF EXISTS {TEMPLATE}")
        self._administer(f"CREATE DATABASE {TEMPLATE}")
        with closing(Database(self.postgres.url(TEMPLATE))) as db:
            migrate(db)
        return TEMPLATE

    def _make_logins_cheap(self):
        """At Postgres's default, hashing the password is much of each connection's cost."""
        self._administer("SET scram_iterations = 1")
        self._administer(
            f"ALTER ROLE CURRENT_USER PASSWORD '{urlsplit(self.postgres.url()).password}'"
        )

    def _administer(self, statement):
        # The connection is kept, and the server may have been restarted since it was last used.
        self._administrator.run_with_retry("SELECT")
        self._administrator.run(statement)
