"""Linux's descriptors for processes, which stay true when a process id is used again.

`os.pidfd_open` and `signal.pidfd_send_signal` do the same, but a Python that was built for old
kernels, such as conda-forge's, has neither.
"""

import ctypes
import os
import signal

# These numbers are the same on x86 and Arm.
_PIDFD_SEND_SIGNAL = 424
_PIDFD_OPEN = 434

_libc = ctypes.CDLL(None, use_errno=True)


def open_process(pid: int) -> int:
    """A descriptor that becomes readable when the process ends."""
    return _system_call(_PIDFD_OPEN, pid, 0)


def kill(descriptor: int) -> None:
    """Raises `ProcessLookupError` if the process is gone."""
    _system_call(_PIDFD_SEND_SIGNAL, descriptor, signal.SIGKILL, 0, 0)


def _system_call(*arguments: int) -> int:
    result: int = _libc.syscall(*map(ctypes.c_long, arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
