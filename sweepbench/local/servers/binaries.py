"""Fetches programs from conda-forge, once, into a cache that every local stack shares."""

import os
import platform
import shutil
import stat
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from sweepbench.errors import SweepbenchError
from sweepbench.local.files import locked
from sweepbench.settings import DATABASE_URL, REDIS_URL

_ROOTS_CACHE = Path("/var/cache/sweepbench")
# A data folder belongs to one major version of Postgres, so the cache's folder names it too.
_SERVERS_FOLDER = "postgres17-redis"
_SERVERS = ("postgresql 17.*", "redis-server >=7")
_FETCH_SECONDS = 900

USE_YOUR_OWN = f"To use servers of your own instead, set {DATABASE_URL} and {REDIS_URL}."


class FetchFailed(SweepbenchError):
    pass


def server_binaries(notify: Callable[[str], None] = lambda message: None) -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    try:
        return fetch(
            _SERVERS_FOLDER,
            _SERVERS,
            on_download=lambda: notify("Fetching Postgres and Redis from conda-forge, once."),
        )
    except (FetchFailed, OSError) as error:
        raise SweepbenchError(
            f"Could not fetch Postgres and Redis for the local stack: {error}\n"
            f"Check the network and try again. {USE_YOUR_OWN}"
        ) from None


def fetch(
    name: str, packages: tuple[str, ...], *, on_download: Callable[[], None] = lambda: None
) -> Path:
    """Install the packages under this name unless that was done before. Returns their `bin`."""
    cache = _cache()
    prefix = cache / f"{name}-{platform.machine()}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    _make_reachable(cache)
    with locked(cache / f"{name}.lock") as lock:
        if not complete.exists():
            on_download()
            _install_apart(prefix, packages, lock)
            complete.touch()
    return prefix / "bin"


def _cache() -> Path:
    """Under root, Postgres runs as another user, to whom root's home is usually closed."""
    own = user_cache_path("sweepbench").resolve()
    if os.geteuid() != 0:
        return own
    existing = [folder for folder in (own, *own.parents) if folder.exists()]
    return own if all(f.stat().st_mode & stat.S_IXOTH for f in existing) else _ROOTS_CACHE


def _make_reachable(folder: Path) -> None:
    if not folder.exists():
        _make_reachable(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _install_apart(prefix: Path, packages: tuple[str, ...], lock: int) -> None:
    """Install in a child process, so that its umask and rattler's threads do not affect us."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(prefix), *packages],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            umask=0o022,
            # If this process is killed, the next one must still wait for the child.
            pass_fds=[lock],
            timeout=_FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise FetchFailed(f"the download took over {_FETCH_SECONDS} seconds") from None
    if done.returncode != 0:
        raise FetchFailed(done.stderr.strip() or f"exit code {done.returncode}")


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    downloads = prefix.with_name(f"{prefix.name}.downloads")
    shutil.rmtree(prefix, ignore_errors=True)
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads, ignore_errors=True)


if __name__ == "__main__":
    import asyncio

    status = 0
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        print(" ".join(str(error).split()) or repr(error), file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # A normal exit is unsafe while rattler's threads still run.
