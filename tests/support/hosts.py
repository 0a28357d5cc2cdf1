"""Hosts on a network of their own, made of namespaces. Nothing in it has a route to the outside.

with private_network() as network, PrivateServers(also_listen_on=ADDRESS) as private:
    host = network.add_host()
    fleet.start_worker(prefix=host.prefix)
    host.cut_off()
"""

import ctypes
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Of the caller, as the hosts see it.
ADDRESS = "10.77.0.1"
_CLONE_NEWNET = 0x40000000
_TRIAL = "ip link add net0 type bridge && ip link add one type veth peer name two"


def can_make_hosts():
    if not all(map(shutil.which, ("ip", "unshare", "nsenter"))):
        return False
    trial = subprocess.run(["unshare", "--net", "--uts", "sh", "-c", _TRIAL], capture_output=True)
    return trial.returncode == 0


@contextmanager
def private_network():
    """Moves this thread, and all that it starts from now on, into a new network namespace."""
    libc = ctypes.CDLL(None, use_errno=True)
    with ExitStack() as undo:
        home = undo.enter_context(Path("/proc/thread-self/ns/net").open("rb"))
        if libc.unshare(_CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        undo.callback(libc.setns, home.fileno(), _CLONE_NEWNET)
        _ip("link set lo up", "link add net0 address 02:00:00:00:00:01 type bridge")
        _ip(f"addr add {ADDRESS}/24 dev net0", "link set net0 up")
        yield Network(undo)


class Network:
    def __init__(self, undo):
        self._undo, self._hosts = undo, 0

    def add_host(self):
        self._hosts += 1
        name = f"host{self._hosts}"
        # The namespaces last as long as this process, which ends when its input is closed.
        keeper = self._undo.enter_context(
            subprocess.Popen(
                ["unshare", "--net", "--uts", "sh", "-ec", f"hostname {name}; echo; exec cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        assert keeper.stdout.readline(), f"{name} could not be made"
        return Host(name, f"10.77.0.{self._hosts + 1}", keeper.pid)


class Host:
    def __init__(self, name, address, pid):
        self.name, self.address = name, address
        self.prefix = ("nsenter", f"--target={pid}", "--net", "--uts")
        _ip(f"link add {name} type veth peer name eth0 netns {pid}", f"link set {name} up")
        inside = ("link set lo up", f"addr add {address}/24 dev eth0", "link set eth0 up")
        _ip(*inside, prefix=self.prefix)
        self.bring_back()

    def cut_off(self):
        """Its packets vanish, and neither side is told."""
        _ip(f"link set {self.name} nomaster")

    def bring_back(self):
        _ip(f"link set {self.name} master net0")


def _ip(*commands, prefix=()):
    for command in commands:
        subprocess.run([*prefix, "ip", *command.split()], check=True)
