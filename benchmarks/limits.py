"""Four workers against a server that enforces its limits: rate used, refusals, fairness, money.

python -m benchmarks.limits [WORD...]    # only the parts whose heading holds one of the words
"""

import itertools
import math
import random
import sys
import threading
import time
from dataclasses import replace
from decimal import Decimal
from functools import partial

from benchmarks.harness import Figures, command, private_fleet, scalar, start_services, while_active
from sweepbench.settings import DEFAULT_CONCURRENCY
from tests.support.allowances import FixedWindow, TokenBucket, limit_headers
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import slow, throttled

WORKERS = 4
SECONDS = 40
REQUESTS_A_SECOND, TOKENS_A_SECOND = 10, 5000
LATENCY_SECONDS = 0.2
# About 500 tokens a call, so that both limits allow about as many calls.
DOMAIN = {"instructions": "Look the item up, then say how many there are. " * 37}
# Far more than a reply uses, so that the limiter has to settle on real usage to fill the limit.
OUTPUT_CAP = 500
USAGE = {"completion_tokens": 20}
KINDS = {"token bucket": TokenBucket, "fixed window": FixedWindow}

_numbers = itertools.count(1)


class Enforcer:
    """A provider's script. Retry-After is in whole seconds, the form that costs most time."""

    def __init__(self, allowance, unit="requests", *, headers=False):
        self.allowance, self._unit, self._headers = allowance, unit, headers
        self._lock = threading.Lock()

    def cost(self, request):
        return 1 if self._unit == "requests" else request.prompt_tokens + USAGE["completion_tokens"]

    def __call__(self, request):
        with self._lock:
            wait = self.allowance.take(time.monotonic(), self.cost(request))
            headers = limit_headers(self.allowance, self._unit) if self._headers else {}
        if wait:
            return throttled(math.ceil(wait), headers)
        return slow(replace(well_behaved(request), usage=USAGE, headers=headers), LATENCY_SECONDS)


def main():
    parts = {}
    for name, kind in KINDS.items():
        requests = partial(limited, kind, "requests", REQUESTS_A_SECOND)
        tokens = partial(limited, kind, "tokens", TOKENS_A_SECOND)
        parts |= {
            f"Request limit, declared; {name}": partial(requests, declared=True),
            f"Token limit, declared; {name}": partial(tokens, declared=True),
            f"Request limit, in headers only; {name}": partial(requests, headers=True),
            f"Request limit, shown by 429s only; {name}": requests,
        }
    parts |= {"A fast model beside a throttled one": fairness, "A budget": budget}
    figures = Figures()
    with private_fleet() as fleet:
        start_services(fleet, WORKERS, DEFAULT_CONCURRENCY)
        with Provider(lambda request: slow(well_behaved(request), 1)) as provider:
            # A worker's first job pays for its imports.
            finish(fleet, submit(fleet, provider, 32))
        for heading, part in parts.items():
            if any(word in heading for word in sys.argv[1:] or [""]):
                figures.heading(heading)
                part(fleet, figures)
    figures.exit()


def limited(kind, unit, per_second, fleet, figures, *, declared=False, headers=False):
    # A window must hold whole calls, so a second's worth of tokens could never be filled.
    seconds = 10 if (kind, unit) == (FixedWindow, "tokens") else 1
    enforcer = Enforcer(kind(per_second, seconds), unit, headers=headers)
    limits = {f"{unit}_per_minute": 60 * per_second} if declared else {}
    with Provider(enforcer) as provider:
        model = provider.model(limits=limits, max_output_tokens=OUTPUT_CAP)
        # Two calls a job, and more than fit in the time, so that the last jobs' tail is left out.
        tasks = REQUESTS_A_SECOND * (SECONDS + 4) // 2
        name = finish(fleet, submit(fleet, provider, tasks, models=[model]))
        start = provider.seen(role="agent")[0].at
        accepted = [r for r in provider.seen(status=200) if start <= r.at < start + SECONDS]
        used = sum(map(enforcer.cost, accepted)) / (per_second * SECONDS)
        refused = len(provider.seen(status=429)) / len(provider.requests)
        figures.show("allowed rate used", used, "{:.1%}", at_least=0.95 if declared else 0.8)
        figures.show("requests refused", refused, "{:.1%}", under=0.01 if declared else 0.1)
        figures.expect("jobs passed", passed(fleet, name), tasks)
        show_tokens(fleet, figures, name, provider)


def fairness(fleet, figures):
    """The fast model has no limit, so the workers' slots bound it and every lost one shows."""
    tasks = 320

    def unhurried(request):
        # Uneven, so that jobs do not end in waves, and long, so that CPU is not what bounds them.
        seconds = 0 if request.role == "probe" else random.Random(request.item).uniform(4, 8)
        return slow(well_behaved(request), seconds)

    def seconds_for_fast(*others):
        with Provider(unhurried) as fast:
            name = submit(fleet, fast, tasks, models=[*others, fast.model("fast")])
            for _ in while_active(fleet, at_most_seconds=600):
                if len(fast.seen(answered=True)) > 2 * tasks:
                    break
            command(fleet, "cancel", name)
        return max(request.ended_at for request in fast.requests) - fast.requests[0].at

    with Provider(Enforcer(TokenBucket(1, seconds=5))) as sluggish:
        alone, beside = seconds_for_fast(), seconds_for_fast(sluggish.model("throttled"))
    figures.show("alone", alone, "{:.1f} s")
    figures.show("beside a model that gets one request a second", beside, "{:.1f} s")
    figures.show("slower by", beside / alone - 1, "{:.1%}", under=0.1)


def budget(fleet, figures):
    """Replies use their whole cap, so that little separates a reservation from the real cost."""
    price, limit = {"input": 1, "output": 100}, Decimal(5)
    usage = {"completion_tokens": OUTPUT_CAP}
    with Provider(lambda r: slow(replace(well_behaved(r), usage=usage), 0.5)) as provider:
        model, judge = (
            provider.model(name, price=price, max_output_tokens=OUTPUT_CAP) for name in "mj"
        )
        settings = {"models": [model], "judge": judge, "judged": True, "budget_usd": float(limit)}
        name = finish(fleet, submit(fleet, provider, 100, **settings))
        read, written = provider.tokens()
        spent = Decimal(read * price["input"] + written * price["output"]) / 10**6
        figures.show("spent, by the server's count", spent, "${:.4f}", under=limit)
        state = scalar(fleet, "SELECT state FROM store.sweeps WHERE name = %(name)s", name=name)
        figures.expect("the sweep is", state, "paused")
        show_tokens(fleet, figures, name, provider)


def submit(fleet, provider, tasks, **settings):
    folder = fleet.logs / f"limits-{next(_numbers)}"
    command(fleet, "submit", write_sweep(folder, provider, tasks, domain=DOMAIN, **settings))
    return folder.name


def finish(fleet, name):
    for _ in while_active(fleet, at_most_seconds=600):
        pass
    return name


def passed(fleet, name):
    statement = "SELECT count(*) FROM runs WHERE sweep = %(name)s AND outcome = 'passed'"
    return scalar(fleet, statement, name=name)


def show_tokens(fleet, figures, name, provider):
    statement = "SELECT sum(input_tokens + output_tokens) FROM model_calls WHERE sweep = %(name)s"
    stored = scalar(fleet, statement, name=name)
    figures.expect("stored tokens, against the server's count", stored, sum(provider.tokens()))


if __name__ == "__main__":
    main()
