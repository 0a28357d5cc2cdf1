from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.scorers.matching.bipartite import pair_up
from sweepbench.scorers.matching.matchers import (
    NoExample,
    arguments_match,
    arguments_mismatch,
    example,
    matcher_problems,
    matches,
    state_mismatch,
)
from tests.support.randomized import seeded

ABSENT = {"$absent": True}
NINE_IN_BOSTON = {"$datetime": "2027-03-08T09:00:00-05:00"}
MATCHERS = (
    "absent all_of any_of contains datetime fields ignore_case loose_text not regex unordered"
)


def json_with_keys(keys):
    scalars = st.none() | st.booleans() | st.integers(-1, 2) | st.sampled_from([1.0, "", "a", "("])
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=2),
        max_leaves=8,
    )


literals = json_with_keys(st.sampled_from("ab"))
expectations = json_with_keys(st.sampled_from(["a", *(f"${name}" for name in MATCHERS.split())]))


@pytest.mark.parametrize(
    ("expected", "accepted", "rejected"),
    [
        (4, [4, 4.0], ["4", 5, None, [4]]),
        (True, [True], [1, 1.0, "true"]),
        (0, [0, -0.0], [False, None, ""]),
        ([1, 2], [[1, 2.0], (1, 2)], [[2, 1], [1], [True, 2], "12"]),
        ({"a": None}, [{"a": None}], [{}, {"a": None, "b": 1}]),
        ({"$any_of": [1, "one"]}, [1.0, "one"], [True, "One"]),
        ({"$all_of": [{"$contains": "a"}, {"$contains": "b"}]}, ["ba"], ["a"]),
        ({"$not": {"$contains": "x"}}, ["y", 3], ["xy"]),
        ({"$contains": "ab"}, ["cab", ["ab"]], ["AB", ["cab"], {"ab": 1}, 1]),
        ({"$contains": {"$regex": "^a"}}, [["b", "ab"]], ["ab", []]),
        ({"$regex": r"\d{2}"}, ["a12b"], ["1", 12]),
        (
            NINE_IN_BOSTON,
            ["2027-03-08T14:00:00Z", "2027-03-08 22:00+08:00", "2027-03-08t14:00:00.000z"],
            ["2027-03-08T09:00:00", "2027-03-08T09:00:00Z", "at nine", 9],
        ),
        ({"$unordered": [{"$any_of": [1, 2]}, 1]}, [[1, 2], [2, 1]], [[2, 2], [1], [1, 2, 2]]),
        ({"$ignore_case": "Straße"}, ["STRASSE"], ["strasse ", None]),
        ({"$loose_text": "New York, 'NY'"}, ['new_york "ny"'], ["New York", 1]),
        (
            {"$fields": {"a": 1, "b": {"$any_of": [2, ABSENT]}}},
            [{"a": 1}, {"a": 1, "b": 2}],
            [{"b": 2}, {"a": 1, "b": None}, {"a": 1, "c": 3}],
        ),
        ({"$fields": {"$regex": 5}}, [{"$regex": 5}], ["5"]),
    ],
)
def test_what_each_expectation_accepts(expected, accepted, rejected):
    assert matcher_problems(expected) == []
    assert [value for value in accepted if not matches(expected, value)] == []
    assert [value for value in rejected if matches(expected, value)] == []
    assert matches(expected, example(expected))


def test_only_listed_arguments_are_compared_and_only_at_the_top():
    assert arguments_match({"a": {"b": 1}}, {"a": {"b": 1}, "z": 0})
    assert not arguments_match({"a": {"b": 1}}, {"a": {"b": 1, "z": 0}})
    assert arguments_mismatch({"$fields": {"a": 1}}, {"a": 1, "z": 0}) == "z should be absent"


def test_only_absent_accepts_a_missing_key():
    assert arguments_match({"a": ABSENT}, {})
    assert not arguments_match({"a": ABSENT}, {"a": None})
    assert not arguments_match({"a": {"$not": 1}}, {})


def test_state_compares_listed_keys_at_every_depth_and_says_where():
    state = {"orgs": {"org-1": {"seats": 25, "grants": [{"usd": 5, "why": "outage"}]}}, "now": 1}
    assert state_mismatch({"orgs": {"org-1": {"grants": {"$contains": {"usd": 5}}}}}, state) is None
    assert (
        state_mismatch({"orgs": {"org-1": {"grants": [{"usd": 6}]}}}, state)
        == 'orgs["org-1"].grants[0].usd is 5 but should be 6'
    )
    assert state_mismatch({"cart": []}, state) == "cart is missing but should be []"
    assert state_mismatch({"orgs": {"$fields": {}}}, state) == 'orgs["org-1"] should be absent'


@pytest.mark.parametrize(
    ("expected", "problem"),
    [
        ({"a": [{"$anyof": [1]}]}, "At a[0]: '$anyof' is not a matcher. Did you mean '$any_of'"),
        ({"$any_of": []}, "$any_of takes a list of one or more values, not []."),
        ({"$regex": "("}, "is not a regular expression"),
        ({"$regex": "a", "$contains": "b"}, "must be the only key"),
        ({"$datetime": "2027-03-08T09:00:00"}, "with an offset"),
        ({"$absent": False}, "$absent takes true"),
        ({"$not": {"$fields": {"a": {"$ignore_case": 1}}}}, "At a: $ignore_case takes text"),
    ],
)
def test_a_bad_matcher_is_explained(expected, problem):
    assert problem in matcher_problems(expected)[0]


@pytest.mark.parametrize(
    "pattern", [r"(?i)^Customer:.*Acme", r"^(cat|dog)s?$", r"inv-\d{4}", r"[A-Z]+\s*=\s*f\(\)"]
)
def test_a_plain_pattern_has_an_example(pattern):
    assert matches({"$regex": pattern}, example({"$regex": pattern}))


@pytest.mark.parametrize("expected", [ABSENT, {"$all_of": [1, 2]}, {"a": {"$regex": "(?!)"}}])
def test_no_example_is_invented(expected):
    with pytest.raises(NoExample):
        example(expected)


@seeded()
@given(literals, literals)
def test_literals_match_as_an_equivalence(first, second):
    assert matches(first, example(first))
    assert matches(first, second) == matches(second, first)


@seeded(300)
@given(expectations, literals)
def test_an_accepted_expectation_never_raises_and_its_words_agree_with_it(expected, actual):
    if matcher_problems(expected):
        return
    matched = matches(expected, actual)
    assert (arguments_mismatch({"a": expected}, {"a": actual}) is None) == matched
    assert matches({"$not": expected}, actual) != matched


@seeded()
@given(st.lists(st.lists(st.integers(0, 4), unique=True), max_size=5))
def test_pairing_is_the_largest_and_serves_earlier_seekers_first(options):
    paired = pair_up(options)
    assert all(option in options[seeker] for seeker, option in paired.items())
    assert len(set(paired.values())) == len(paired)
    best = max(
        [option in wanted for option, wanted in zip(order, options, strict=False)]
        for order in permutations(range(5))
    )
    assert [seeker in paired for seeker in range(len(options))] == best
