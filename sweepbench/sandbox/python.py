"""The Python that commands get: the worker's interpreter, with pytest and no other package.

The worker's own packages stay out of sight, since sweepbench's holds datasets and their answers.
"""

import compileall
import importlib.util
import re
import shutil
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from sweepbench.spec.record import fingerprint
from sweepbench.system.binaries import cached_folder

# Names the folder of a check's guard, which is then found even if the command replaces PYTHONPATH.
GUARD_VARIABLE = "SWEEPBENCH_GUARD"
_FIND_GUARD = f"import os, sys; sys.path[:0] = filter(None, [os.environ.get({GUARD_VARIABLE!r})])\n"
_PYTEST_MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_DISTRIBUTIONS = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")
_RARELY_USED = re.compile(r"pygments/lexers/(?!__init__|_mapping|python|diff)")
_PYTEST_SCRIPT = '#!/bin/sh\nexec python -P -m pytest "$@"\n'
# The sandbox has none of the worker's accounts or host names. These stand in for them.
ETC_FILES = {
    "passwd": "agent:x:1000:1000::/tmp:/bin/bash\n",
    "group": "agent:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}


@cache
def default_environment() -> Path:
    """A virtual environment in the cache. It is built on first use, without the network."""
    interpreter = Path(sys.executable).resolve()
    home = Path(sys.base_prefix).resolve() / "bin"
    content = [str(interpreter), sys.version, *map(version, _DISTRIBUTIONS), ETC_FILES, _FIND_GUARD]
    name = f"sandbox-python-{fingerprint(content)[:12]}"
    return cached_folder(name, lambda folder: _build(folder, interpreter, home))


def _build(folder: Path, interpreter: Path, home: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    packages = folder / f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    for made in (packages, folder / "bin", folder / "etc"):
        made.mkdir(parents=True)
    (folder / "lib64").symlink_to("lib")
    (folder / "pyvenv.cfg").write_text(f"home = {home}\ninclude-system-site-packages = false\n")
    for name in ("python", "python3"):
        # A copy that finds its libraries by a relative path would not start, so this is a link.
        (folder / "bin" / name).symlink_to(interpreter)
    (folder / "bin/pytest").write_text(_PYTEST_SCRIPT)
    (packages / "guard.pth").write_text(_FIND_GUARD)
    for name, text in ETC_FILES.items():
        (folder / "etc" / name).write_text(text)
    for name in _PYTEST_MODULES:
        _copy_module(name, packages)
    # The folder is read-only inside, so Python could not keep what it compiles there.
    compileall.compile_dir(packages, quiet=2, rx=_RARELY_USED)
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)


def _copy_module(name: str, packages: Path) -> None:
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"the module {name}, which pytest needs, is not installed")
    source = Path(spec.origin)
    if spec.submodule_search_locations:
        shutil.copytree(source.parent, packages / name, ignore=shutil.ignore_patterns("*.pyc"))
    else:
        shutil.copy(source, packages)


def installation_of(environment: Path) -> list[Path]:
    """The parts of the Python outside a virtual environment that it needs in order to start."""
    python = environment / "bin/python"
    if not python.is_symlink():
        return []
    # An installation is often reached through a link, such as one from 3.12 to 3.12.8.
    steps = [python]
    while steps[-1].is_symlink() and python.exists():
        steps.append(steps[-1].parent / steps[-1].readlink())
    outside = [step for step in steps if not step.is_relative_to(environment)]
    prefixes = dict.fromkeys(
        path.parent.parent for step in outside for path in (step, step.resolve())
    )
    parts = (prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64"))
    return [part for part in parts if part.is_dir()]
