"""Later versions only add to the commands, their output, the Python API and the bundled files."""

import signal
from pathlib import Path

import pytest

import sweepbench
from tests.release import surface
from tests.release.releases import RELEASES
from tests.support.fleet import wait_until
from tests.support.provider import Provider, write_sweep
from tests.support.replies import hang

CHECKOUT = Path(__file__).parents[2]
# Changed on purpose, each with its upgrade step in the changelog.
NEW_DEFAULTS = {"command sweepbench import bfcl --keep-names": "True"}


@pytest.fixture
def release():
    return RELEASES[-1]


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_the_released_interface_is_kept(release):
    released, now = release.read("surface.json"), surface.facts(CHECKOUT)
    assert released
    for name, default in NEW_DEFAULTS.items():
        released[name]["default"] = default
    for name, command in released.items():
        # A service may gain options, after those that it had.
        if name.startswith("compose") and command and now.get(name):
            now[name] = now[name][: len(command)]
        # What was required may become optional.
        if name.endswith(" requires") and now.get(name, command) < command:
            now[name] = command
    assert {name: now.get(name, "missing") for name in released} == released


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_migrations_datasets_and_domains_never_change(release):
    released = release.read("files.json")
    assert {name: surface.file_hash(CHECKOUT / name) for name in released} == released


@pytest.mark.sample(4)
@pytest.mark.parametrize(
    ("release", "command"), [(r, command) for r in RELEASES for command in r.json_commands], ids=str
)
def test_json_output_keeps_its_keys_and_exit_code(release, user, command):
    released = release.read("json_keys.json")[command]
    assert released
    assert set(released) - set(user.json_keys(command, release.json_commands[command])) == set()


@pytest.mark.slow
def test_bad_input_exits_with_2(user):
    user.cli("plan", "no-such-spec.yaml", code=2)
    user.cli("status", "no-such-sweep", code=2)


@pytest.mark.slow
def test_an_interrupt_exits_with_130_and_leaves_a_sweep_that_exits_with_3(user, fleet, tmp_path):
    with Provider(lambda request: hang()) as silent:
        run = fleet.start("run", write_sweep(tmp_path, silent, tasks=1, name="interrupted"))
        silent.wait_for(1)
        wait_until(lambda: "interrupted" in run.log, what="the command to show progress")
        run.signal(signal.SIGINT)
        assert run.wait() == 130
        assert user.state("interrupted") == "paused"
        user.cli("check", "interrupted", "--min-pass-rate", "0", code=3)


def test_an_input_error_lists_its_problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sweepbench.InputError) as raised:
        sweepbench.plan({"models": ["sim/dry"], "datasets": ["simple_edit_v1"], "repeats": 0})
    assert any("repeats" in f"{problem.where} {problem.what}" for problem in raised.value.problems)
