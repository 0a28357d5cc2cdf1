"""Finds the folders that ship with sweepbench, in a wheel and in a checkout alike."""

from pathlib import Path
from typing import Literal

PACKAGE = Path(__file__).parents[1]


def bundled(folder: Literal["migrations", "domains", "datasets", "examples"]) -> Path:
    in_wheel = PACKAGE / "_bundled" / folder
    return in_wheel if in_wheel.is_dir() else PACKAGE.parent / folder
