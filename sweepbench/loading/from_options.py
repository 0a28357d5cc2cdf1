"""Reads the models and scorers that options name, such as `rescore --judge`."""

from collections.abc import Iterable
from pathlib import Path

from sweepbench.diagnostics import Diagnostics, place_of
from sweepbench.loading.capture.references import References
from sweepbench.loading.formats.files import is_file
from sweepbench.loading.formats.yaml_file import parse_yaml, read_mapping
from sweepbench.loading.in_place.fingerprint import fingerprints
from sweepbench.loading.load import read_model
from sweepbench.loading.stored_secrets import refuse_secrets
from sweepbench.loading.tasks.scorers import read_scorers
from sweepbench.spec.domain import Code
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.scorer import ScorerSpec
from sweepbench.spec.study import Resources, Study
from sweepbench.spec.sweep import SweepSpec


def read_model_option(option: str, value: str, known: Iterable[ModelSpec]) -> ModelSpec:
    """A known model's name, provider/model, a mapping, or a file with a model or a whole spec."""
    if model := next((model for model in known if model.name == value), None):
        return model
    with Diagnostics():
        if value.lstrip().startswith("{"):
            given, where = parse_yaml(value, place_of(option))[0][0], option
        elif value.endswith((".yaml", ".yml", ".json")) or is_file(Path(value)):
            content, _ = read_mapping(Path(value), "`model` and `provider`")
            given, where = content.get("judge", content), value
        else:
            given, where = value, option
    return read_model(given, where)


def read_scorer_option(value: str, spec: SweepSpec) -> tuple[ScorerSpec, dict[str, Code]]:
    """The function of `rescore --scorer`, with its code. `spec` is that of its sweep."""
    references = References(Path.cwd())
    with Diagnostics():
        scorers = read_scorers([ScorerSpec(function=value)], references, place_of("--scorer"))
    code = references.code | fingerprints((), references.functions, (), references.code)
    refuse_secrets(Study("--scorer", spec, (), Resources({}, code=code)))
    return scorers[0], code
