"""What the supervisor tells a service through its environment."""

import os
import sys

# Set for every service, and inherited by what it starts, so that orphans can be found.
MARK = "SWEEPBENCH_LOCAL_SERVICE"
# Set for a service that is to load its code before it is known whether there is work for it.
HELD = "SWEEPBENCH_LOCAL_HELD"


def await_release() -> None:
    """A held service starts when stdin has data, and exits on EOF."""
    # The variable is removed, so that a worker that restarts itself does not wait again.
    if os.environ.pop(HELD, None) and not sys.stdin.buffer.read():
        sys.exit()
