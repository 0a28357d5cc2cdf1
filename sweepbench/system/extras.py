"""The packages that only one feature needs, which a plain install leaves out."""

import shlex
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from sweepbench.errors import SweepbenchError


class MissingExtra(SweepbenchError, ImportError):
    """This installation lacks a feature's packages. That is never the model's failure."""


@dataclass(frozen=True)
class Extra:
    # As in `[project.optional-dependencies]` of pyproject.toml.
    name: str
    feature: str
    modules: tuple[str, ...]

    def require(self) -> None:
        """Raise `MissingExtra`, with the command that installs it, unless it is installed."""
        if not all(map(find_spec, self.modules)):
            # The first `pip` on the PATH may belong to another environment.
            command = [sys.executable, "-m", "pip", "install", f"sweepbench[{self.name}]"]
            raise MissingExtra(
                f"{self.feature} needs the extra `{self.name}`. Run: {shlex.join(command)}"
            )


EXCEL = Extra("excel", "reading a workbook", ("openpyxl", "defusedxml"))
GEPA = Extra("improve", "`sweepbench improve`", ("gepa",))
PANDAS = Extra("pandas", "frame()", ("pandas",))
TAU2 = Extra("tau2", "a domain of tau2-bench", ("addict", "toml"))
