"""The one detached process that owns a local stack.

It keeps Postgres and Redis running while anybody uses them, and the services while anybody who
asked for a pool stays. It holds the home's lock for its whole life, so there is never a second.
"""

import logging
import os
import select
import signal
import socket
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from sweepbench.errors import SweepbenchError
from sweepbench.local import control
from sweepbench.local.control import Channel
from sweepbench.local.home import Home
from sweepbench.local.pools import Pools
from sweepbench.local.processes import Backoff, identity
from sweepbench.local.services import ServiceKeeper
from sweepbench.settings import Servers

log = logging.getLogger("sweepbench.supervisor")

_BUSY_TICK_SECONDS = 0.02
_IDLE_TICK_SECONDS = 0.25
# After `down`, how long running commands get to finish before the servers stop.
_GRACE_SECONDS = 10
# A command that has to wait longer than this for the stack to stop is told why.
_QUIET_SECONDS = 3


@dataclass
class _Peer:
    channel: Channel
    joined: bool = False
    pool: control.WantPool | None = None
    leaving_since: float | None = None
    told_to_wait: bool = False


class Supervisor:
    def __init__(self, home: Home, listener: socket.socket) -> None:
        self._home = home
        self._identity = identity(home.run)
        self._listener = listener
        self._postgres, self._redis = home.postgres(), home.redis()
        self._backoffs = {self._postgres: Backoff(), self._redis: Backoff()}
        self._services = ServiceKeeper(home, self._note)
        self._pools = Pools()
        self._peers: list[_Peer] = []
        self._keeps_servers = self._keeps_services = False
        self._told_to_stop = False
        self._down_since: float | None = None

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        final_message: control.Message = control.Farewell(os.getpid())
        try:
            self._serve()
        except (SweepbenchError, OSError) as error:
            log.error("%s", error)
            final_message = control.Failed(str(error))
        except Exception:
            log.exception("The supervisor failed")
            final_message = control.Failed(
                f"The local stack failed. See {self._home.log('supervisor')}"
            )
        self._services.serve([])
        self._services.kill_all()
        self._redis.stop()
        self._postgres.stop()
        log.info("Stopped")
        if isinstance(final_message, control.Failed):
            self._accept()
        for peer in self._peers:
            # The others find their connection closed, and start a supervisor of their own.
            if peer.joined or peer.leaving_since or isinstance(final_message, control.Failed):
                peer.channel.send(final_message)

    def _serve(self) -> None:
        self._services.stop_orphans()
        self._postgres.start()
        self._redis.start()
        log.info("Postgres is on port %d, Redis on %d", self._postgres.port, self._redis.port)
        servers = Servers(self._postgres.url(), self._redis.url())
        while self._home_exists():
            self._handle_messages(servers)
            if self._told_to_stop:
                self._go_down()
            self._serve_pools(servers)
            self._services.maintain(servers)
            if not self._servers_are_wanted and not self._services.is_draining:
                return
            self._restart_dead_servers()
            self._release_leaving_peers()
        log.warning("%s is gone", self._home.run)
        self._go_down()

    def _on_signal(self, *_: object) -> None:
        self._told_to_stop = True

    def _home_exists(self) -> bool:
        try:
            return identity(self._home.run) == self._identity
        except FileNotFoundError:
            return False

    @property
    def _staying(self) -> list[_Peer]:
        return [peer for peer in self._peers if peer.leaving_since is None]

    @property
    def _services_are_wanted(self) -> bool:
        wanted = self._keeps_services or any(not pool.held for pool in self._requested_pools)
        return wanted and self._down_since is None

    @property
    def _requested_pools(self) -> list[control.WantPool]:
        return [peer.pool for peer in self._staying if peer.pool and self._down_since is None]

    @property
    def _servers_are_wanted(self) -> bool:
        if self._down_since is None:
            return self._keeps_servers or bool(self._staying)
        in_grace = time.monotonic() - self._down_since < _GRACE_SECONDS
        return in_grace and any(peer.joined for peer in self._staying)

    def _serve_pools(self, servers: Servers) -> None:
        if self._services_are_wanted:
            self._pools.end_idle({p.name for p in self._requested_pools}, servers.database_url)
            self._services.serve(list(self._pools.running.values()))
        else:
            self._pools = Pools()
            self._services.serve(self._requested_pools)

    def _handle_messages(self, servers: Servers) -> None:
        tick = _BUSY_TICK_SECONDS if self._services.is_draining else _IDLE_TICK_SECONDS
        channels = [peer.channel for peer in self._peers]
        sources: list[Channel | socket.socket] = [self._listener, *channels]
        readable = select.select(sources, [], [], tick)[0]
        self._accept()
        for peer in list(self._peers):
            if peer.channel in readable and peer in self._peers:
                for message in peer.channel.arrived():
                    self._answer(peer, message, servers)
                if not peer.channel.is_open:
                    self._drop(peer)

    def _accept(self) -> None:
        while select.select([self._listener], [], [], 0)[0]:
            connection = self._listener.accept()[0]
            connection.settimeout(0.1)  # A command that is frozen must not hold the rest up.
            self._peers.append(_Peer(Channel(connection)))

    def _drop(self, peer: _Peer) -> None:
        peer.channel.close()
        self._peers.remove(peer)

    def _answer(self, peer: _Peer, message: control.Message, servers: Servers) -> None:
        send = peer.channel.send
        match message:
            case control.Leave():
                peer.leaving_since = time.monotonic()
            case control.Down():
                peer.leaving_since = time.monotonic()
                self._go_down()
            case control.Ask():
                send(control.Status(*self._services.addresses()))
            case control.Failed():
                send(message)
            case _ if self._down_since is not None:
                send(control.Note("The local stack is stopping; waiting for it."))
            case control.WantPool(held=True):
                peer.pool = message
            case control.Join():
                peer.joined = True
                self._take_over_head_start(peer)
                send(control.Joined(servers.database_url, servers.redis_url))
            case control.WantPool():
                for early in self._peers:
                    early.pool = None if early.pool and early.pool.held else early.pool
                peer.pool = message
                self._pools.add(message)
                self._serve_pools(servers)
                send(control.Status(*self._services.addresses()))
            case control.Keep():
                self._keeps_servers = True
                self._keeps_services |= peer.pool is not None and not peer.pool.held
                send(control.Status(*self._services.addresses()))

    def _take_over_head_start(self, user: _Peer) -> None:
        """A command that joins replaces its own head-start connection, so that it counts once."""
        for early in [peer for peer in self._peers if peer.pool and not peer.joined]:
            user.pool = early.pool
            self._drop(early)

    def _go_down(self) -> None:
        if self._down_since is None:
            self._down_since = time.monotonic()
            for peer in self._staying:
                if peer.joined:
                    peer.channel.send(control.Down())

    def _restart_dead_servers(self) -> None:
        """This goes on while workers drain, since they need Postgres to store paid replies."""
        for server, backoff in self._backoffs.items():
            if server.is_running or not backoff.is_due:
                continue
            self._note(f"The local {server.name} stopped; starting it again. See {server.log}")
            try:
                server.start()
            except (SweepbenchError, OSError) as error:
                self._note(str(error))
            backoff.started()
            backoff.failed()

    def _release_leaving_peers(self) -> None:
        last_workers_drain = self._services.is_draining and not self._services_are_wanted
        for peer in list(self._peers):
            if peer.leaving_since is None:
                continue
            if self._down_since is None:
                may_go = self._servers_are_wanted and not last_workers_drain
            else:
                # `down` itself waits until everything has stopped, as does the last user.
                may_go = peer.joined and self._servers_are_wanted
            if may_go:
                peer.channel.send(control.Farewell(None))
                self._drop(peer)
            elif not peer.told_to_wait and time.monotonic() - peer.leaving_since > _QUIET_SECONDS:
                peer.told_to_wait = True
                peer.channel.send(
                    control.Note(
                        "Waiting for the workers to store their calls in flight. "
                        "Ctrl-C leaves them to finish and stop in the background."
                    )
                )

    def _note(self, text: str) -> None:
        log.info("%s", text)
        for peer in self._staying:
            if peer.joined:
                peer.channel.send(control.Note(text))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    Supervisor(Home(Path(sys.argv[1])), socket.socket(fileno=int(sys.argv[2]))).run()
