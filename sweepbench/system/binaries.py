"""Fetches programs from conda-forge, once, into a cache that all local stacks and workers share."""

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

_ROOTS_CACHE = Path("/var/cache/sweepbench")
_FETCH_SECONDS = 900
_COMPLETE = ".complete"


class FetchFailed(SweepbenchError):
    pass


def fetch(
    name: str, packages: tuple[str, ...], *, on_download: Callable[[], None] = lambda: None
) -> Path:
    """Install the packages under this name unless that was done before. Returns their `bin`."""
    if not is_cached(name):
        on_download()
        _install_in_child(name, packages)
    return _folder(name) / "bin"


def is_cached(name: str) -> bool:
    return (_folder(name) / _COMPLETE).exists()


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder of the cache. One process fills it, once, while the others wait."""
    folder = _folder(name)
    if not is_cached(name):
        from filelock import FileLock  # Here, because it is slow to import and seldom needed.

        _make_reachable(folder.parent)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not is_cached(name):
                fill(folder)
                (folder / _COMPLETE).touch()
    return folder


def _folder(name: str) -> Path:
    return _cache() / f"{name}-{platform.machine()}"


def _cache() -> Path:
    """Under root, the programs run as another user, to whom root's home is usually closed."""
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


def _install_in_child(name: str, packages: tuple[str, ...]) -> None:
    """A child has its own umask and threads, and keeps the lock even if this process is killed."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, name, *packages],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            umask=0o022,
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
    # Mirrors, proxies and credentials come from the files that rattler's other tools read.
    config = rattler.Config.load_from_default_locations("sweepbench")
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway.from_config(config, cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=False, config=config
    )
    shutil.rmtree(downloads, ignore_errors=True)


if __name__ == "__main__":
    import asyncio

    status = 0
    try:
        cached_folder(sys.argv[1], lambda prefix: asyncio.run(_install(prefix, sys.argv[2:])))
    except Exception as error:
        print(" ".join(str(error).split()) or repr(error), file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # A normal exit is unsafe while rattler's threads still run.
