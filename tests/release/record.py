"""Rewrites `recorded/` by running release 1.

git worktree add ../release1 e7244dd
python -m tests.release.record ../release1
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import sweepbench
from tests.release import recording, script, surface
from tests.release.user import JSON_COMMANDS, ONE_TASK, REQUEST_SPECS, User
from tests.support.fleet import wait_until
from tests.support.provider import Provider
from tests.support.servers import PrivateServers

RELEASE = "e7244dd"
FROZEN = ("migrations/sql", "migrations/versions", "datasets", "domains")


def main(checkout):
    if not _output("git", "-C", checkout, "rev-parse", "HEAD").startswith(RELEASE):
        sys.exit(f"{checkout} is not a checkout of {RELEASE}.")
    if not Path(sweepbench.__file__).is_relative_to(checkout):
        # Start again with release 1's package and test support ahead of this checkout's.
        path = os.pathsep.join(map(str, [checkout, Path(__file__).parents[2]]))
        command = [sys.executable, "-m", "tests.release.record", checkout]
        again = subprocess.run(command, cwd=checkout, env={**os.environ, "PYTHONPATH": path})
        sys.exit(again.returncode)

    frozen = _output("git", "-C", checkout, "ls-files", *FROZEN).splitlines()
    recording.write("files.json", {name: surface.file_hash(checkout / name) for name in frozen})
    recording.write("surface.json", surface.facts(checkout))
    with (
        tempfile.TemporaryDirectory() as folder,
        PrivateServers() as private,
        Provider(script.answer) as provider,
    ):
        user = User(Path(folder) / "project", private.servers, provider)
        recording.write("views.json", user.view_columns())
        with private.fresh_servers() as idle_servers:
            recording.write("tasks.json", user.task_fingerprints(idle_servers))
        with user.running_a_fleet(Path(folder) / "logs"):
            record_sweeps(user)


def record_sweeps(user):
    user.cli("run", "finished.yaml")
    user.rescore_strictly()
    user.cli("run", "bundled.yaml", *ONE_TASK)
    user.cli("run", "half-judged.yaml", "--name", "baseline")
    stopped = []
    for way in ("resume", "run"):
        stopped.append(pause_midway(user, "paused", way, _is_mid_run, held_count=8))
        stopped.append(pause_midway(user, "half-judged", way, _is_before_verdict, held_count=2))
    recording.write("database.sql.xz", dump(user))
    recording.write("json_keys.json", {name: user.json_keys(name) for name in JSON_COMMANDS})

    requests, outcomes = {}, {}
    for sweep in stopped:
        with user.watching_requests() as requests[sweep]:
            user.resume(sweep)
        outcomes[sweep] = user.outcomes(sweep)
    for spec in REQUEST_SPECS:
        requests[spec] = user.requests_of(spec)
        outcomes[spec] = user.outcomes(f"new-{spec}")
    outcomes["simulated"] = user.simulate()
    recording.write("requests.json.xz", requests)
    recording.write("outcomes.json", outcomes)


def _is_mid_run(request):
    """The second task's runs stop after one reply, and the third task's after two."""
    if request.role != "agent":
        return False
    third_is_due = "third time" in request.text and script.has_made(request, script.GOOD_CALLS)
    return script.SECOND_TASK in request.text or third_is_due


def _is_before_verdict(request):
    """The second task stops after the judge's unusable answer, and the third before any."""
    if request.role == "judge":
        return script.SECOND_TASK in request.text
    return "third time" in request.text and script.has_made(request, script.BAD_CALLS)


def pause_midway(user, spec, way, should_hold, held_count):
    """Pause while the chosen requests are in flight, and then let their replies arrive."""
    sweep, held, paused = f"{spec}-then-{way}", [], threading.Event()

    def answer(request):
        if should_hold(request):
            held.append(request)
            paused.wait()
        return script.answer(request)

    def count(outcome):
        return [row[0] for row in user.outcomes(sweep).values()].count(outcome)

    user.provider.script = answer
    user.cli("submit", f"{spec}.yaml", "--name", sweep)
    wait_until(lambda: len(held) == held_count == count("running"))
    user.cli("pause", sweep)
    # A worker learns of a pause when it renews its leases. The second renewal shows that it has.
    renewals = set()
    leases = "SELECT min(lease_expires_at) AS at FROM store.jobs"
    wait_until(lambda: renewals.add(user.query(leases)[0]["at"]) or len(renewals) > 2)
    paused.set()
    wait_until(lambda: count("running") == 0)
    user.provider.script = script.answer
    assert count("pending") == held_count, user.outcomes(sweep)
    return sweep


def dump(user):
    (programs,) = user.query("SELECT setting FROM pg_config WHERE name = 'BINDIR'")
    options = ("--rows-per-insert=100", "--no-owner", "--no-privileges")
    # A worker that is not there must not look alive to whoever restores this.
    text = _output(
        Path(programs["setting"]) / "pg_dump",
        *options,
        "--exclude-table-data=store.workers",
        user.servers.database_url,
    )
    # Only psql reads backslash commands, and some settings exist only in newer servers.
    text = re.sub(r"(?m)^(\\(un)?restrict \w+|SET \w+_timeout = 0;|-- Dumped .*)\n", "", text)
    text = text.replace(f"@{socket.gethostname()}", "@host")
    return text.replace(user.provider.url, recording.PROVIDER_URL).replace(
        str(user.folder), "/project"
    )


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
