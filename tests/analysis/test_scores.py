"""Scores in comparisons, gates, reports and traces."""

import pytest
from scipy import stats

from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.gating.gates import Gates
from sweepbench.analysis.trace import read_trace
from sweepbench.db import sweeps
from sweepbench.errors import SweepbenchError
from sweepbench.render.comparing.comparison import compare
from sweepbench.render.gating.checked import check
from sweepbench.render.html.page import report_body
from sweepbench.render.markdown import comparison_markdown
from sweepbench.render.reporting.overview import describe_sweep
from sweepbench.render.terminal.compare import print_comparison
from sweepbench.render.terminal.report import print_overview
from sweepbench.render.terminal.trace import print_trace
from sweepbench.stats.paired import paired_means
from tests.support.one_thread import Sweep, runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.scoring import scored_sweep

SIZE = "def size(run): return VALUES[number(run) - 1]"


def finished(sweep, values, code=SIZE):
    scored_sweep(sweep, f"VALUES = {values}\n{code}", len(values))
    sweep.db.atomically(lambda tx: sweeps.finish_if_done(tx, [sweep.id]))
    return sweep


def another(sweep, suffix):
    return Sweep(sweep.runtime, sweep.provider, sweep.folder.with_name(sweep.name + suffix))


def test_a_comparison_pairs_the_tasks_that_have_the_score_on_both_sides(sweep, capsys):
    a, b = [10, 20, 30, 40, 50, 60, 70, 9999], [11, 23, 29, 44, 52, 65, 70, None]
    sides = Side(finished(sweep, a).name), Side(finished(another(sweep, "b"), b).name)
    found = compare(sweep.db, *sides, "size")
    [gap], expected = found.score.gaps, stats.ttest_rel(b[:7], a[:7])
    assert (gap.tasks, gap.mean_a, gap.mean_b, gap.unknown_b) == (7, 40, 42, 1)
    assert (gap.ci_low, gap.ci_high) == pytest.approx(expected.confidence_interval())
    assert gap.p_corrected == pytest.approx(expected.pvalue)
    assert {"scorer", "unknown_scores"} <= {caveat.topic for caveat in found.caveats}
    print_comparison(found)
    for text in (capsys.readouterr().out, comparison_markdown(found)):
        assert "size is higher in B by 2 in" in text

    with pytest.raises(SweepbenchError, match="Did you mean 'size'"):
        compare(sweep.db, *sides, "sise")
    doubled = finished(another(sweep, "c"), a, f"{SIZE} * 2")
    with pytest.raises(SweepbenchError, match="is not that in"):
        compare(sweep.db, sides[0], Side(doubled.name), "size")


def test_a_few_tasks_that_move_by_one_step_are_no_certainty():
    assert paired_means([(3, 4)] * 3).p_value == 0.25
    assert paired_means([(3, 3)] * 30).p_value == 1
    assert paired_means([(3, 4)] * 10).p_value < 0.01


def test_a_gate_needs_the_score_of_every_run(sweep):
    def exit_code(one, **minimums):
        return check(sweep.db, one.name, Gates(min_scores=minimums)).exit_code

    finished(sweep, [0.1, 0.7, 0.4])
    assert [exit_code(sweep, size=least) for least in (0.4, 0.4001, -1)] == [0, 1, 0]
    assert exit_code(sweep, size=0, other=0) == 3
    assert exit_code(finished(another(sweep, "b"), [9, 9, None]), size=1) == 3


def test_reports_and_traces_show_scores_and_count_the_unknown(sweep, capsys):
    finished(
        sweep, [1200, 1300, None], "def size(run): return {'<b>': VALUES[number(run) - 1] + 0}"
    )
    print_overview(describe_sweep(sweep.db, sweep.name))
    page = report_body(sweep.db, sweep.name, trace_url="/runs/{job}")
    for text in (" ".join(capsys.readouterr().out.split()), page):
        assert "1,250" in text
        assert "is unknown for 1 of 3 runs" in text
    assert "<td>&lt;b&gt;</td>" in page
    for run in sweep.rows("runs", "job_id"):
        print_trace(read_trace(sweep.db, run.job_id))
    printed = capsys.readouterr().out
    assert "<b>: 1300" in printed
    assert "<b>: unknown\n    | size raised TypeError" in printed
