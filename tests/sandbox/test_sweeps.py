"""Hidden tests in a whole sweep and in the audit, and a worker whose sandbox does not work."""

import itertools

import pytest

from sweepbench.audit.study import audit
from sweepbench.loading.load import load_study
from sweepbench.sandbox import bubblewrap
from sweepbench.sandbox.command import SandboxUnavailable
from tests.support.coding import DOMAIN, FIXED, TASK, write_project
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call, text

REFUSAL = "bwrap: No permissions to create new namespace"
_PROCESS_LIMITS = itertools.count(200)
CODING = {
    "domain": DOMAIN,
    "task": {key: TASK[key] for key in ("state", "check_command", "check_files")}
    | {"expected_tool_calls": None},
}


@pytest.fixture
def break_sandbox(monkeypatch):
    def break_it():
        # A sandbox that has worked is not tried again with the same settings.
        monkeypatch.setenv("SWEEPBENCH_SANDBOX_PROCESSES", str(next(_PROCESS_LIMITS)))
        refusing = ("sh", "-c", f"echo {REFUSAL} >&2; exit 1")
        monkeypatch.setattr(bubblewrap, "command_line", lambda *args: refusing)

    return break_it


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    "code, outcome", [(FIXED, ("passed", None)), ("import os; os.abort()", ("failed", "tests"))]
)
def test_hidden_tests_decide_and_never_reach_the_model(sweep, code, outcome):
    sweep.script(call("run_command", {"command": f"echo '{code}' > calc.py; ls"}), text("Done."))
    assert sweep.run(**CODING) == [outcome]
    sent = str(sweep.requests()[-1].body)
    assert "test_visible.py" in sent and "test_hidden" not in sent


def test_without_a_sandbox_not_even_the_probe_is_sent(sweep, break_sandbox):
    sweep.submit(**CODING)
    break_sandbox()
    assert sweep.probe() == ["paused"]
    (reason,) = sweep.pauses().values()
    assert REFUSAL in reason and "SWEEPBENCH_SANDBOX=off" in reason
    assert not sweep.provider.requests


def test_a_second_worker_without_one_pauses_the_sweep_and_errs_no_job(sweep, break_sandbox):
    sweep.submit(**CODING)
    sweep.probe()
    break_sandbox()
    assert [sweep.attempt(job) for job in sweep.queue()] == ["stopped"]
    assert REFUSAL in str(sweep.pauses()) and not sweep.requests()


def test_the_audit_says_so_at_once(tmp_path, break_sandbox):
    break_sandbox()
    with pytest.raises(SandboxUnavailable, match=REFUSAL):
        audit(load_study(write_project(tmp_path)))


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "command, found",
    [
        ("python -c 'import calc; assert calc.add(2, 3) == 5'", set()),
        ("python -c 'import calc'", {"no_edit_passes", "doing_nothing_passes"}),
        ("grep -q 'a + b' calc.py", {"broken_edit_passes"}),
        ("false", {"oracle_fails"}),
    ],
)
def test_the_audit_tries_the_reference_edit_no_edit_and_a_broken_edit(tmp_path, command, found):
    study = load_study(write_project(tmp_path, {"check_command": command}))
    assert {finding.kind for finding in audit(study).findings} == found


@pytest.mark.parametrize(("sandbox", "probed"), [(True, "paused"), (False, "ready")])
def test_a_program_in_a_workspace_needs_one_unless_it_opts_out(
    sweep, break_sandbox, sandbox, probed
):
    agent = {"command": ["true"], "own_tools": True, "sandbox": sandbox}
    task = {"expected_state": {"files": {"calc.py": FIXED}}, "expected_tool_calls": None}
    sweep.submit(domain=DOMAIN | {"shell": False}, task=task, agents=[agent])
    break_sandbox()
    assert sweep.probe() == [probed]
    assert bool(sweep.provider.requests) != sandbox
    assert ("sandbox: false" in str(sweep.pauses())) == sandbox
