"""Distributed experiment sweeps for tool-using LLM agents.

The names in `__all__` are the Python API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Estimate",
    "IncompleteSweep",
    "InputError",
    "Run",
    "Sweep",
    "SweepbenchError",
    "ToolCall",
    "ToolUnavailable",
    "plan",
    "rank_texts",
    "run",
    "status",
    "submit",
    "wait",
]

if TYPE_CHECKING:
    from sweepbench.api.planning import plan
    from sweepbench.api.results import IncompleteSweep, Sweep
    from sweepbench.api.sweeps import run, status, submit, wait
    from sweepbench.errors import InputError, SweepbenchError, ToolUnavailable
    from sweepbench.runs import Run, ToolCall
    from sweepbench.scheduler.planning.estimate import Estimate
    from sweepbench.scoring.matching.ranking import rank_texts
else:
    # Loaded on first use, so that `sweepbench --help` imports nothing heavy.
    _HOMES = {
        **dict.fromkeys(__all__, "api.sweeps"),
        "Estimate": "scheduler.planning.estimate",
        "IncompleteSweep": "api.results",
        "InputError": "errors",
        "Run": "runs",
        "Sweep": "api.results",
        "SweepbenchError": "errors",
        "ToolCall": "runs",
        "ToolUnavailable": "errors",
        "plan": "api.planning",
        "rank_texts": "scoring.matching.ranking",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
