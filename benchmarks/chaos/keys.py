"""The API keys of a chaos run, and the search for them in all that the run has stored.

Each process has a key of its own, under one variable, so the provider's log shows who sent what.
"""

from sweepbench.broker import redis_client
from sweepbench.settings import DEFAULT_POOL

KEY = "CHAOS_KEY"
POOLS = (DEFAULT_POOL, "second")
# Every key ends in this, and nothing else holds it.
_SECRET = "7qX2mV9tLc4Rz8Hb"


def key_for(pool, name):
    return f"{pool}.{name}.{_SECRET}"


def key_of(request):
    headers = request.headers
    return headers.get("x-api-key") or headers["authorization"].removeprefix("Bearer ")


def pool_with(key):
    return key.partition(".")[0]


def places_with_a_key(fleet, server_folder):
    """Postgres's tables, Redis's entries, every process's log and the files that commands wrote."""
    places = [*_tables_with(fleet.db, _SECRET), *_entries_with(fleet.servers.redis_url, _SECRET)]
    files = [*fleet.logs.rglob("*"), *server_folder.glob("*.log")]
    return places + [str(f) for f in files if f.is_file() and _SECRET.encode() in f.read_bytes()]


def count_redactions(db):
    """Tools and scorers try to leak the key. Without a redaction, none of them had it."""
    return len(_tables_with(db, "[redacted]"))


def _tables_with(db, text):
    tables = db.run_with_retry("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")
    # As text, a row shows its bytes in hex.
    search = "SELECT FROM store.{} t WHERE t::text LIKE ANY (%(patterns)s) LIMIT 1"
    patterns = [f"%{text}%", f"%{text.encode().hex()}%"]
    return [name for (name,) in tables if db.run(search.format(name), patterns=patterns)]


def _entries_with(redis_url, text):
    with redis_client(redis_url) as redis:
        redis.config_set("rdbcompression", "no")
        names = list(redis.scan_iter())
        return [
            name for name in names if text.encode() in name.encode() + (redis.dump(name) or b"")
        ]
