"""How a worker tells `status` that Postgres refuses its writes, which it cannot store there."""

from contextlib import suppress

from redis import Redis, RedisError

_KEY = "sweepbench:database-write-error"
# Workers try again at least this often, so the note expires soon after writes work again.
_LIFETIME_SECONDS = 5


def report(redis: Redis, words: str) -> None:
    with suppress(RedisError):
        redis.set(_KEY, words, ex=_LIFETIME_SECONDS)


def read(redis: Redis) -> str | None:
    words = redis.get(_KEY)
    return None if words is None else str(words)
