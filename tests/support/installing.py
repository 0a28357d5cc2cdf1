"""Builds sweepbench and installs it into a new environment, as a user would."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[2]

UV = (Path(sys.executable).with_name("uv"), "--quiet")
_PIP = (sys.executable, "-m", "pip", "--quiet")


def run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0 or not check, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def build_wheel(source, folder):
    _with_uv_or_pip(
        ["build", "--wheel", "-o", folder], ["wheel", "--no-deps", "-w", folder, "."], source
    )
    [wheel] = folder.glob("*.whl")
    return wheel


def install(requirement, folder, *options, python=sys.executable, constrained=True):
    """Make an environment in the folder, with none of the test tools. Returns its `bin`."""
    run(python, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    target = ["--python", folder / "bin" / "python"]
    pins = ["--constraint", ROOT / "constraints.txt"] if constrained else []
    what = ["install", *pins, *options, requirement]
    _with_uv_or_pip(["pip", *what, *target], [*target, *what], folder)
    if constrained and python == sys.executable:
        _copy_bytecode(folder)
    return folder / "bin"


def _copy_bytecode(folder):
    """Compiling the libraries again would be most of the first commands' time.

    Python uses a copy only where the source has the same size and time, as uv's files do.
    """
    ours = Path(sysconfig.get_path("purelib"))
    theirs = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for compiled in ours.glob(f"**/__pycache__/*.{sys.implementation.cache_tag}.pyc"):
        copy = theirs / compiled.relative_to(ours)
        if copy.parent.parent.exists():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(compiled, copy)


def _with_uv_or_pip(uv_arguments, pip_arguments, cwd):
    """uv is several times faster. pip takes over where only pip knows the way to an index."""
    if (tried := run(*UV, *uv_arguments, cwd=cwd, check=False)).returncode:
        print(tried.stderr, file=sys.stderr)
        run(*_PIP, *pip_arguments, cwd=cwd)
