"""Distributed experiment sweeps for tool-using LLM agents.

The names in `__all__` are the Python API. Every submodule is private.
"""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `sweepbench --help` imports nothing heavy.
_HOMES = {
    "InputError": "errors",
    "Run": "runs",
    "SweepbenchError": "errors",
    "ToolCall": "runs",
    "rank_texts": "spec.ranking",
}
__all__ = ["InputError", "Run", "SweepbenchError", "ToolCall", "rank_texts"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
