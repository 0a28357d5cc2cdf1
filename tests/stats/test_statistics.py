import math
import random
import subprocess
import sys
from fractions import Fraction
from itertools import cycle, islice, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sweepbench.stats.paired import Pair, detectable_difference, paired_difference, tasks_to_detect
from sweepbench.stats.rates import Rate, Tally, pass_rate
from sweepbench.stats.significance import holm
from tests.support.randomized import seeded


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


@pytest.mark.sample(1)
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


@seeded(60)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=8))
def test_the_sign_flip_test_equals_trying_every_flip(counts):
    differences = [b - a for a, b in counts]
    sums = [sum(flipped) for flipped in product(*((d, -d) for d in differences))]
    observed, pairs = sum(differences), pairs_of(*counts, repeats=3)
    found = paired_difference(pairs)
    assert found.p_value == sum(abs(s) >= abs(observed) for s in sums) / len(sums)
    assert paired_difference(pairs, "worse").p_value == sum(s <= observed for s in sums) / len(sums)
    assert -1 <= found.low <= found.value <= found.high <= 1


def scipy_p_value(pairs, alternative, draws=9999):
    differences = [float(pair.b.rate - pair.a.rate) for pair in pairs]
    return stats.permutation_test(
        [differences],
        lambda values, axis: values.sum(axis=axis),
        permutation_type="samples",
        alternative={"worse": "less", "different": "two-sided"}[alternative],
        n_resamples=draws,
        rng=0,
    ).pvalue


@pytest.mark.sample(2)
@pytest.mark.parametrize("alternative", ["different", "worse"])
@pytest.mark.parametrize(("tasks", "most_repeats"), [(12, 3), (400, 3), (60, 40)])
def test_the_sign_flip_test_agrees_with_scipys(tasks, most_repeats, alternative):
    rng = random.Random(1)
    repeats = [rng.randint(1, most_repeats) for _ in range(tasks)]
    pairs = [Pair(n, draw(rng, 0.53, k), draw(rng, 0.49, k)) for n, k in enumerate(repeats)]
    found = paired_difference(pairs, alternative).p_value
    assert found == pytest.approx(scipy_p_value(pairs, alternative), abs=0.02)
    assert paired_difference(reversed(pairs), alternative).p_value == found


@pytest.mark.parametrize(("fell", "rose"), [(30, 0), (300, 200), (5200, 4800)])
def test_small_p_values_are_exact_on_many_tasks(fell, rose):
    found = paired_difference(pairs_of(*[(1, 0)] * fell, *[(0, 1)] * rose), "worse")
    assert found.p_value == pytest.approx(stats.binom.cdf(rose, fell + rose, 0.5), rel=1e-6)


def test_a_collapse_is_significant_among_many_rows_where_scipys_draws_would_miss_it():
    pairs, others = pairs_of(*[(1, 0)] * 30), [1.0] * 299
    assert holm([paired_difference(pairs).p_value, *others])[0] < 1e-6
    assert holm([scipy_p_value(pairs, "different"), *others])[0] > 0.05


@pytest.mark.slow
def test_importing_the_package_and_its_readers_does_not_load_scipy():
    modules = ["cli", "api.reading", "api.sweeps", "scheduler.service", "worker.app", "web.app"]
    code = "".join(f"import sweepbench.{name}\n" for name in modules)
    code += "import sys; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_task_met_in_many_cells_is_still_one_sample():
    found = paired_difference(pairs_of((1, 0), (1, 0), (1, 0)) * 10)
    assert (found.tasks, found.p_value) == (3, 0.25)


def test_ties_leave_an_interval_of_some_width():
    found = paired_difference(pairs_of(*[(1, 1)] * 30))
    assert (found.value, found.p_value) == (0, 1)
    assert found.high == -found.low == pytest.approx(2.045230 / 32)


@pytest.mark.sample(1)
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


@pytest.mark.sample(2)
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
    assert holm([0.01, 0.3], looks=4) == [0.08, 1]
    assert holm([]) == []


def test_rates_are_exact():
    assert Tally(1, 3).rate == Fraction(1, 3)
    assert pass_rate([Tally(1, 10), Tally(2, 10), Tally(3, 10)]).value == 0.2


@pytest.mark.sample(1)
@pytest.mark.parametrize(("rate", "gap", "repeats"), [(0.9, 0.2, 1), (0.7, 0.2, 3), (1, 0.1, 1)])
def test_as_many_tasks_as_are_asked_for_find_the_gap(rate, gap, repeats):
    rng = random.Random(0)

    def sample(size):
        return [
            Pair(n, draw(rng, rate, repeats), draw(rng, rate - gap, repeats)) for n in range(size)
        ]

    sizes = [tasks_to_detect(sample(20), gap) for _ in range(150)]
    found = sum(paired_difference(sample(size)).p_value <= 0.05 for size in sizes) / len(sizes)
    print(f"A gap of {gap} from {rate}, {repeats} repeats: found in {found:.0%}")
    assert 0.72 < found < 0.99
