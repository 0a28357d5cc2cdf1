"""The commands and the API take their options from one definition."""

import inspect

import pytest
from typer.testing import CliRunner

import sweepbench
from sweepbench.cli import build_app
from sweepbench.options import SweepOptions

FLAGS = "--name n --model a/b --model c/d --judge e/f --max-tasks 3 --fresh --workers 5"
GIVEN = {"name": "n", "models": ["a/b", "c/d"], "judge": "e/f", "max_tasks": 3, "fresh": True}
KEYWORDS = ["name", "models", "judge", "user_model", "max_tasks", "fresh", "reuse"]
KEYWORDS += ["workers", "concurrency"]


class Loading(Exception):
    """Stops a command where it would read its spec, and carries what it was given."""


@pytest.fixture
def no_loading(monkeypatch):
    def load_study(*arguments):
        raise Loading(*arguments)

    monkeypatch.setattr("sweepbench.api.planning.load_study", load_study)
    monkeypatch.setattr("sweepbench.loading.load.load_study", load_study)


@pytest.mark.parametrize("name", ["plan", "run", "submit"])
@pytest.mark.parametrize(("flags", "keywords"), [("", {}), (FLAGS, GIVEN | {"workers": 5})])
def test_flags_and_keywords_give_the_same_options(no_loading, name, flags, keywords):
    expected = SweepOptions(**keywords)
    result = CliRunner().invoke(build_app(), [name, "spec.yaml", *flags.split()])
    assert result.exception.args == ("spec.yaml", expected)
    with pytest.raises(Loading) as raised:
        getattr(sweepbench, name)(spec="spec.yaml", **keywords)
    assert vars(raised.value.args[1]).items() >= vars(expected).items()


@pytest.mark.parametrize("name", ["plan", "run", "submit"])
def test_the_api_shows_its_keywords_and_refuses_others(name):
    function = getattr(sweepbench, name)
    parameters = inspect.signature(function).parameters
    assert list(parameters)[:10] == ["spec", *KEYWORDS]
    assert ("allow_incomplete" in parameters) == (name == "run")
    assert str(parameters["max_tasks"]) == "max_tasks: int | None = None"
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument 'model'"):
        function("spec.yaml", model="a/b")


def test_one_model_may_be_given_as_a_string():
    assert SweepOptions(models="a/b").models == ("a/b",)
