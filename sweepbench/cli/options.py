"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from sweepbench.errors import SweepbenchError
from sweepbench.options import SweepOptions


def _parameter(field: Field[Any]) -> inspect.Parameter:
    """A field of `SweepOptions`, as the parameter from which Typer makes its flag."""
    kind, flag = get_args(field.type)
    name, default = flag.name or field.name, field.default
    if flag.repeatable:
        kind, default = list[str] | None, None
    if flag.hide_default:
        kind, default = kind | None, None
    option = typer.Option(f"--{name.replace('_', '-')}", help=flag.help, min=flag.minimum)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_PARAMETERS = {field.name: _parameter(field) for field in fields(SweepOptions)}


def _option(field: str) -> Any:
    return get_args(_PARAMETERS[field].annotation)[1]


Spec = Annotated[str, typer.Argument(help="A spec's path, or a bundled example's name.")]
Sweep = Annotated[str, typer.Argument(help="The sweep's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown for a pull request.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask before spending.")]
# For commands that take only one or two of the sweep options.
Fresh = Annotated[bool, _option("fresh")]
Workers = Annotated[int | None, _option("workers")]
Concurrency = Annotated[int, _option("concurrency")]


def require_one_format(as_json: bool, as_markdown: bool) -> None:
    if as_json and as_markdown:
        raise SweepbenchError("--json and --markdown each replace the output. Give one of them.")


def with_sweep_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command(spec, options, *, ...)` a flag for each field of `SweepOptions`."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        flags = {field: arguments.pop(one.name) for field, one in _PARAMETERS.items()}
        given = {field: value for field, value in flags.items() if value is not None}
        command(options=SweepOptions(**given), **arguments)

    spec, _, *own = inspect.signature(command).parameters.values()
    parameters = [spec, *_PARAMETERS.values(), *own]
    vars(with_flags)["__signature__"] = inspect.Signature(parameters)
    with_flags.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_flags
