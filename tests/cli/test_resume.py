"""Every way of giving a stored sweep more work warns if this installation differs."""

import pytest
from typer.testing import CliRunner

from sweepbench.agents import provenance
from sweepbench.cli import build_app
from sweepbench.db import sweeps
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import error


@pytest.mark.sample(1)
@pytest.mark.parametrize("command", ["submit", "resume", "retry"])
@pytest.mark.parametrize("upgraded", [False, True])
def test_more_work_after_an_upgrade_gets_a_warning(sweep, monkeypatch, request, command, upgraded):
    for name, value in sweep.runtime.servers.environment().items():
        monkeypatch.setenv(name, value)
    sweep.submit(tasks=3, model={"max_retries": 0})
    sweep.probe()
    first, second, _ = sweep.queue()
    assert sweep.attempt(first) == "passed"
    sweep.script(error(500))
    assert sweep.attempt(second) == "error"
    sweeps.pause_if_active(sweep.db, sweep.id)
    if upgraded:
        monkeypatch.setattr(provenance, "VERSION", "9.0")
        provenance.current.cache_clear()
        request.addfinalizer(provenance.current.cache_clear)

    argument = str(sweep.folder / "spec.yaml") if command == "submit" else sweep.name
    result = CliRunner().invoke(build_app(), [command, argument])
    assert result.exit_code == 0, result.output
    assert ("differ in what made them" in " ".join(result.stderr.split())) == upgraded
