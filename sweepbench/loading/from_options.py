"""Reads the model that `rescore --judge` or `improve --proposer` names."""

from collections.abc import Iterable
from pathlib import Path

from sweepbench.diagnostics import Diagnostics, place_of
from sweepbench.loading.formats.files import is_file
from sweepbench.loading.formats.yaml_file import parse_yaml, read_mapping
from sweepbench.loading.load import read_model
from sweepbench.spec.model import ModelSpec


def read_model_option(option: str, value: str, known: Iterable[ModelSpec]) -> ModelSpec:
    """A known model's name, provider/model, a mapping, or a file with a model or a whole spec."""
    if model := next((model for model in known if model.name == value), None):
        return model
    diagnostics = Diagnostics()
    if value.lstrip().startswith("{"):
        given, where = parse_yaml(value, place_of(option), diagnostics)[0][0], option
    elif value.endswith((".yaml", ".yml", ".json")) or is_file(Path(value)):
        content, _ = read_mapping(Path(value), diagnostics, "`model` and `provider`")
        given, where = content.get("judge", content), value
    else:
        given, where = value, option
    diagnostics.raise_problems()
    return read_model(given, where)
