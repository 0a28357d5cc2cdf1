"""Reads the judge that `rescore --judge` names."""

from collections.abc import Iterable
from pathlib import Path

from sweepbench.errors import InputError, Problem
from sweepbench.spec.files import is_file
from sweepbench.spec.findings import Findings, Unreadable, place_of
from sweepbench.spec.load import read_model
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.yaml_file import parse_yaml, read_mapping

_OPTION = "--judge"


def read_judge_option(value: str, known: Iterable[ModelSpec]) -> ModelSpec:
    """A known model's name, provider/model, a mapping, or a file with a model or a whole spec."""
    if model := next((model for model in known if model.name == value), None):
        return model
    findings = Findings()
    try:
        if value.lstrip().startswith("{"):
            given, where = parse_yaml(value, place_of(_OPTION), findings)[0][0], _OPTION
        elif value.endswith((".yaml", ".yml", ".json")) or is_file(Path(value)):
            content, _ = read_mapping(Path(value), findings, "`model` and `provider`")
            given, where = content.get("judge", content), value
        else:
            given, where = value, _OPTION
    except Unreadable as error:
        raise InputError([Problem(str(error.place), error.what)]) from None
    findings.raise_problems()
    return read_model(given, where)
