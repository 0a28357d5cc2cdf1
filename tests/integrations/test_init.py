import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from sweepbench.audit.study import audit
from sweepbench.diagnostics import Diagnostics, place_of
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.names import free_name
from sweepbench.integrations.output import as_yaml, write_new
from sweepbench.integrations.starter import write_starter
from sweepbench.loading.domains.domain import TOOL_NAME
from sweepbench.loading.formats.yaml_file import parse_yaml
from sweepbench.loading.load import load_study
from tests.support.randomized import seeded


def test_the_starter_passes_its_audit_under_its_folders_name(tmp_path):
    write_starter(tmp_path / "new" / 'my "shop"')
    study = load_study(tmp_path / "new" / 'my "shop"' / "spec.yaml")
    assert (study.spec.name, study.notices) == ("my-shop", ())
    result = audit(study)
    assert result.findings == ()
    assert result.datasets[0].wrong_versions > result.datasets[0].tasks == 5


def test_each_yaml_file_fits_the_schema_that_it_points_editors_at(tmp_path):
    write_starter(tmp_path)
    schemas = {path: json.loads(path.read_text()) for path in tmp_path.glob(".schemas/*")}
    task = Resource.from_contents(schemas[tmp_path / ".schemas/task.schema.json"])
    registry = Registry().with_resource("task.schema.json", task)
    files = list(tmp_path.rglob("*.yaml"))
    assert len(files) == 3
    for file in files:
        pointer = re.match(r"# yaml-language-server: \$schema=(\.\S+)", file.read_text())[1]
        schema = schemas[(file.parent / pointer).resolve()]
        validator = Draft202012Validator(schema, registry=registry)
        validator.validate(yaml.safe_load(file.read_text()))
        assert not validator.is_valid([{"misspelt": 1}])


def test_nothing_is_written_if_one_file_is_in_the_way(tmp_path):
    (tmp_path / "tasks.yaml").write_text("mine")
    (tmp_path / "spec.yaml").symlink_to(tmp_path / "nowhere")
    with pytest.raises(SweepbenchError, match=r"spec\.yaml, .*tasks\.yaml already exist"):
        write_starter(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["spec.yaml", "tasks.yaml"]
    assert (tmp_path / "tasks.yaml").read_text() == "mine"


def test_a_failed_write_is_undone(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SweepbenchError, match="file cannot be made"):
        write_new(tmp_path, {"new/deep/a.txt": "a", "file/b.txt": "b"})
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


TRAPS = ["1e3", "-.5", "no", "Null", "~", "<<", "10:30", "007", "a #b", " a\n b \n\n", "a\u2028b"]
TEXTS = st.sampled_from(TRAPS) | st.text(max_size=8) | st.text("1e.-\n\r\t :#\x85\xa0", max_size=5)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@seeded(150)
@given(DATA)
def test_written_yaml_reads_back_unchanged(value):
    data = {"value": value, "traps": TRAPS}
    with Diagnostics() as diagnostics:
        [(read, _)] = parse_yaml(as_yaml(data), place_of("file"))
    assert (json.dumps(read), diagnostics.count) == (json.dumps(data), 0)


@seeded(150)
@given(st.lists(st.text(max_size=3) | st.text("a.", min_size=60, max_size=70), max_size=5))
def test_any_names_become_distinct_ones_that_providers_accept(written):
    names = []
    for name in written * 2:
        names.append(free_name(name, names, "_tag"))
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(TOOL_NAME, name) and name.endswith("_tag") for name in names)
