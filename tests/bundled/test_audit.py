"""The audit finds no fault in a bundled dataset."""

import pytest

from sweepbench.audit.study import audit
from sweepbench.loading.load import study_from_mapping
from sweepbench.system.bundled import bundled


def bundled_datasets():
    for path in sorted(bundled("datasets").glob("*.jsonl")):
        # Each wrong version of these runs hidden tests in the sandbox, or a whole conversation.
        is_slow = any(field in path.read_text() for field in ('"check_command"', '"follow_ups"'))
        yield pytest.param(path.stem, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize("name", list(bundled_datasets()))
def test_every_bundled_dataset_is_clean(name, tmp_path):
    spec = {"models": ["sim/dry"], "judge": "sim/judge", "datasets": [name], "distractors": []}
    result = audit(study_from_mapping(spec | {"user_model": "sim/user"}, tmp_path))
    assert result.findings == ()
    assert result.datasets[0].wrong_versions > 0
