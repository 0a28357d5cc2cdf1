"""Finds the folders that ship with sweepbench, in a wheel and in a checkout alike."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["migrations", "domains", "datasets", "examples"]) -> Path:
    package = Path(__file__).parent
    in_wheel = package / "_bundled" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder
