"""The `improve` and `rescore` commands of a chaos run, each run again until it succeeds."""

import json
import re
import signal
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.chaos.keys import KEY, key_for
from benchmarks.chaos.work import commands_of, work_of
from sweepbench.errors import Exit

# After these, the manual tells the user to run the command again: (why, exit code, its words).
_STOPS = (
    ("killed", -signal.SIGKILL, ""),
    ("stopped by Postgres", Exit.BAD_INPUT, "Postgres (cannot be reached|takes no writes)"),
    ("paused", Exit.INCOMPLETE, "(was|is) paused"),
)
_MOST_FAILURES = 5
# The rest of the result holds times, a hash of the provider's address, and the cost of probes.
_FOUND = ("verdict", "edits", "gain", "ci_low", "ci_high", "test_tasks", "candidates", "runs")


@dataclass(eq=False)
class Command:
    sweep: str
    arguments: tuple
    # It is killed when its sweep has made each of these numbers of calls.
    kill_at: list = field(default_factory=list)
    process: Any = None


class Commands:
    def __init__(self, fleet, provider):
        self._fleet, self._provider = fleet, provider
        self.unfinished = []
        # By command and why, how often one was run again.
        self.stops = Counter()
        # The output of each that ended in any other way.
        self.failures = []
        # By sweep, the different results that its `improve` commands printed.
        self.improvements = {}

    def add(self, sweep, random=None):
        """With `random`, they are killed in the first half of their work, and in the second."""
        half = work_of(sweep).calls_of_commands // 2
        kill_at = [start + random.randint(1, half) for start in (0, half)] if random else []
        for arguments in commands_of(sweep, self._fleet.logs, self._provider):
            self.unfinished.append(Command(sweep, arguments, list(kill_at)))

    def run_twice_at_once(self):
        once = {command.arguments: command for command in self.unfinished if command.process}
        self.unfinished += [replace(command, kill_at=[], process=None) for command in once.values()]

    def have_ended(self, sweep):
        return all(command.sweep != sweep for command in self.unfinished)

    def tend(self, *, may_start):
        for command in list(self.unfinished):
            calls = self._provider.script.calls[command.sweep]
            if command.process is None:
                if may_start and self._has_its_input(command):
                    # It belongs to no pool, so a call that it made itself would count as crossing.
                    key = {KEY: key_for("none", command.arguments[0])}
                    command.process = self._fleet.start(*command.arguments, environment=key)
            elif not command.process.is_running:
                self._note_end(command)
            elif command.kill_at and calls >= command.kill_at[0]:
                del command.kill_at[0]
                command.process.kill()

    def _has_its_input(self, command):
        statement = "SELECT FROM store.sweeps WHERE name = %(name)s AND state <> 'finished'"
        return not self._fleet.db.run_with_retry(statement, name=command.sweep)

    def _note_end(self, command):
        process, command.process = command.process, None
        code, name, said = process.wait(), command.arguments[0], " ".join(process.log.split())
        if code == Exit.DONE:
            self.unfinished.remove(command)
            if name == "improve":
                printed = json.loads(re.search(r"^\{$.*^\}$", process.log, re.M | re.S)[0])
                found = {key: printed[key] for key in _FOUND}
                if found not in (known := self.improvements.setdefault(command.sweep, [])):
                    known.append(found)
        elif whys := [why for why, its, words in _STOPS if its == code and re.search(words, said)]:
            self.stops[name, whys[0]] += 1
        else:
            self.failures.append(f"{process.log_path.name} ended with code {code}: {said[-500:]}")
            if len(self.failures) > _MOST_FAILURES:
                raise RuntimeError("\n".join(self.failures))
