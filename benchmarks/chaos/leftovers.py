"""Finds the processes and files that outlive the workers which made them."""

import time
from contextlib import suppress

import psutil

_GRACE_SECONDS = 10


class Leftovers:
    """`scratch` is the workers' TMPDIR, which is in the variables of most that they start."""

    def __init__(self, scratch):
        self.scratch = scratch
        self._orphans = set()

    def kill_alone(self, process):
        """kill -9 of this one process. Clearing away its children is left to sweepbench."""
        with suppress(psutil.NoSuchProcess):
            self._orphans.update(psutil.Process(process.pid).children(recursive=True))
        process.kill(descendants=False)

    def find(self):
        """The command lines of the processes, and the names of the files and folders."""
        deadline = time.monotonic() + _GRACE_SECONDS
        while (left := list(self._processes())) and time.monotonic() < deadline:
            time.sleep(0.1)
        return left, [path.name for path in self.scratch.iterdir()]

    def _processes(self):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process in self._orphans or str(self.scratch) in str(process.environ())
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    yield " ".join(process.cmdline())
