import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest

from sweepbench.system.binaries import cached_folder


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    # Root uses only a cache that other users can reach, which pytest's folders are not.
    with TemporaryDirectory() as cache:
        Path(cache).chmod(0o755)
        monkeypatch.setenv("XDG_CACHE_HOME", cache)
        yield


def fill(folder):
    folder.mkdir(exist_ok=True)
    time.sleep(0.05)
    (folder / uuid4().hex).touch()


def test_a_folder_is_filled_once_and_nobody_gets_it_half_full():
    def files(_):
        return [path.name for path in cached_folder("tool", fill).glob("[!.]*")]

    with ThreadPoolExecutor(4) as pool:
        [only], *others = pool.map(files, range(4))
    assert others == [[only]] * 3


def test_a_fill_that_failed_is_tried_again():
    with pytest.raises(FileNotFoundError):
        cached_folder("tool", lambda folder: (folder / "missing").read_text())
    assert len(list(cached_folder("tool", fill).glob("[!.]*"))) == 1
