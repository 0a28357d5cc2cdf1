"""Programs are fetched through the mirror that rattler's configuration names."""

import hashlib
import io
import json
import tarfile
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import rattler

from sweepbench.system import binaries

PACKAGE = {"name": "mirrored", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch"}


def write_channel(folder):
    """A conda channel with one package, which conda-forge does not have."""
    paths = {"paths_version": 1, "paths": [{"_path": "bin/mirrored", "path_type": "hardlink"}]}
    files = {
        "info/index.json": PACKAGE,
        "info/paths.json": paths,
        "bin/mirrored": "from the mirror",
    }
    package = folder / "noarch" / "mirrored-1-0.tar.bz2"
    for subdir in ("noarch", str(rattler.Subdir.current())):
        (folder / subdir).mkdir(parents=True)
        (folder / subdir / "repodata.json").write_text('{"packages": {}}')
    with tarfile.open(package, "w:bz2") as archive:
        for name, value in files.items():
            member, content = tarfile.TarInfo(name), json.dumps(value).encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    record = PACKAGE | {"sha256": hashlib.sha256(package.read_bytes()).hexdigest()}
    package.with_name("repodata.json").write_text(json.dumps({"packages": {package.name: record}}))


@pytest.fixture
def mirror(tmp_path):
    write_channel(tmp_path / "channel")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "channel")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def home(monkeypatch):
    """It is open to all, since root keeps its cache elsewhere if its home is closed."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("HOME", folder)
        monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
        monkeypatch.setenv("XDG_CONFIG_HOME", f"{folder}/.config")
        yield Path(folder).resolve()


def test_a_program_comes_from_the_mirror(mirror, home):
    config = home / ".config/rattler/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f'[mirrors]\n"{rattler.Channel("conda-forge").base_url}" = ["{mirror}"]\n')

    programs = binaries.fetch("mirrored", ("mirrored",))

    assert programs.is_relative_to(home)
    assert "from the mirror" in (programs / "mirrored").read_text()
