"""Postgres and Redis as the local stack runs them."""

from contextlib import closing

import psycopg
import pytest
import redis

from sweepbench.db.connection import Database
from sweepbench.db.schema import require_current


def test_postgres_is_17_in_utf8_and_on_loopback_alone(db):
    require_current(db)
    assert db.run("SHOW server_version")[0][0].startswith("17.")
    assert db.run("SELECT lower('É')") == [("é",)]
    assert db.run("SHOW listen_addresses") == [("127.0.0.1",)]


def test_redis_never_evicts_and_logs_every_write(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True) as client:
        assert client.config_get("maxmemory-policy", "appendonly", "bind") == {
            "maxmemory-policy": "noeviction",
            "appendonly": "yes",
            "bind": "127.0.0.1",
        }


def test_both_want_a_password(session_servers):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=session_servers.postgres.port, user="sweepbench")
    with (
        redis.Redis("127.0.0.1", session_servers.redis.port, retry=None) as client,
        pytest.raises(redis.AuthenticationError),
    ):
        client.ping()


def test_killed_servers_return_at_the_same_address_with_their_data(private_servers):
    servers = private_servers.servers
    with closing(Database(servers.database_url)) as db:
        db.run("CREATE TABLE kept AS SELECT 7 AS number")
        with redis.Redis.from_url(servers.redis_url) as client:
            client.set("kept", 7)
        for server in (private_servers.postgres, private_servers.redis):
            server.kill()
            assert server.processes() == []
            server.start()
        assert db.run_with_retry("SELECT number FROM kept") == [(7,)]
    with redis.Redis.from_url(servers.redis_url) as client:
        assert client.get("kept") == b"7"


@pytest.mark.slow
def test_damaged_redis_files_and_a_lost_password_are_replaced(private_servers):
    postgres, queue = private_servers.postgres, private_servers.redis
    queue.stop()
    for file in (queue.folder / "appendonlydir").iterdir():
        file.write_text("damaged")
    queue.start()
    with redis.Redis.from_url(queue.url()) as client:
        assert client.dbsize() == 0

    before = private_servers.servers.database_url
    (postgres.folder / "password").unlink()
    postgres.start()
    assert postgres.url() != before
    with closing(Database(postgres.url())) as db:
        require_current(db)
