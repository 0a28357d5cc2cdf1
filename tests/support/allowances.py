"""The two ways in which providers enforce a limit, on whatever clock the caller gives them."""

import math


class TokenBucket:
    """Refills steadily, and holds `seconds` of its rate."""

    def __init__(self, per_second, seconds=1.0):
        self.per_second, self.size = per_second, per_second * seconds
        self.remaining, self._at = self.size, -math.inf

    def take(self, now, amount):
        """Returns 0, or refuses and says in how many seconds there will be room."""
        self.remaining = min(self.size, self.remaining + (now - self._at) * self.per_second)
        self._at = now
        if amount > self.remaining:
            return (amount - self.remaining) / self.per_second
        self.remaining -= amount
        return 0

    @property
    def seconds_until_full(self):
        return (self.size - self.remaining) / self.per_second


class FixedWindow:
    """Starts afresh every `seconds`."""

    def __init__(self, per_second, seconds=1.0):
        self.per_second, self.size = per_second, per_second * seconds
        self._seconds, self._window = seconds, None

    def take(self, now, amount):
        window, elapsed = divmod(now, self._seconds)
        if window != self._window:
            self._window, self.remaining = window, self.size
        self.seconds_until_full = self._seconds - elapsed
        if amount > self.remaining:
            return self.seconds_until_full
        self.remaining -= amount
        return 0


def limit_headers(allowance, kind="requests", period_seconds=60):
    return {
        f"x-ratelimit-limit-{kind}": str(round(allowance.per_second * period_seconds)),
        f"x-ratelimit-remaining-{kind}": str(int(allowance.remaining)),
        f"x-ratelimit-reset-{kind}": f"{math.ceil(allowance.seconds_until_full * 1000)}ms",
    }
