"""The audit finds no fault in a bundled dataset."""

import pytest

from sweepbench.audit.study import audit
from sweepbench.system.bundled import bundled
from tests.bundled.replay import study_of

NAMES = sorted(path.stem for path in bundled("datasets").glob("*.jsonl"))
QUICK = ("public_health_v2", "simple_edit_v1")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in NAMES]
)
def test_every_bundled_dataset_is_clean(name):
    # A first version keeps the weaknesses that its successor mends, and a strict audit finds them.
    has_successor = name.endswith("_v1") and name.replace("_v1", "_v2") in NAMES
    result = audit(study_of(name), strict=not has_successor)
    assert (result.findings, result.exit_code) == ((), 0)
    assert result.datasets[0].wrong_versions > 0
