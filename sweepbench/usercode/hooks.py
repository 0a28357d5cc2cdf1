"""A domain's `setup` and `teardown`."""

import asyncio
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sweepbench.spec.domain import Domain
from sweepbench.usercode.code import find_function

# A hook declares those that it wants.
HOOK_PARAMETERS = ("state", "folder")


def bound_hook(
    domain: Domain, reference: str, state: dict[str, Any], folder: Path | None
) -> Callable[[], object]:
    function = find_function(reference, domain.hook_code.get(reference))
    given = dict(zip(HOOK_PARAMETERS, (state, folder), strict=True))
    arguments = {
        name: given[name] for name in inspect.signature(function).parameters & given.keys()
    }

    def call() -> object:
        result = function(**arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    return call


def unknown_parameters(function: Callable[..., Any]) -> list[str]:
    """The parameters that the function needs, and that a hook is not given."""
    return [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in HOOK_PARAMETERS
        and parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
