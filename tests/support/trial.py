"""A sweep on a real fleet, with its books: what the provider saw against what Postgres holds."""

import json
import re
import threading
from collections import Counter
from textwrap import dedent

import pytest

from sweepbench.cli.running import status
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.fleet import PATIENCE_SECONDS, SHORT_TIMINGS, Fleet, wait_until
from tests.support.in_process import invoke
from tests.support.local import wait_for_text
from tests.support.provider import Provider, well_behaved, write_sweep

SLOTS = 4
PRICED = {"price": {"input": 2, "output": 10}, "max_output_tokens": 100}
_REPLY_NUMBER = re.compile(rb'"id": "reply-(\d+)"')
_LOOK_UP = '''
import os, re, signal, sys, threading

def look_up(state: dict, item: int):
    """Say how many of an item are in stock."""
'''


def call_of(request):
    """Which call of which job a request is. Two requests with one value are a repeated call."""
    return request.model, request.item, request.role, request.turn


def reply_number(response):
    """Which of the provider's requests a journalled reply answers."""
    return int(_REPLY_NUMBER.search(response)[1])


def write_stock_sweep(folder, provider, tasks, *, tool="", **spec):
    """`write_sweep` with prices, and `look_up` in code: `tool` runs before it answers."""
    spec = {"models": [provider.model(**PRICED)], "domain": {"tools": []}} | spec
    if spec.get("judged"):
        spec.setdefault("judge", provider.model("judge", **PRICED))
    path = write_sweep(folder, provider, tasks, **spec)
    body = [*dedent(tool).splitlines(), "return {'in_stock': 3}"]
    code = _LOOK_UP + "".join(f"    {line}\n" for line in body)
    (folder / "domains/stock/tools.py").write_text(code)
    return path


def midway(request):
    """Lets four jobs through, and catches each later one with a reply already journalled."""
    if request.role == "probe" or request.item <= 4:
        return False
    return request.role == "judge" if request.item % 2 else request.turn == 1


class Hold:
    """Keeps the chosen calls in flight until they are released."""

    def __init__(self, provider, chosen=midway):
        self.requests = []
        self._chosen, self._script, self._closing = chosen, provider.script, provider.closing
        self._released = threading.Event()
        provider.script = self._answer

    def _answer(self, request):
        if not self._released.is_set() and self._chosen(request):
            self.requests.append(request)
            while not (self._released.wait(0.1) or self._closing.is_set()):
                pass
        return self._script(request)

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count, what=f"{count} calls in flight")
        return list(self.requests)

    def release(self):
        self._released.set()


class Trial:
    def __init__(self, fleet, provider, folder):
        self.fleet, self.provider, self.folder = fleet, provider, folder
        self.name = folder.name

    def write(self, tasks, *, judged=True, **spec):
        self.tasks, self._calls_per_job = tasks, 2 + judged
        # Calls that are held never show that the server has room for more.
        settings = {"limits": {"concurrent": 1000}} | PRICED
        spec.setdefault("models", [self.provider.model(**settings)])
        if judged:
            spec.setdefault("judge", self.provider.model("judge", **settings))
        self.spec = write_stock_sweep(self.folder, self.provider, tasks, judged=judged, **spec)
        return self.spec

    def start(self, tasks, **spec):
        return submit(self.fleet.db, make_plan(load_study(self.write(tasks, **spec))))

    def start_and_hold(self, in_flight, tasks=24, chosen=midway, **spec):
        hold = Hold(self.provider, chosen)
        self.start(tasks, **spec)
        hold.wait_for(in_flight)
        return hold

    def command(self, function, *options):
        """Run `pause`, `status` or the like on this sweep, and return what it prints."""
        result = invoke(function, self.fleet.servers, self.name, *options)
        assert result.exit_code == 0, result.output
        return result.stdout

    def says_why_it_waits(self, words):
        return any(words in note for note in json.loads(self.command(status, "--json"))["waiting"])

    def rows(self, columns, view="runs"):
        statement = f"SELECT {columns} FROM {view} WHERE sweep = %(name)s"
        return self.fleet.db.run_with_retry(statement, name=self.name)

    def runs(self, columns="outcome, reason, detail, attempts, attempt_errors"):
        return {int(row.task_id[1:]): row for row in self.rows(f"task_id, {columns}")}

    @property
    def outcomes(self):
        return Counter(outcome for (outcome,) in self.rows("outcome"))

    @property
    def state(self):
        return self.rows("state", "sweeps")[0].state

    def finish(self, timeout=PATIENCE_SECONDS):
        wait_until(lambda: self.state == "finished", timeout, what="the sweep to finish")
        return self.outcomes

    def held_by(self, worker, requests):
        """Those of the requests in flight that this worker process sent."""
        rows = self.fleet.db.run_with_retry(
            "SELECT id FROM store.jobs WHERE state = 'running' AND starts_with(worker, %(name)s)",
            name=f"worker-{worker.pid}@",
        )
        runs, held = self.runs("job_id"), {job_id for (job_id,) in rows}
        assert held
        return [request for request in requests if runs[request.item].job_id in held]

    def journalled(self):
        rows = self.fleet.db.run_with_retry(
            """
            SELECT substring(k.response FOR 100) FROM store.calls k
            JOIN store.models m ON m.id = k.model_id JOIN store.sweeps s ON s.id = m.sweep_id
            WHERE s.name = %(name)s
            """,
            name=self.name,
        )
        return sorted(reply_number(response) for (response,) in rows)

    def wait_for_journal(self, requests):
        numbers = {request.number for request in requests}
        wait_until(lambda: numbers <= set(self.journalled()), what="the replies to be stored")

    def wait_for_heartbeat(self):
        """Until the one worker has been through a whole heartbeat that began after now."""

        def last_beat():
            return self.fleet.db.run_with_retry("SELECT max(expires_at) FROM store.workers")

        for _ in range(2):
            before = last_beat()
            wait_until(lambda before=before: last_beat() != before, what="a heartbeat")

    def assert_whole(self, *, repeated=(), lost=()):
        """Every job passed, every reply but the lost is counted, and no other call was repeated."""
        assert self.finish() == {"passed": self.tasks}
        made = Counter(call_of(r) for r in self.provider.requests if r.role != "probe")
        assert len(made) == self.tasks * self._calls_per_job
        assert made - Counter(set(made)) == Counter(map(call_of, repeated))
        received = [request for request in self.provider.requests if request not in lost]
        assert self.journalled() == [request.number for request in received]
        [(spent,)] = self.rows("spent_usd * 1000000", "sweeps")
        usages = [request.usage for request in received]
        assert spent == sum(2 * u["prompt_tokens"] + 10 * u["completion_tokens"] for u in usages)


def living(processes):
    return [process for process in processes if process.is_running]


def staff(fleet, workers=1):
    """Leave a scheduler and just so many workers running, whatever an earlier test killed."""
    if not living(fleet.schedulers):
        fleet.start_scheduler()
    for spare in living(fleet.workers)[workers:]:
        spare.stop()
    while len(living(fleet.workers)) < workers:
        fleet.start_worker(SLOTS)
    ready = living(fleet.workers)
    for worker in ready:
        wait_for_text(worker, "is ready")
    return ready


@pytest.fixture(name="trial")
def new_trial(fleet, tmp_path):
    with Provider(well_behaved) as provider:
        yield Trial(fleet, provider, tmp_path)
    # So that a test which failed leaves no work behind for the next.
    fleet.db.run_with_retry("UPDATE store.sweeps SET state = 'cancelled' WHERE state = 'active'")


@pytest.fixture(name="fleet", scope="module")
def bare_fleet(session_servers, tmp_path_factory):
    """With no process yet: a test calls `staff` for those that it needs."""
    with (
        session_servers.fresh_servers() as servers,
        Fleet(servers, tmp_path_factory.mktemp("fleet"), SHORT_TIMINGS) as fleet,
    ):
        yield fleet
