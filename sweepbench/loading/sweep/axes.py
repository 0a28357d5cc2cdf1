"""Reads a spec's `axes`. Each is a list of values, or a mapping from labels to values."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, close_names, problem_count, shown
from sweepbench.llm.prices import is_free, tier_in
from sweepbench.loading.fields import check_name, expand_shorthands, items_of, read_record
from sweepbench.loading.sweep.model import check_params_of, refuse_keys
from sweepbench.loading.sweep.prompt import (
    names_file,
    read_description,
    read_descriptions,
    read_prompt,
)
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
from sweepbench.spec.sweep import SweepSpec

_KINDS = (
    "`params.NAME`, `inputs.NAME`, `system_prompt`, `tools.NAME.description`, "
    "`tool_descriptions`, `tool_faults` or `paraphrase`"
)
# A longer text would not fit a table's cell or a chart's legend.
_LONGEST_LABEL = 60


def read_axes(
    written: Any, spec: SweepSpec, folder: Path, place: Place
) -> dict[str, tuple[AxisValue, ...]]:
    if not isinstance(written, dict):
        place.report(f"it must map each axis, {_KINDS}, to its values.")
        return {}
    axes = {}
    for name, values in written.items():
        at = place / name
        if _is_known(name, list(written), at):
            axes[name] = _read_values(name, values, folder, at)
            _check_has_effect(name, axes[name], spec, at)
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


def _read_values(name: str, written: Any, folder: Path, place: Place) -> tuple[AxisValue, ...]:
    read = _reader_of(name)
    if name == TOOL_FAULTS and isinstance(written, dict) and "kind" in written:
        fix = "Write {none: null, flaky: {kind: error, rate: 0.3}}."
        place.report(f"results need a name for each fault. {fix}")
        return ()
    if isinstance(written, dict) and not (read and names_file(written)):
        items = [(label, value, place / label) for label, value in written.items()]
    else:
        listed = written if isinstance(written, list) else [written]
        items = [(v["file"] if names_file(v) else v, v, at) for v, at in items_of(listed, place)]
    if not items:
        place.report("it has no value. Add one, or leave the axis out.")
    values: list[AxisValue] = []
    for label, value, at in items:
        before = problem_count()
        value = read(value, folder, at) if read else value
        if problem_count() > before:
            continue
        same = (v for v in values if v.label == label or json.dumps(v.value) == json.dumps(value))
        if not _is_usable_label(label):
            what = f"results need a name for it, of 1 to {_LONGEST_LABEL} characters on one line."
            at.report(f"{what} Write the axis as {{label: value, ...}}.")
        elif earlier := next(same, None):
            what = f"it is the same as {shown(earlier.label)}, so its runs would be paid for twice."
            at.report(f"{what} Remove one, or use `repeats`.")
        else:
            values.append(AxisValue(label=label, value=value))
    return tuple(values)


def _is_usable_label(label: Any) -> bool:
    if isinstance(label, str):
        return bool(label.strip()) and label.isprintable() and len(label) <= _LONGEST_LABEL
    return not isinstance(label, dict | list)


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
    name: str, values: Sequence[AxisValue], spec: SweepSpec, place: Place
) -> None:
    """An axis that changes nothing would be paid for, and reported as making no difference."""
    if name.startswith(PARAMS):
        path = name.removeprefix(PARAMS).split(".")
        for each in values:
            refuse_keys(with_value({}, path, each.value), place)
        for model in spec.models:
            for each in values:
                check_params_of(model, with_value({}, path, each.value), place)
            tiers = {tier_in(with_value(model.params, path, each.value)) for each in values}
            # Every tier would be billed at the one price, and so seem to cost the same.
            if model.price and not is_free(model) and len(tiers) > 1:
                what = f"the price of {model.name} is that of one service tier."
                place.report(f"{what} List the model once for each tier, with its price.")
    if name == TOOL_FAULTS and values and all(each.value for each in values):
        place.notice("to see how far each fault lowers a pass rate, add `none: null`.")
    is_input = name.startswith(INPUTS)
    unaffected = [a.name for a in spec.agents if not (a.is_own if is_input else a.calls_model)]
    if is_input and 0 < len(unaffected) == len(spec.agents):
        place.report("only your own agent gets inputs, and the spec has none.")
    elif unaffected:
        place.notice(f"it changes nothing for the agent {', '.join(unaffected)}.")
