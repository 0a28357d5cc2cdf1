import math
import random
from fractions import Fraction
from itertools import cycle, islice, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepbench.analysis import statistics
from sweepbench.analysis.statistics import (
    Pair,
    Rate,
    Tally,
    detectable_difference,
    holm,
    paired_difference,
    pass_rate,
    student_t,
)


def pairs_of(*counts, repeats=1):
    return [Pair(n, Tally(a, repeats), Tally(b, repeats)) for n, (a, b) in enumerate(counts)]


def draw(rng, chance, repeats):
    return Tally(sum(rng.random() < chance for _ in range(repeats)), repeats)


def task_chance(rng, rate, correlation):
    """A task's own chance of passing. Repeats of it then have the given correlation."""
    if not correlation:
        return rate
    weight = 1 / correlation - 1
    return rng.betavariate(rate * weight, (1 - rate) * weight)


@pytest.mark.parametrize(
    ("df", "quantile", "expected"),
    [
        (1, 0.975, math.tan(math.pi * 0.475)),
        (2, 0.975, 0.95 * math.sqrt(2 / (1 - 0.95**2))),
        (9, 0.975, 2.262157),
        (29, 0.975, 2.045230),
        (29, 0.8, 0.854192),
        (120, 0.975, 1.979930),
        (10**9, 0.975, 1.959964),
    ],
)
def test_student_t_matches_the_tables(df, quantile, expected):
    assert student_t(df, quantile) == pytest.approx(expected, abs=1e-6)


def test_an_interval_worked_out_by_hand():
    # Task means 1, 1/2, 1/2, 0: p = 1/2, v = (1/6)/4, n_eff = 6, t(3) = 3.182446.
    found = pass_rate([Tally(2, 2), Tally(1, 2), Tally(1, 2), Tally(0, 2)])
    reach = 0.5 * 3.182446 / math.sqrt(6 + 3.182446**2)
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0.5 - reach, 0.5 + reach))


def test_a_perfect_score_is_as_certain_as_the_task_count_allows():
    found = pass_rate([Tally(3, 3)] * 30)
    assert (found.low, found.high) == (pytest.approx(30 / (30 + 2.045230**2)), 1)


def test_one_task_says_nothing_about_others():
    assert pass_rate([Tally(9, 10), Tally(0, 0)]) == Rate(0.9, 0, 1)
    assert pass_rate([Tally(0, 0)]) is None


@pytest.mark.parametrize("repeats", [(3,), (1, 2, 3), (1, 10), (1, 1, 1, 1, 20)], ids=str)
def test_the_interval_covers_the_truth(repeats):
    rng, trials, coverage = random.Random(0), 500, []
    for rate, correlation in product((0.05, 0.5, 0.9), (0, 0.3, 0.7)):
        covered = 0
        for _ in range(trials):
            counts = islice(cycle(repeats), 30)
            found = pass_rate(draw(rng, task_chance(rng, rate, correlation), n) for n in counts)
            covered += found.low <= rate <= found.high
        coverage.append(covered / trials)
    print(f"repeats {repeats}: {min(coverage):.1%} to {max(coverage):.1%}")
    # The lower bound leaves three standard errors for so few trials.
    assert min(coverage) >= 0.92
    assert 0.945 <= sum(coverage) / len(coverage) <= 0.98


def test_six_losses_and_no_win_are_just_significant():
    pairs = pairs_of(*[(1, 0)] * 6, *[(1, 1)] * 4)
    found = paired_difference(pairs)
    assert (found.rate_a, found.rate_b, found.value, found.p_value) == (1, 0.4, -0.6, 2 / 64)
    assert paired_difference(pairs, "worse").p_value == 1 / 64
    assert paired_difference([Pair(p.task, p.b, p.a) for p in pairs], "worse").p_value == 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8))
def test_the_sign_flip_test_equals_trying_every_flip(counts):
    differences = [b - a for a, b in counts]
    sums = [sum(flipped) for flipped in product(*((d, -d) for d in differences))]
    observed, pairs = sum(differences), pairs_of(*counts, repeats=3)
    found = paired_difference(pairs)
    assert found.p_value == sum(abs(s) >= abs(observed) for s in sums) / len(sums)
    assert paired_difference(pairs, "worse").p_value == sum(s <= observed for s in sums) / len(sums)
    assert -1 <= found.low <= found.value <= found.high <= 1


@pytest.mark.parametrize("alternative", ["different", "worse"])
@pytest.mark.parametrize("tasks", [60, 400], ids=["drawn", "normal"])
def test_approximations_agree_with_the_exact_test(monkeypatch, tasks, alternative):
    rng = random.Random(1)
    pairs = [Pair(n, draw(rng, 0.53, 3), draw(rng, 0.48, 3)) for n in range(tasks)]
    exact = paired_difference(pairs, alternative).p_value
    monkeypatch.setattr(statistics, "_EXACT_STEPS", 0)
    approximate = paired_difference(pairs, alternative).p_value
    assert approximate != exact
    assert approximate == pytest.approx(exact, rel=0.1)
    assert paired_difference(reversed(pairs), alternative).p_value == approximate


def test_a_task_met_in_many_cells_is_still_one_sample():
    found = paired_difference(pairs_of((1, 0), (1, 0), (1, 0)) * 10)
    assert (found.tasks, found.p_value) == (3, 0.25)


def test_ties_leave_an_interval_of_some_width():
    found = paired_difference(pairs_of(*[(1, 1)] * 30))
    assert (found.value, found.p_value) == (0, 1)
    assert found.high == -found.low == pytest.approx(2.045230 / 32)


@pytest.mark.parametrize(("repeats_a", "repeats_b"), [(3, 3), (1, 10), (10, 1)])
@pytest.mark.parametrize("rate", [0.6, 0.95])
def test_equal_models_rarely_differ_even_with_unequal_repeats(rate, repeats_a, repeats_b):
    rng, trials, alarms, covered = random.Random(2), 300, 0, 0
    for _ in range(trials):
        pairs = [Pair(n, draw(rng, rate, repeats_a), draw(rng, rate, repeats_b)) for n in range(30)]
        found = paired_difference(pairs, "worse")
        alarms += found.p_value <= 0.05
        covered += found.low <= 0 <= found.high
    print(f"false alarms {alarms / trials:.1%}, coverage {covered / trials:.1%}")
    assert alarms / trials <= 0.075
    assert covered / trials >= 0.925


@pytest.mark.parametrize(
    ("rate", "repeats"), [(0.5, 3), (0.7, 3), (0.9, 3), (1, 3), (1, 1), (0.8, 1)]
)
def test_the_detectable_gap_is_detected_about_four_times_in_five(rate, repeats):
    rng, trials = random.Random(3), 300

    def sample(gap):
        return [
            Pair(n, draw(rng, rate, repeats), draw(rng, rate - gap, repeats)) for n in range(30)
        ]

    gap = sum(detectable_difference(sample(0)) for _ in range(30)) / 30
    power = sum(paired_difference(sample(gap)).p_value <= 0.05 for _ in range(trials)) / trials
    print(f"gap {gap:.3f}, power {power:.1%}")
    assert 0.7 <= power <= 0.92


def test_five_tasks_can_show_a_regression_but_no_two_sided_difference():
    pairs = pairs_of(*[(1, 0)] * 5)
    assert detectable_difference(pairs) is None
    assert detectable_difference(pairs, "worse") == 1


def test_holm_worked_out_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.9]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    assert holm([]) == []


def test_rates_are_exact():
    assert Tally(1, 3).rate == Fraction(1, 3)
    assert pass_rate([Tally(1, 10), Tally(2, 10), Tally(3, 10)]).value == 0.2
