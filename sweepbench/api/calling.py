"""What every function of the API does with its arguments, its environment and its errors."""

import inspect
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, Protocol, TypeVar, get_args, get_origin

from sqlalchemy.exc import DBAPIError

from sweepbench.credentials.keys import redact
from sweepbench.db.connection import advice_on
from sweepbench.errors import SweepbenchError
from sweepbench.render.text import plain
from sweepbench.settings import load_env_file

log = logging.getLogger("sweepbench.api")

Spec = str | os.PathLike[str] | Mapping[str, Any]

Keywords = ParamSpec("Keywords")
Options = TypeVar("Options")
Result = TypeVar("Result", covariant=True)


class SpecFunction(Protocol[Keywords, Result]):
    def __call__(self, spec: Spec, *args: Keywords.args, **kwargs: Keywords.kwargs) -> Result: ...


def with_keywords_of(
    options: Callable[Keywords, Options],
) -> Callable[[Callable[[Spec, Options], Result]], SpecFunction[Keywords, Result]]:
    """Publish `function(spec, options)` with a keyword argument for each field of the options.

    Type checkers see the keywords through the `ParamSpec`, and `help()` through `__signature__`.
    """

    def decorate(function: Callable[[Spec, Options], Result]) -> SpecFunction[Keywords, Result]:
        own = inspect.signature(function)
        keywords = map(_without_flag, inspect.signature(options).parameters.values())
        signature = own.replace(parameters=[own.parameters["spec"], *keywords])

        def public(spec: Spec, *args: Keywords.args, **kwargs: Keywords.kwargs) -> Result:
            try:
                signature.bind(spec, *args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(spec, options(*args, **kwargs))

        wraps(function)(public)
        vars(public)["__signature__"] = signature
        annotations = {name: one.annotation for name, one in signature.parameters.items()}
        public.__annotations__ = annotations | {"return": signature.return_annotation}
        return public

    return decorate


def _without_flag(parameter: inspect.Parameter) -> inspect.Parameter:
    if get_origin(parameter.annotation) is Annotated:
        return parameter.replace(annotation=get_args(parameter.annotation)[0])
    return parameter


@contextmanager
def session() -> Iterator[None]:
    """Read `.env` and explain database errors, as the command line does for each command."""
    load_env_file(Path.cwd())
    try:
        yield
    except DBAPIError as error:
        if (message := advice_on(error)) is None:
            raise
        raise SweepbenchError(message) from None


def warn(text: str) -> None:
    log.warning("%s", plain(redact(text)))
