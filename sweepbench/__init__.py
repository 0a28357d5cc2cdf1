"""Distributed experiment sweeps for tool-using LLM agents.

The names in `__all__` are the Python API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Checked",
    "Comparison",
    "Estimate",
    "Explanation",
    "IncompleteSweep",
    "InputError",
    "Report",
    "Run",
    "Sweep",
    "SweepSummary",
    "SweepbenchError",
    "ToolCall",
    "ToolUnavailable",
    "Trace",
    "check",
    "compare",
    "explain",
    "list_sweeps",
    "plan",
    "rank_texts",
    "report",
    "run",
    "status",
    "submit",
    "trace",
    "wait",
]

if TYPE_CHECKING:
    from sweepbench.analysis.comparing.compare import Comparison
    from sweepbench.analysis.explaining.explanation import Explanation
    from sweepbench.analysis.gating.gates import Checked
    from sweepbench.analysis.trace import Trace
    from sweepbench.api.planning import plan
    from sweepbench.api.reading import check, compare, explain, list_sweeps, report, trace
    from sweepbench.api.results import IncompleteSweep, Report, Sweep
    from sweepbench.api.sweeps import run, status, submit, wait
    from sweepbench.db.reading.sweeps import SweepSummary
    from sweepbench.errors import InputError, SweepbenchError, ToolUnavailable
    from sweepbench.records.runs import Run, ToolCall
    from sweepbench.scheduler.planning.estimate import Estimate
    from sweepbench.scorers.matching.ranking import rank_texts
else:
    # Loaded on first use, so that `sweepbench --help` imports nothing heavy.
    _HOMES = {
        **dict.fromkeys(__all__, "api.sweeps"),
        "Checked": "analysis.gating.gates",
        "Comparison": "analysis.comparing.compare",
        "Estimate": "scheduler.planning.estimate",
        "Explanation": "analysis.explaining.explanation",
        "IncompleteSweep": "api.results",
        "InputError": "errors",
        "Report": "api.results",
        "Run": "records.runs",
        "Sweep": "api.results",
        "SweepSummary": "db.reading.sweeps",
        "SweepbenchError": "errors",
        "ToolCall": "records.runs",
        "ToolUnavailable": "errors",
        "Trace": "analysis.trace",
        "check": "api.reading",
        "compare": "api.reading",
        "explain": "api.reading",
        "list_sweeps": "api.reading",
        "plan": "api.planning",
        "rank_texts": "scorers.matching.ranking",
        "report": "api.reading",
        "trace": "api.reading",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
