"""What a new attempt, and `--reuse`, make of tools whose results vary."""

import copy
import random
from uuid import uuid4

import pytest

from sweepbench.db import sweeps
from sweepbench.environments.mcp_server import McpEnvironment
from sweepbench.environments.state_changes import changes_between, with_changes
from sweepbench.environments.varying import without_test_durations
from sweepbench.llm.faults import Interrupted
from tests.support.live import (
    address_fixture,  # noqa: F401
    evaluate,
    finish,
    plain_server,
    play,
    results_in,
    start,
)
from tests.support.mcp_servers import TOKEN
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call

PASSED = [("passed", None)]
TICKETS = """
    import os, uuid

    def open_ticket(state):
        "Open one."
        state["tickets"][ticket := str(uuid.uuid4())] = "open"
        return ticket

    def close_ticket(state, ticket: str):
        "Close one."
        state["tickets"][ticket] = state["tickets"][ticket].replace("open", "closed")
        return f"Closed, for {os.environ.get('FEE', 5)} dollars."
"""
DESK = {
    "domain": {"state": {"tickets": {}}},
    "files": {"tools.py": TICKETS},
    "check": "list(run.state['tickets'].values()) == ['closed']",
}
OPEN_AND_CLOSE = (call("open_ticket"), lambda seen: call("close_ticket", {"ticket": seen[0]}))
PLAIN = {"mcp": {"command": plain_server()}}


def fail_and_retry(sweep):
    """The provider's one failure ends the first attempt, and a second takes the job up."""
    assert finish(sweep)[0][0] == "error"
    with sweep.db.transaction() as tx:
        sweeps.retry(tx, sweep.id)
    return finish(sweep)


def turns_asked(sweep):
    return [request.turn for request in sweep.requests()]


@pytest.mark.parametrize("fails_at", [2, 3])
def test_random_ids_in_a_state_are_put_back_and_no_call_is_paid_twice(sweep, fails_at):
    play(sweep, OPEN_AND_CLOSE[0], call("nothing"), OPEN_AND_CLOSE[1], fail_once_at=fails_at)
    start(sweep, **DESK)
    assert fail_and_retry(sweep) == PASSED
    assert turns_asked(sweep) == sorted([0, 1, 2, 3, fails_at])


def test_python_tools_cost_no_commit_of_their_own(sweep):
    play(sweep, *OPEN_AND_CLOSE)
    start(
        sweep,
        **DESK,
        budget_usd=1,
        models=[sweep.provider.model(price={"input": 1, "output": 1}, max_output_tokens=99)],
    )
    assert finish(sweep) == PASSED
    [(job_id,)] = sweep.db.run("SELECT job_id FROM runs WHERE sweep = %(name)s", name=sweep.name)
    # A row's xmin is the transaction that wrote it.
    with_a_reply = """
        SELECT xmin IN (SELECT xmin FROM store.calls) FROM store.tool_journal WHERE job_id = %(id)s
    """
    assert sweep.db.run(with_a_reply, id=job_id) == [(True,), (True,)]


def test_a_private_server_is_rebuilt_and_the_model_sees_its_first_results(sweep):
    append = evaluate("open('n', 'a').write('x') and os.urandom(8).hex()")
    play(sweep, append, append, evaluate("open('n').read()"), fail_once_at=2)
    start(sweep, domain=PLAIN)
    assert fail_and_retry(sweep) == PASSED
    assert turns_asked(sweep) == [0, 1, 2, 2, 3]
    assert results_in(sweep.requests()[-1]) == [*results_in(sweep.requests()[2]), "xx"]


@pytest.mark.slow
def test_an_id_that_the_rebuilt_server_lacks_never_fails_the_model(sweep):
    make = evaluate("os.mkdir(name := '1a' + os.urandom(8).hex()) or name")
    play(sweep, make, lambda seen: evaluate(f"os.rmdir('{seen[0]}')"), make, fail_once_at=2)
    start(sweep, domain=PLAIN, check="len(os.listdir(run.folders['stock'])) == 1")
    assert fail_and_retry(sweep) == PASSED
    assert turns_asked(sweep) == [0, 1, 2, 1, 2, 3]


@pytest.mark.sample(1)
@pytest.mark.parametrize(("teardown", "numbers"), [("hooks.py:undo", "345"), (None, "123")])
def test_a_call_to_a_shared_server_is_repeated_only_after_teardown(
    sweep, address, monkeypatch, teardown, numbers
):
    monkeypatch.setenv("NOTES", f"Bearer {TOKEN}")
    note = call("note_1", {"text": uuid4().hex})
    play(sweep, note, note, note, fail_once_at=2)
    hooks = "ran = []\ndef prepare(state): ran.append(1); state['n'] = len(ran)\ndef undo(): pass"
    server = {"url": f"{address}/mcp", "headers": {"Authorization": "NOTES"}}
    start(
        sweep,
        domain={"mcp": server, "setup": "hooks.py:prepare", "teardown": teardown},
        files={"hooks.py": f"{hooks} # {numbers}"},
        # The first setup was for listing the tools.
        check=f"run.state['n'] == {3 if teardown else 2}",
    )
    assert fail_and_retry(sweep) == PASSED
    assert "".join(said.split()[3][0] for said in results_in(sweep.requests()[-1])) == numbers


@pytest.mark.parametrize(("tool", "is_idempotent"), [("note_1", False), ("note_4", True)])
def test_a_call_to_a_shared_server_whose_result_was_lost_is_repeated_only_if_that_is_safe(
    sweep, address, monkeypatch, tool, is_idempotent
):
    def loses_the_result(*arguments):
        made.append(really_call(*arguments))
        if len(made) == 1:
            raise Interrupted("the worker died")
        return made[-1]

    made, really_call = [], McpEnvironment.call
    monkeypatch.setattr(McpEnvironment, "call", loses_the_result)
    monkeypatch.setenv("NOTES", f"Bearer {TOKEN}")
    play(sweep, call(tool, {"text": uuid4().hex}))
    start(sweep, domain={"mcp": {"url": f"{address}/mcp", "headers": {"Authorization": "NOTES"}}})
    assert finish(sweep) == [("pending", None)]
    if not is_idempotent:
        assert (finish(sweep), len(made)) == ([("error", "tool_unavailable")], 1)
        assert f"{tool}, which may have taken effect" in sweep.rows("runs")[0].detail
        sweep.db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    assert (finish(sweep), len(made)) == (PASSED, 2)


def test_reuse_gets_past_random_ids_but_hides_no_changed_tool(sweep, monkeypatch):
    def turns_paid(name, **changes):
        before = len(sweep.requests())
        start(sweep, name=f"{first}-{name}", reuse=first, **DESK | changes)
        assert finish(sweep) == PASSED
        return turns_asked(sweep)[before:]

    play(sweep, *OPEN_AND_CLOSE)
    start(sweep, **DESK)
    assert finish(sweep) == PASSED
    first = sweep.name
    assert turns_paid("same") == []
    assert turns_paid("code", files={"tools.py": TICKETS.replace("uuid4", "uuid1")}) == [1, 2]
    monkeypatch.setenv("FEE", "6")
    assert turns_paid("outside") == [2]
    assert results_in(sweep.requests()[-1])[1] == "Closed, for 6 dollars."


def test_reuse_gets_past_the_timings_of_a_shell(sweep):
    shell = {"shell": True, "workspace": "files", "state": {"files": {}}}
    play(sweep, call("run_command", {"command": "touch a; echo 1 passed in 0.$(date +%N)s"}))
    for name, reuse in ((sweep.name, None), (f"{sweep.name}-again", sweep.name)):
        start(sweep, name=name, reuse=reuse, domain=shell, check="'a' in run.state['files']")
        assert finish(sweep) == PASSED
    assert turns_asked(sweep) == [0, 1]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("== 3 passed in 0.12s ==", "== 3 passed in 1.07s ==", True),
        ("Ran 2 tests in 0.001s\n\nOK", "Ran 2 tests in 0.004s\n\nOK", True),
        ("✔ adds (0.51ms)\n# duration_ms 61.2", "✔ adds (1.2ms)\n# duration_ms 70.9", True),
        ("3 passed in 0.12s", "2 passed in 0.12s", False),
        ("timeout: 2.5s", "timeout: 9.5s", False),
        ("Date: Fri Dec 25 19:31:49 2026", "Date: Sat Dec 26 09:00:01 2026", False),
        ("commit 4e29a13", "commit 7bcdd34", False),
    ],
)
def test_only_the_duration_of_tests_is_noise_in_a_shell(first, second, alike):
    assert (without_test_durations(first) == without_test_durations(second)) == alike


def test_any_changes_lead_from_one_state_to_the_next():
    chance = random.Random(0)

    def value(depth):
        kind, size = chance.randrange(3) if depth else 0, chance.randrange(4)
        if kind == 1:
            return [value(depth - 1) for _ in range(size)]
        if kind == 2:
            return {key: value(depth - 1) for key in chance.sample(["keys", "value", "a"], size)}
        return chance.choice([None, 2, "", "x"])

    for _ in range(2000):
        before, after = {"a": value(3)}, {"a": value(3)}
        kept = copy.deepcopy(before)
        assert (with_changes(before, changes_between(before, after)), before) == (after, kept)
    for unstorable in ({1, 2}, (1, 2), {1: 2}, object()):
        assert changes_between({}, {"a": unstorable}) is None
