"""Rewrites `recorded/N/` by running release N, whose commit is in `releases.py`.

git worktree add --detach ../release2 b2253a3
python -m tests.release.record ../release2
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import zipfile
from itertools import count
from pathlib import Path

import sweepbench
from tests.release import script, surface
from tests.release.releases import PROVIDER_URL, RELEASE_1, RELEASES
from tests.release.user import ABLATION, RERUN_SPECS, User
from tests.support.fleet import wait_until
from tests.support.provider import Provider
from tests.support.servers import PrivateServers

FROZEN = ("migrations/sql", "migrations/versions", "datasets", "domains")


def main(checkout):
    commit = _output("git", "-C", checkout, "rev-parse", "HEAD")
    release = next((each for each in RELEASES if commit.startswith(each.commit)), None)
    if release is None:
        sys.exit(f"{checkout} is not a checkout of a release.")
    if not Path(sweepbench.__file__).is_relative_to(checkout):
        sys.exit(_start_again_in(checkout))

    frozen = _output("git", "-C", checkout, "ls-files", *FROZEN).splitlines()
    release.write("files.json", {name: surface.file_hash(checkout / name) for name in frozen})
    release.write("surface.json", surface.facts(checkout))
    with (
        tempfile.TemporaryDirectory() as folder,
        PrivateServers() as private,
        Provider(script.answer) as provider,
    ):
        user = User(Path(folder) / "project", private.servers, provider)
        release.write("views.json", user.view_columns())
        with private.fresh_servers() as idle_servers:
            release.write("tasks.json", user.task_fingerprints(release.task_specs, idle_servers))
        with user.running_a_fleet(Path(folder) / "logs"):
            for sweep, arguments in release.finished.items():
                user.run(sweep, arguments)
            user.rescore_strictly()
            (record_release_1 if release is RELEASE_1 else record_release_2)(user, release)
    if release is not RELEASE_1:
        record_searches(release)


def _start_again_in(checkout):
    """With the release's package and test support, and this folder in place of its own."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tests").mkdir()
        (Path(folder) / "tests/release").symlink_to(Path(__file__).parent)
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        environment = {**os.environ, "PYTHONPATH": str(checkout), "PATH": path}
        command = [sys.executable, "-m", "tests.release.record", checkout]
        return subprocess.run(command, cwd=folder, env=environment).returncode


def record_release_1(user, release):
    for sweep, arguments in release.stopped.items():
        pause_midway(user, sweep, arguments)
    record_database(user, release)

    outcomes = {}
    for sweep in release.stopped:
        user.resume(sweep)
        outcomes[sweep] = user.outcomes(sweep)
    outcomes |= {spec: user.run_anew(spec) for spec in RERUN_SPECS}
    outcomes["simulated"] = user.simulate()
    release.write("outcomes.json", outcomes)


def record_release_2(user, release):
    user.cli("explain", "misled", "--ablate", "--yes")
    passed = "SELECT job_id FROM runs WHERE sweep = 'finished' AND outcome = 'passed' "
    first, second, *_ = user.query(passed + "AND task_id = 'first' ORDER BY 1")
    user.cli("label", first["job_id"], "--fail", "--by", "Zoë", "--note", "It was brusque.")
    user.cli("label", second["job_id"], "--fail", "--by", "Zoë", "--criterion", "très poli")
    record_archive(user, release, "finished")

    *midway, (unbegun, reusing) = release.stopped.items()
    for sweep, arguments in midway:
        pause_midway(user, sweep, arguments)
    user.fleet.workers[0].stop()
    user.cli("submit", *reusing.split(), "--name", unbegun)
    user.cli("pause", unbegun)
    # As an upgrade finds a sweep whose workers were drained.
    user.cli("submit", "simulated.yaml", "--max-tasks", "2", "--name", "active")
    record_database(user, release)

    user.fleet.start_worker(concurrency=16)
    user.wait_for("active")
    for sweep in release.stopped:
        user.resume(sweep)
    outcomes = {sweep: user.outcomes(sweep) for sweep in (*release.stopped, "active")}
    release.write("outcomes.json", outcomes)


def record_searches(release):
    """In a database of their own: a paused stop rule, and an ablation between two stages."""
    with (
        tempfile.TemporaryDirectory() as folder,
        PrivateServers() as private,
        Provider(script.answer) as provider,
    ):
        user = User(Path(folder) / "project", private.servers, provider)
        with user.running_a_fleet(Path(folder) / "logs"):
            pause_midway(user, "stopping", "stopping.yaml")
            user.run("misled", "misled.yaml")
            command = user.fleet.start("explain", "misled", "--ablate")
            wait_until(lambda: user.query(ABLATION))
            command.kill()
            [ablation] = (row["sweep"] for row in user.query(ABLATION))
            user.wait_for(ablation)
            release.write("searches.sql.xz", dump(user))
            for sweep, file in (("stopping",) * 2, ("misled",) * 2, (ablation, "ablation")):
                record_archive(user, release, sweep, file)

            user.resume("stopping")
            user.cli("explain", "misled", "--ablate")
            release.write(
                "searches.json", {s: user.cell_outcomes(s) for s in ("stopping", ablation)}
            )


def record_database(user, release):
    release.write("database.sql.xz", dump(user))
    commands = release.json_commands.items()
    release.write("json_keys.json", {name: user.json_keys(name, code) for name, code in commands})


def record_archive(user, release, sweep, file=None):
    user.cli("archive", sweep, "--out", f"{sweep}.zip")
    with (
        zipfile.ZipFile(user.folder / f"{sweep}.zip") as written,
        zipfile.ZipFile(release.path(f"{file or sweep}.zip"), "w") as kept,
    ):
        for member in written.infolist():
            kept.writestr(member, _without_this_machine(user, written.read(member).decode()))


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


def _is_about_one_item():
    chosen = {}
    return lambda request: chosen.setdefault("item", request.item) == request.item


def _after_requests(number):
    seen = count(1)
    return lambda request: next(seen) > number


def pause_midway(user, sweep, arguments):
    """Pause while the chosen requests are in flight, and then let their replies arrive."""
    should_hold, held_count = {
        "paused": (_is_mid_run, 8),
        "half-judged": (_is_before_verdict, 2),
        "conversation": (lambda request: request.model == "customer", 1),
        # One run ends, and the other stops after its first reply.
        "program": (_is_about_one_item(), 1),
        # The first look, which is four runs at each count, ends.
        "breaking": (_after_requests(16), 1),
        # The first count ends, and the second is under way.
        "stopping": (_after_requests(14), 1),
    }[sweep.partition("-then-")[0]]
    held, paused = [], threading.Event()

    def answer(request):
        if request.role != "probe" and should_hold(request):
            held.append(request)
            paused.wait()
        return script.answer(request)

    def jobs(outcome):
        return [row[0] for row in user.outcomes(sweep).values()].count(outcome)

    user.provider.script = answer
    user.cli("submit", *arguments.split(), "--name", sweep)
    wait_until(lambda: held_count <= len(held) == jobs("running"), what=f"{sweep} to be midway")
    user.cli("pause", sweep)
    # A worker learns of a pause when it renews its leases. The second renewal shows that it has.
    renewals = set()
    leases = "SELECT min(lease_expires_at) AS at FROM store.jobs"
    wait_until(lambda: renewals.add(user.query(leases)[0]["at"]) or len(renewals) > 2)
    paused.set()
    wait_until(lambda: jobs("running") == 0)
    user.provider.script = script.answer
    assert jobs("pending") >= held_count, user.outcomes(sweep)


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
    return _without_this_machine(user, text)


def _without_this_machine(user, text):
    text = text.replace(f"@{socket.gethostname()}", "@host")
    return text.replace(user.provider.url, PROVIDER_URL).replace(str(user.folder), "/project")


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
