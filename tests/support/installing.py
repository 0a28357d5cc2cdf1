"""Builds sweepbench and installs it into a new environment, as a user would."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

_UV = (sys.executable, "-m", "uv", "--quiet")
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
    return folder / "bin"


def _with_uv_or_pip(uv_arguments, pip_arguments, cwd):
    """uv is several times faster. pip takes over where only pip knows the way to an index."""
    if (tried := run(*_UV, *uv_arguments, cwd=cwd, check=False)).returncode:
        print(tried.stderr, file=sys.stderr)
        run(*_PIP, *pip_arguments, cwd=cwd)
