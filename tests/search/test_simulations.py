"""The goals' promises, in seeded simulations of the real policies."""

import pytest

from benchmarks.goals import SPREAD_FIELD, cliff, decay, dip, race_figures, search_figures, slope


@pytest.mark.slow
@pytest.mark.parametrize("curve", [cliff, slope, decay, dip])
def test_a_search_is_as_right_as_the_grid_on_a_fifth_of_its_runs(curve):
    found = search_figures(curve, trials=300)

    assert found.right >= found.grid_right - 0.03
    assert found.runs <= 0.2
    assert found.covered >= 0.95
    assert found.unsteady >= 0.95 if curve is dip else found.unsteady <= 0.01


@pytest.mark.slow
def test_a_race_keeps_the_best_on_a_third_of_the_runs():
    found = race_figures(SPREAD_FIELD, trials=150)

    assert found.best_dropped <= 0.05
    assert found.runs <= 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize("rivals", [2, 6])
def test_an_equal_is_seldom_dropped(rivals):
    assert race_figures([0.7] * rivals, trials=150).best_dropped <= 0.05


def test_a_quick_sample_of_searches():
    steep, gentle = search_figures(cliff, trials=40), search_figures(slope, trials=40)

    assert (steep.right, steep.covered) == (1, 1)
    assert steep.runs < 0.1 < gentle.runs < 0.25
    assert gentle.covered >= 0.9


@pytest.mark.slow
def test_a_quick_sample_of_races():
    spread, equal = race_figures(SPREAD_FIELD, trials=20), race_figures([0.7] * 6, 40, tasks=60)

    assert (spread.best_dropped, spread.any_dropped) == (0, 1)
    assert spread.runs < 0.4
    assert equal.best_dropped <= 0.05
