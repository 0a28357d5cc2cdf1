"""Reads a spec's `axes`. Each is a list of values, or a mapping from labels to values."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, close_names, problem_count, shown
from sweepbench.llm.prices import is_free, tier_in
from sweepbench.loading.fields import check_name, expand_shorthands, read_record
from sweepbench.loading.sweep.model import check_params_of, refuse_keys
from sweepbench.loading.sweep.prompt import read_description, read_descriptions, read_prompt
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.grid.axes import (
    INPUTS,
    PARAMS,
    PARAPHRASE,
    SYSTEM_PROMPT,
    TOOL_DESCRIPTIONS,
    TOOL_FAULTS,
    AxisValue,
    description_key,
    with_value,
)
from sweepbench.spec.grid.faults import ToolFault
from sweepbench.spec.model import ModelSpec

_KINDS = (
    "`params.NAME`, `inputs.NAME`, `system_prompt`, `tools.NAME.description`, "
    "`tool_descriptions`, `tool_faults` or `paraphrase`"
)
# A longer text would not fit a table's cell or a chart's legend.
_LONGEST_LABEL = 60


def read_axes(
    written: Any,
    models: Sequence[ModelSpec],
    agents: Sequence[AgentSpec],
    folder: Path,
    place: Place,
) -> dict[str, tuple[AxisValue, ...]]:
    if written is None:
        return {}
    if not isinstance(written, dict):
        place.report(f"it must map each axis, {_KINDS}, to its values.")
        return {}
    axes = {}
    for name, values in written.items():
        at = place / name
        if _is_known(name, list(written), at):
            axes[name] = tuple(_read_values(name, values, folder, at))
            _check_has_effect(name, axes[name], models, agents, at)
    return axes


def _is_known(name: str, names: list[str], place: Place) -> bool:
    if not (_reader_of(name) or (name.startswith((PARAMS, INPUTS)) and all(name.split(".")))):
        fix = close_names(name, _READERS).strip()
        fix = fix or f"For a request parameter, write `{PARAMS}{name}`."
        if name.partition(".")[0] == "tools":
            fix = "For a tool's parameter, write `tools.NAME.parameters.PARAMETER.description`."
        elif name in ("params", "inputs"):
            fix = f"Give each its own line, as in `{name}.NAME: [1, 2]`."
        elif name in ("models", "agents", "domain_counts", "positions", "distractor_parts"):
            fix = f"`{name}` is a key of the spec itself. Move it out of `axes`."
        place.report(f"an axis is {_KINDS}. {fix}")
        return False
    if outer := next((other for other in names if name.startswith(f"{other}.")), None):
        place.report(f"it is a part of the axis `{outer}`. Keep one of the two.")
        return False
    check_name(name, place)
    return True


def _read_values(name: str, written: Any, folder: Path, place: Place) -> Iterator[AxisValue]:
    read = _reader_of(name)
    if read and isinstance(written, dict) and list(written) == ["file"]:
        written = [written]
    if name == TOOL_FAULTS and isinstance(written, dict) and "kind" in written:
        fix = "Write {none: null, flaky: {kind: error, rate: 0.3}}."
        place.report(f"results need a name for each fault. {fix}")
        return
    if isinstance(written, dict):
        items = [(label, value, place / label) for label, value in written.items()]
    else:
        listed = written if isinstance(written, list) else [written]
        items = [(_default_label(value), value, place / n) for n, value in enumerate(listed)]
    if not items:
        place.report("it has no value. Add one, or leave the axis out.")
    seen: list[AxisValue] = []
    for label, value, at in items:
        problems = problem_count()
        value = read(value, folder, at) if read else value
        if problem_count() == problems and _is_usable_label(label, at):
            found = AxisValue(label=label, value=value)
            if same := next((old for old in seen if _is_duplicate(old, found)), None):
                what = (
                    f"it is the same as {shown(same.label)}, so its runs would be paid for twice."
                )
                at.report(f"{what} Remove one, or use `repeats`.")
            else:
                seen.append(found)
    yield from seen


def _default_label(value: Any) -> Any:
    return value["file"] if isinstance(value, dict) and list(value) == ["file"] else value


def _is_duplicate(a: AxisValue, b: AxisValue) -> bool:
    return a.label == b.label or json.dumps(a.value) == json.dumps(b.value)


def _is_usable_label(label: Any, place: Place) -> bool:
    is_text = isinstance(label, str)
    if isinstance(label, dict | list) or (
        is_text and not (label.strip() and label.isprintable() and len(label) <= _LONGEST_LABEL)
    ):
        what = f"results need a name for it, of 1 to {_LONGEST_LABEL} characters on one line."
        place.report(f"{what} Write the axis as {{label: value, ...}}.")
        return False
    return True


def _read_system_prompt(value: Any, folder: Path, place: Place) -> Any:
    prompt = read_prompt(value, folder, place)
    if not isinstance(prompt, str | None):
        place.report(f"found {shown(value)}, but a prompt is text or {{file: path}}.")
    return prompt


def _read_fault(value: Any, _folder: Path, place: Place) -> Any:
    if value is None:
        return None
    rate = value.get("rate") if isinstance(value, dict) else None
    found = re.fullmatch(r"(100|\d\d?(?:\.\d+)?)( ?%)?", str(rate))
    if found and (found[2] or float(found[1]) > 1):
        what = f"found {shown(rate)}, but a rate is a share from 0 to 1."
        (place / "rate").report(f"{what} Write {float(found[1]) / 100:g}.")
        return None
    fault = read_record(ToolFault, expand_shorthands(ToolFault, value), place)
    if fault is None:
        return None
    if fault.kind == "text" and not (fault.text or "").strip():
        (place / "text").report("this kind adds a text to each result. Give it.")
    elif fault.kind in ("empty", "truncated") and fault.text is not None:
        what = f"a fault of the kind {fault.kind} shows no text."
        (place / "text").report(f"{what} Remove it, or use `kind: text`.")
    return fault.model_dump(mode="json", exclude_defaults=True)


def _read_wording(value: Any, _folder: Path, place: Place) -> Any:
    if not (value is None or (type(value) is int and value >= 0)):
        fix = "Write [0, 1, 2]: 0 is the prompt, and 1 the first of each task's `paraphrases`."
        place.report(f"found {shown(value)}, but a wording is a whole number. {fix}")
    return value or 0


_Reader = Callable[[Any, Path, Place], Any]
_READERS: dict[str, _Reader] = {
    SYSTEM_PROMPT: _read_system_prompt,
    TOOL_DESCRIPTIONS: read_descriptions,
    TOOL_FAULTS: _read_fault,
    PARAPHRASE: _read_wording,
}


def _reader_of(name: str) -> _Reader | None:
    """None for an axis that takes any value."""
    return read_description if description_key(name) else _READERS.get(name)


def _check_has_effect(
    name: str,
    values: Sequence[AxisValue],
    models: Sequence[ModelSpec],
    agents: Sequence[AgentSpec],
    place: Place,
) -> None:
    """An axis that changes nothing would be paid for, and reported as making no difference."""
    if name.startswith(PARAMS):
        path = name.removeprefix(PARAMS).split(".")
        for each in values:
            refuse_keys(with_value({}, path, each.value), place)
        for model in models:
            for each in values:
                check_params_of(model, with_value({}, path, each.value), place)
            _check_price(model, [with_value(model.params, path, v.value) for v in values], place)
    if name == TOOL_FAULTS and values and all(each.value for each in values):
        place.notice("to see how far each fault lowers a pass rate, add `none: null`.")
    is_input = name.startswith(INPUTS)
    unaffected = [a.name for a in agents if not (a.is_own if is_input else a.calls_model)]
    if is_input and 0 < len(unaffected) == len(agents):
        place.report("only your own agent gets inputs, and the spec has none.")
    elif unaffected:
        place.notice(f"it changes nothing for the agent {', '.join(unaffected)}.")


def _check_price(model: ModelSpec, varied: Sequence[dict[str, Any]], place: Place) -> None:
    """Every tier would be billed at the one price, and so seem to cost the same."""
    if model.price and not is_free(model) and len(set(map(tier_in, varied))) > 1:
        what = f"the price of {model.name} is that of one service tier."
        place.report(f"{what} List the model once for each tier, with its price.")
