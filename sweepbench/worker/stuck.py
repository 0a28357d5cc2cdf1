"""Ends a process in which one thread lets no other run, as a runaway regular expression does.

No time limit can act then, and the process would hold its place for ever. The timer counts CPU
time, so a process that was only frozen or starved wakes up unharmed, and stores what it holds.
"""

import faulthandler
import signal
import threading
import time

from sweepbench.settings import Timing

_lock = threading.Lock()
_stood_down = threading.Event()


def die_if_stuck(timing: Timing) -> None:
    # By then its leases are long gone.
    cpu_seconds = 2 * timing.lease_seconds

    def put_off() -> None:
        while True:
            with _lock:
                if _stood_down.is_set():
                    return
                signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
            time.sleep(0.25)

    # Logs where each thread is, and then lets the signal end the process. Neither needs the GIL.
    faulthandler.register(signal.SIGVTALRM, chain=True)
    threading.Thread(target=put_off, name="pulse", daemon=True).start()


def stand_down() -> None:
    """Before an exec, which the timer would outlive."""
    with _lock:
        _stood_down.set()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
