"""Distributed experiment sweeps for tool-using LLM agents.

The names in `__init__.pyi` are the Python API. Every submodule is private.
"""

import lazy_loader

# Each name is imported on first use, so that `sweepbench --help` imports nothing heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
