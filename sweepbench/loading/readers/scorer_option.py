"""Reads the function that `rescore --scorer` names, and captures its code."""

from pathlib import Path

from sweepbench.diagnostics import Diagnostics, place_of
from sweepbench.loading.capture.references import References
from sweepbench.loading.in_place.fingerprint import fingerprints
from sweepbench.loading.stored_secrets import refuse_secrets
from sweepbench.loading.tasks.scorers import read_scorers
from sweepbench.spec.domain import Code
from sweepbench.spec.scorer import ScorerSpec
from sweepbench.spec.study import Resources, Study
from sweepbench.spec.sweep import SweepSpec

_OPTION = "--scorer"


def read_scorer_option(value: str, spec: SweepSpec) -> tuple[ScorerSpec, dict[str, Code]]:
    """Its path starts from the current folder. `spec` is that of the sweep that will store it."""
    diagnostics = Diagnostics()
    references = References(Path.cwd(), diagnostics)
    written = [ScorerSpec(function=value)]
    scorers = read_scorers(written, None, references, place_of(_OPTION), diagnostics)
    diagnostics.raise_problems()
    code = references.code | fingerprints((), references.functions, (), references.code)
    refuse_secrets(Study(_OPTION, spec, (), Resources({}, code=code)))
    return scorers[0], code
