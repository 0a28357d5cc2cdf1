"""Scorers as specs, datasets and tasks name them."""

import pytest

from sweepbench.spec.task_identity import task_identity
from tests.support.spec_folder import spec_folder  # noqa: F401

TONE = {"name": "tone", "rubric": "Warm?"}


@pytest.fixture(autouse=True)
def _code(folder):
    for path in ("m.py", "sub/m.py"):
        folder.write(path, "def words(run): return 1\ndef two(a, b): return 1")


def test_a_task_has_the_specs_scorers_and_its_own_from_its_folder(folder):
    folder.spec(scorers=TONE, datasets=["sub/tasks.csv"])
    folder.write("sub/tasks.csv", 'id,prompt,scorers,min_scores\nt,Hi,m.py:words,"{""words"": 1}"')
    assert [(s.name, s.function) for s in folder.task().scorers] == [
        ("tone", None),
        ("words", "sub/m.py:words"),
    ]


def test_a_column_of_earlier_scores_is_still_metadata(folder):
    folder.tasks({"score": 3, "scores": [1]})
    assert folder.task().metadata == {"score": 3, "scores": [1]}


def test_only_a_scorer_that_decides_makes_it_another_task(folder):
    def identity(**fields):
        folder.tasks({"metadata": {"a": 1}} | fields)
        return task_identity(folder.task())

    assert identity() == identity(scorers=["m.py:words", TONE])
    decided = [identity(scorers=TONE | {"rubric": r}, min_scores={"tone": 3}) for r in "AB"]
    assert len({identity(), *decided}) == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"scorers": "m.py:word"}, "Did you mean 'words'"),
        ({"scorers": "m.py:two"}, "def two(run)"),
        ({"scorers": {"rubric": "Warm?"}}, "needs a `name`"),
        ({"scorers": {"name": "tone"}}, "either file.py:function"),
        ({"scorers": TONE | {"scale": [5, 1]}}, "lowest score and then the highest"),
        ({"scorers": ["m.py:words", TONE | {"name": "words"}]}, "named 'words'"),
        ({"scorers": TONE, "min_scores": {"tone": 6}}, "from 1 to 5"),
        ({"scorers": TONE, "min_scores": {"tones": 3}}, "Did you mean 'tone'"),
        ({"min_scores": {"tone": 3}}, "no scorer gives"),
        ({"scorers": TONE, "acceptance_criteria": None}, "only if min_scores names it"),
        ({"reply_matches": {"$regex": "("}}, "regular expression"),
        ({"reply_matches": {"$not": ["a", "b"]}}, "no text can match"),
        ({"reply_schema": {"type": "text"}}, "reply_schema.type"),
        ({"reply_schema": {"$ref": "other.json"}}, "not in this schema"),
    ],
)
def test_a_mistake_is_named(folder, fields, message):
    folder.tasks(fields)
    assert message in folder.problems()[0]


def test_one_name_has_one_definition_and_a_rubric_needs_a_judge(folder):
    folder.tasks({"scorers": "m.py:words"}, {"task_id": "t2", "scorers": "sub/m.py:words"})
    assert "is both m.py:words and sub/m.py:words" in folder.problem()
    folder.spec(judge=None, scorers=TONE)
    folder.tasks({"acceptance_criteria": None, "reply_matches": "OK"})
    assert "need a judge" in folder.problem()
