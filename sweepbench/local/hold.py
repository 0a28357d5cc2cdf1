"""Lets a service load its code before it is known whether there will be work for it."""

import os
import sys

# Set for a service that the supervisor holds. Input releases it; the input's bare end dismisses it.
HELD = "SWEEPBENCH_LOCAL_HELD"


def await_release() -> None:
    # The variable is removed, so that a worker that restarts itself does not wait again.
    if os.environ.pop(HELD, None) and not sys.stdin.buffer.read():
        sys.exit()
