"""The real PgBouncer in transaction mode, on loopback, in front of a test's Postgres."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import make_url

from tests.support.fleet import wait_until

# Where `make test` unpacks it if the system has none.
_UNPACKED = Path(sys.prefix) / "pgbouncer"


@contextmanager
def pgbouncer(database_url, folder):
    """Yields the URL of the same database, through a pool of fewer sessions than clients."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path=_UNPACKED / "usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed; `make test` fetches it on Debian")
    url = make_url(database_url)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (settings := folder / "pgbouncer.ini").write_text(
        f"[databases]\n{url.database} = host={url.host} port={url.port} "
        f"user={url.username} password={url.password}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 5\nserver_round_robin = 1\n"
    )
    libraries = os.pathsep.join(map(str, [*_UNPACKED.glob("usr/lib/*"), *_UNPACKED.glob("lib/*")]))
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen(
        [program, "--quiet", *as_user, settings], env={"LD_LIBRARY_PATH": libraries}
    ) as process:
        try:
            wait_until(lambda: _listens(port), what="PgBouncer")
            yield url.set(port=port).render_as_string(hide_password=False)
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
