import math
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.scorers.matching.ranking import keywords, rank_texts
from tests.support.randomized import seeded


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is THE Incubation period?", "incubation period"),
        ("dose after dose", "dose dose"),
        ("No, it isn't; it cannot be", "no not not"),
        ("Snow's pump, Snow\N{RIGHT SINGLE QUOTATION MARK}s map", "snow pump snow map"),
        ("get_org_info(**org**)", "get org info org"),
        ("H1N1, R₀ and COVID-19", "h1n1 r0 covid 19"),
        ("1,000 1000.00 0.50 .5 100 007", "1000 1000 0.5 0.5 100 7"),
        ("1,2,3 and 12,3456", "1 2 3 12 3456"),
        ("It ended in 1980. 5mg, $1,234.50", "ended 1980 5 mg 1234.5"),
        ("10-20, 10%-20%, 10\N{EN DASH}20", "10 20 10 20 10 20"),
        ("-20 (\N{MINUS SIGN}0.50) -0.0", "-20 -0.5 0"),
        ("2027-03-08", "2027 3 8"),
        ("version 3.10.0", "version 3.10.0"),
        ("10² and 1½", "10 2 1 1 2"),
        ("Straße CAFÉ Вакцина", "strasse café вакцина"),
        ("टीका लगवाएं", "टीका लगवाएं"),
        ("mRNA疫苗", "mrna 疫 苗"),
        ("\N{ARABIC-INDIC DIGIT FOUR}\N{ARABIC-INDIC DIGIT TWO}", "42"),
        ("the of and ... ✔️", ""),
    ],
)
def test_keywords(text, expected):
    assert keywords(text) == expected.split()


@pytest.mark.parametrize(
    "pair",
    [
        "vaccine vaccines",
        "antibody antibodies",
        "virus viruses",
        "case cases",
        "cause causes",
        "use uses",
        "excuse excuses",
        "focus focuses",
        "illness illnesses",
        "rash rashes",
        "batch batches",
        "cache caches",
        "box boxes",
        "mosquito mosquitoes",
        "bias biases",
        "day days",
        "tie ties",
    ],
)
def test_a_plural_becomes_its_singular(pair):
    singular = pair.split()[0]
    assert keywords(pair) == [singular, singular]


@seeded()
@given(st.integers(-(10**40), 10**40), st.integers(0, 4))
def test_every_spelling_of_a_whole_number_is_one_keyword(number, zeros):
    assert keywords(f"{number} {number:,} {number:,}.{'0' * zeros}") == [str(number)] * 3


@seeded()
@given(st.integers(0, 10**9), st.from_regex(r"[0-9]{0,5}[1-9]", fullmatch=True))
def test_a_decimal_loses_only_its_trailing_zeros(whole, fraction):
    assert keywords(f"{whole:,}.{fraction}00") == [f"{whole}.{fraction}"]


@seeded()
@given(st.text(), st.text())
def test_keywords_of_two_texts_do_not_affect_each_other(first, second):
    assert keywords(f"{first} {second}") == keywords(first) + keywords(second)


@seeded()
@given(st.text("abesuyzéñßд ,.-'019"))
def test_case_and_unicode_form_do_not_matter(text):
    assert keywords(unicodedata.normalize("NFD", text.upper())) == keywords(text)


def test_score_is_bm25():
    ranked = rank_texts("polio", {"a": "polio polio virus", "b": "measles"})
    # One of two texts has the word, twice, and is 1.5 times the mean length.
    score = math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 1.5))
    assert ranked == [("a", pytest.approx(score))]


def test_a_rare_word_outweighs_a_common_one_and_ties_go_by_name():
    texts = {"c": "vaccine cost", "b": "vaccine trial", "z": "cholera pump", "a": "budget"}
    assert [name for name, _ in rank_texts("cholera vaccines", texts)] == ["z", "b", "c"]


@pytest.mark.parametrize(
    ("query", "texts"),
    [("polio", {}), ("polio", {"a": "", "b": "the"}), ("the", {"a": "the polio"})],
)
def test_no_shared_keyword_ranks_nothing(query, texts):
    assert rank_texts(query, texts) == []


phrases = st.lists(st.sampled_from(["polio", "dose", "doses", "the", "7", "rash"])).map(" ".join)


@seeded()
@given(phrases, st.dictionaries(st.sampled_from("abcdef"), phrases))
def test_ranking_holds_exactly_the_matching_texts_whatever_their_order(query, texts):
    ranked = rank_texts(query, texts)
    scores = [score for _, score in ranked]
    matching = {name for name, text in texts.items() if set(keywords(text)) & set(keywords(query))}
    assert {name for name, _ in ranked} == matching
    assert scores == sorted(scores, reverse=True)
    assert all(score > 0 for score in scores)
    assert rank_texts(query, dict(reversed(texts.items()))) == ranked
