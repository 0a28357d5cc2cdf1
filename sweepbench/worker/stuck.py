"""Ends a process in which one thread never releases the GIL, as in a runaway regular expression.

No time limit written in Python can act then. So a thread keeps resetting a timer, and the kernel
ends the process if the resets stop. The timer counts CPU time, so a process that was only frozen or
starved wakes up unharmed, and can store the replies that it holds.
"""

import faulthandler
import signal
import threading
import time

from sweepbench.settings import Timing

_lock = threading.Lock()
_disarmed = threading.Event()


def die_if_stuck(timing: Timing) -> None:
    # By this time the process has missed its heartbeats, and has lost its jobs anyway.
    cpu_seconds = 2 * timing.lease_seconds

    def keep_resetting_timer() -> None:
        while True:
            with _lock:
                if _disarmed.is_set():
                    return
                signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
            time.sleep(0.25)

    # Logs where each thread is, and then lets the signal end the process. Neither needs the GIL.
    faulthandler.register(signal.SIGVTALRM, chain=True)
    threading.Thread(target=keep_resetting_timer, name="watchdog", daemon=True).start()


def disarm() -> None:
    """Call this before an exec: the timer would survive it, and kill the new program."""
    with _lock:
        _disarmed.set()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
