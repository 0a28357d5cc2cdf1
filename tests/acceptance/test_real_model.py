"""The main job on a real model. It runs only when the environment names an endpoint:

SWEEPBENCH_TEST_BASE_URL=http://127.0.0.1:8080/v1 SWEEPBENCH_TEST_MODEL=name pytest THIS_FILE

SWEEPBENCH_TEST_PROVIDER names a preset, and SWEEPBENCH_TEST_API_KEY holds a key if one is needed.
"""

import json
import os

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        "SWEEPBENCH_TEST_BASE_URL" not in os.environ, reason="SWEEPBENCH_TEST_BASE_URL is not set"
    ),
]


def test_support_tasks_on_a_real_model(fleet, tmp_path):
    key = "SWEEPBENCH_TEST_API_KEY"
    model = {
        "name": "real",
        "model": os.environ["SWEEPBENCH_TEST_MODEL"],
        "base_url": os.environ["SWEEPBENCH_TEST_BASE_URL"],
        "provider": os.environ.get("SWEEPBENCH_TEST_PROVIDER"),
        "api_key_env": key if key in os.environ else None,
        "max_output_tokens": 300,
        "limits": {"concurrent": 1},
        "timeout_seconds": 1200,
    }
    spec = {"models": [model], "judge": model, "datasets": ["customer_support_v2"], "max_turns": 8}
    (tmp_path / "real.yaml").write_text(json.dumps(spec | {"domain_counts": [1, 2]}))

    code, _, stderr = fleet.cli("run", tmp_path / "real.yaml", "--max-tasks", 4, timeout=7200)

    # A weak model may pass nothing and be a poor judge, but the harness must score what it did.
    assert code in (0, 3), stderr
    runs = fleet.db.run("SELECT * FROM runs WHERE sweep = 'real'")
    assert len(runs) == 8
    for run in runs:
        assert run.outcome in ("passed", "failed", "unjudged"), run.detail
        assert not run.simulated
        assert run.trajectory
        assert min(run.input_tokens, run.output_tokens, run.latency_ms) > 0
    prompt_tokens = {(run.task_id, run.domain_count): run.prompt_tokens for run in runs}
    assert all(prompt_tokens[run.task_id, 2] > prompt_tokens[run.task_id, 1] for run in runs)
    replied = {run.job_id for run in runs if run.reply}
    asked = fleet.db.run("SELECT job_id FROM model_calls WHERE role = 'judge'")
    assert {row.job_id for row in asked} == replied
