"""Writes the sweeps of a chaos run, and tells from a request which job made it.

A sweep is named `KIND` or `KIND-NUMBER`, and its models `SWEEP`, `SWEEP:VARIANT` or
`SWEEP.ROLE`. So each request in the provider's log says which job it belongs to.
"""

import json
import re
from functools import partial

from benchmarks.chaos.keys import KEY, POOLS
from benchmarks.chaos.mix import MIX, SECOND_JUDGE, WORK
from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from tests.support.provider import well_behaved
from tests.support.replies import call, text, verdicts
from tests.support.trial import PRICED

# Longer than any freeze or cut, after which a reply must still be read.
_TIMEOUT_SECONDS = 45


def sweep_of(name):
    """`name` is a model's or a sweep's, which may be the one that `improve` derives."""
    return re.match(r"[a-z]+(-\d+)?", name)[0]


def kind_of(name):
    return sweep_of(name).partition("-")[0]


def work_of(name):
    return WORK[kind_of(name)]


def pool_of(name):
    """Each kind of the mix changes its pool from round to round."""
    kind, _, number = sweep_of(name).partition("-")
    return POOLS[(list(MIX).index(kind) + int(number)) % len(POOLS) if kind in MIX else 0]


def write_spec(name, logs, provider, tasks=None):
    work, folder, model = work_of(name), logs / "sweeps" / name, partial(_model, provider, name)
    folder.mkdir(parents=True, exist_ok=True)
    fields = {"models": [model()], "budget_usd": 10_000, "pool": pool_of(name)}
    fields |= {"judged": True, "judge": model(".judge")} if work.is_judged else {}
    return work.write(folder, provider, tasks or work.tasks, **fields | work.fields(folder, model))


def plan_of(name, logs, provider, tasks=None):
    return make_plan(load_study(write_spec(name, logs, provider, tasks)))


def commands_of(name, logs, provider):
    return work_of(name).commands(write_spec(name, logs, provider), partial(_model, provider, name))


def _model(provider, sweep, suffix="", **settings):
    settings |= PRICED | {"api_key_env": KEY, "timeout_seconds": _TIMEOUT_SECONDS}
    # Each worker has a key of its own, which would otherwise give it a limit group of its own.
    settings |= {"limits": {"group": sweep + suffix}}
    return provider.model(sweep + suffix, **settings)


def reply_to(request):
    if request.role == "probe":
        return well_behaved(request)
    if request.role == "agent":
        return work_of(request.model).reply(request)
    # The second judge disagrees, so it shows whose verdicts an outcome follows.
    number = request.item + request.model.endswith(SECOND_JUDGE)
    if request.criteria != ["tone"]:
        return verdicts(number % 3 > 0)
    grades = {"tone": {"reason": "As scripted.", "score": 1 + number % 5}}
    return call(*request.tool_names, grades) if request.tool_names else text(json.dumps(grades))


def is_preparation(request):
    picks_out = work_of(request.model).is_preparation
    return bool(picks_out and picks_out(request))


def job_of(request):
    cell = work_of(request.model).cell_of(request) if request.item else None
    return request.model.partition(".")[0], request.item, cell


def call_of(request):
    """Two requests with one value are a repeated call."""
    return job_of(request), request.model, request.role, request.turn, *request.criteria
