"""Looks at a local stack from outside, by other means than the stack's own."""

import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from sweepbench.db.connection import Database
from sweepbench.local.stack import stop_stack
from tests.support.fleet import SHORT_TIMINGS, Process, wait_until

_USER = """
import sys, time
from sweepbench.local.project import pool_request
from sweepbench.local.stack import local_stack
try:
    # Twice over, as `run` does: first for the servers, then for the workers.
    pool = pool_request(1, 2) if "services" in sys.argv else None
    with local_stack(), local_stack(pool):
        print("joined", flush=True)
        while True:
            time.sleep(0.05)
except KeyboardInterrupt:
    print("interrupted")
"""


class Home:
    def __init__(self, path):
        self.path = path
        self.commands = []

    def processes(self, word=""):
        """The stack's processes all work inside its home. `word` picks by command line."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if Path(process.cwd()).is_relative_to(self.path) and word in " ".join(
                    process.cmdline()
                ):
                    found.append(process)
        return found

    def start(self, *command, **options):
        log = self.path.parent / f"command-{len(self.commands)}.log"
        self.commands.append(Process(command, log, cwd=self.path.parent, **options))
        return self.commands[-1]

    def start_user(self, *arguments):
        """A command that uses the stack until it gets SIGINT."""
        return self.start(sys.executable, "-c", _USER, *arguments)


def wait_for_text(command, text):
    wait_until(lambda: text in command.log or not command.is_running, what=repr(text))
    assert text in command.log


def query(stack, statement):
    with closing(Database(stack.servers.database_url)) as db:
        return db.run_with_retry(statement)


@contextmanager
def local_home(path):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"SWEEPBENCH_HOME": str(path), **SHORT_TIMINGS}.items():
            patch.setenv(name, value)
        home = Home(path.resolve())
        try:
            yield home
        finally:
            for command in home.commands:
                command.kill(descendants=False)
            stop_stack()
