import csv
import gzip
import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.diagnostics import Unreadable, place_of
from sweepbench.loading.formats import files
from sweepbench.loading.formats.json_text import parse_json
from sweepbench.loading.formats.spreadsheet import spreadsheet_rows
from sweepbench.loading.formats.yaml_file import parse_yaml
from tests.support.randomized import seeded
from tests.support.spec_folder import spec_folder  # noqa: F401

ROWS = [
    {
        "task_id": 1,
        "prompt": 'Café "Zoë"; refund 7,\nplease \N{EN DASH} 5 €',
        "domains": ["billing"],
        "expected_tool_calls": [{"name": "refund", "args": {"invoice": 7}}],
        "acceptance_criteria": ["Is polite, and brief.", "Says yes."],
        "level": 2,
    },
    {"task_id": "007", "prompt": "no", "gold_end_state": 42, "min_overlap": 0.25},
    {"task_id": 3, "prompt": "10:30", "should_refuse": True},
]
COLUMNS = list({key: None for row in ROWS for key in row})
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
YAML = yaml.safe_dump(ROWS, allow_unicode=True)


def table(delimiter=",", header=COLUMNS):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(header)
    for row in ROWS:
        cells = (row.get(column, "") for column in COLUMNS)
        writer.writerow(json.dumps(cell) if isinstance(cell, list) else cell for cell in cells)
    return text.getvalue()


def read(folder, suffix, content):
    folder.write(f"t_v1.{suffix}", content if isinstance(content, bytes) else content.encode())
    folder.spec(datasets=[f"t_v1.{suffix}"])
    return folder.load()


def parsed(text):
    [(value, _)] = parse_yaml(text, place_of("f"))
    return value


SHAPES = {
    "array": ("json", json.dumps(ROWS, indent=2, ensure_ascii=False)),
    "wrapped array": ("json", json.dumps({"tasks": ROWS})),
    "indented objects": ("jsonl", "\n\n".join(json.dumps(row, indent=1) for row in ROWS)),
    "joined arrays": ("json", f"{json.dumps(ROWS[:1])}\n\ufeff{json.dumps(ROWS[1:])[:-1]},]"),
    "nulls": ("jsonl", "\n".join(json.dumps(dict.fromkeys(COLUMNS) | row) for row in ROWS)),
    "yaml": ("yaml", YAML),
    "yaml documents": ("yml", yaml.safe_dump_all(ROWS)),
    "csv": ("csv", table()),
    "tsv": ("tsv", table("\t")),
    "tabs in txt": ("txt", table("\t")),
    "semicolons": ("csv", table(";").replace("0.25", "0,25").replace("True", "TRUE")),
    "percent": ("csv", table().replace("0.25", "25%")),
    "headings": ("csv", table(header=[f" {c.replace('_', ' ').title()}" for c in COLUMNS])),
    "empty rows": ("csv", f"\n,,,\n{table()},,,,\n\n"),
    "plain lists": ("csv", table().replace('"[""billing""]"', "billing")),
}


@pytest.mark.sample(3)
@pytest.mark.parametrize(("suffix", "text"), SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_the_same_dataset(folder, suffix, text):
    clean, study = read(folder, "jsonl", JSONL), read(folder, suffix, text)
    assert [task.task_id for task in clean.datasets[0].tasks] == ["1", "007", "3"]
    assert (study.datasets, study.notices) == (clean.datasets, ())


@pytest.mark.parametrize(("suffix", "text"), [("jsonl", JSONL), ("yaml", YAML), ("csv", table())])
@pytest.mark.parametrize(
    ("encoding", "notice"),
    [("utf-8-sig", None), ("utf-16", None), ("utf-16-be", "UTF-16"), ("cp1252", "Windows-1252")],
)
def test_windows_encodings(folder, suffix, text, encoding, notice):
    study = read(folder, suffix, text.replace("\n", "\r\n").encode(encoding))
    assert study.datasets == read(folder, "jsonl", JSONL).datasets
    assert [notice in line for line in study.notices] == ([True] if notice else [])


def test_specs_and_domains_may_be_saved_on_windows_too(folder):
    folder.tasks({"domains": ["billing"]})
    clean = folder.load()
    for name in ("spec.yaml", "domains/billing/domain.yaml"):
        folder.write(name, (folder.path / name).read_text().replace("\n", "\r\n").encode("utf-16"))
    study = folder.load()
    assert (study.spec, study.resources.domains) == (clean.spec, clean.resources.domains)


def test_a_data_frames_whole_numbers_are_ids(folder):
    study = read(folder, "csv", table().replace("\n3,", "\n3.0,"))
    assert study.datasets == read(folder, "jsonl", JSONL).datasets
    assert study.notices == ("t_v1.csv:1: ids such as 7.0 were read as whole numbers.",)


def test_rows_above_the_header_are_passed_over_with_a_notice(folder):
    study = read(folder, "csv", f"Our tasks, March\n\n{table(';')}")
    assert study.datasets == read(folder, "jsonl", JSONL).datasets
    assert study.notices == ("t_v1.csv:1: passed over a row above the header.",)


@pytest.mark.parametrize(
    ("suffix", "template"),
    [
        ("jsonl", '{"id": 1, "should_refuse": true, "prompt": "%s"}'),
        ("yaml", "- id: 1\n  should_refuse: yes\n  prompt: |-\n    %s"),
        ("csv", "id,should_refuse,prompt\n1,yes,%s"),
    ],
)
def test_unicode_line_separators_stay_inside_the_text(folder, suffix, template):
    prompt = "a \u2028 b\u2029c\x85d"
    assert read(folder, suffix, template % prompt).datasets[0].tasks[0].prompt == prompt


@pytest.mark.parametrize(
    "text", ["no", "On", "10:30", "2027-03-08", "007", "+1555", "0x1F", ".inf"]
)
def test_yaml_keeps_text_as_text(text):
    assert parsed(f"{text}: {text}") == {text: text}


def test_yaml_numbers_and_merges():
    assert parsed("[1e-3, -4, 2.50, true, ~]") == [0.001, -4, 2.5, True, None]
    assert parsed("- &a {x: 1, y: 1}\n- {y: 2, <<: *a}")[1] == {"x": 1, "y": 2}


def test_yaml_that_other_loaders_refuse():
    assert parsed("- &id001 [a]\n- *id001\n- &id001 [b]\n- *id001") == [["a"], ["a"], ["b"], ["b"]]
    assert parsed("a:\t1\nb: !!str 5") == {"a": 1, "b": "5"}


def test_a_number_in_a_text_field_keeps_its_spelling(folder):
    study = read(folder, "yaml", "- {id: 1.10, prompt: 1e3, tags: [2.0], should_refuse: true}")
    [task] = study.datasets[0].tasks
    assert (task.task_id, task.prompt, task.tags) == ("1.10", "1e3", ("2.0",))


def test_yaml_that_may_not_mean_what_it_says_gets_a_notice(folder):
    text = "- id: 1\n  prompt: Close ticket #12\n  domains: [billing]\n  expected_state: {x: no}"
    comment, boolean = read(folder, "yaml", text).notices
    assert comment.startswith("t_v1.yaml:2: [0].prompt: the text ends at ` #`")
    assert boolean.startswith("t_v1.yaml:4: [0].expected_state.x: no was read as text")


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))
GOOD = '{"id": 0, "prompt": "p", "should_refuse": true}\n'
REFUSED = [
    (
        "yaml",
        "- id: 1\n  prompt: a\n  should_refuse: true\n  id: 2",
        ":4: [0].id: this key is also",
    ),
    ("yaml", "- {id: 1, should_refuse: true, prompt: Hi, Jo}", "Quote text that holds a comma"),
    ("yaml", "- id: 1\n\tprompt: a", "Indent with spaces"),
    ("yaml", "- id: 1\n  prompt: Subject: hi", ":2: this is not valid YAML"),
    ("yaml", "- prompt: \x07", "U+0007"),
    ("yaml", "- !!python/object:a.B {}", "tag"),
    ("yaml", "&a [*a]", "no finished value"),
    ("yaml", BOMB, "aliases expand to more than"),
    ("yaml", TOWER, "nested deeper"),
    ("yaml", "[" * 5000, "nested deeper"),
    ("json", "[" * 5000, "nested deeper"),
    ("jsonl", '{"a":' * 70 + "1" + "}" * 70, "nested deeper"),
    ("jsonl", '{"id": 1, "id": 2}', "'id' is given twice"),
    ("jsonl", GOOD + '{"id": NaN}', ":2: NaN is not a JSON number"),
    ("jsonl", '{"id": "\\ud83d"}', "half of a surrogate pair"),
    ("jsonl", '{"id": 1\n' + GOOD, ":1: the JSON stops before it is complete"),
    ("jsonl", GOOD + "\n{'id': 1}", ":3: this is not valid JSON"),
    ("json", f"[{GOOD}", "never closed"),
    ("json", f"[{GOOD},\n{{'id': 1}}]", ":3: this is not valid JSON"),
    ("jsonl", f"```json\n{GOOD}```", "Markdown code fence"),
    ("yaml", "- id:\xa01\n  prompt: a", "non-breaking space on line 1"),
    ("jsonl", "\n", "holds no task"),
    ("csv", "a,b\n1,2", "no header row"),
    ("csv", "id,prompt,Prompt\n1,a,b", "two columns"),
    ("csv", "id,prompt\n1,Hi, Jo", ":2: the row has 3 cells"),
    ("csv", 'id,prompt\n1,"Hi\n2,Bye', ":2: a quoted cell is not closed"),
    ("csv", "id,prompt\n1,#NAME?", "a spreadsheet's error"),
    ("csv", "id,prompt,state\n1,a,{“a”: 1}", "straight double quotes"),
    ("csv", gzip.compress(JSONL.encode(), mtime=0), "it is application/gzip"),
    ("jsonl", r"{\rtf1\ansi {}}", "rich text"),
    (
        "csv",
        "id,prompt\n1,é\n".encode() + "2,é".encode("cp1252"),
        "byte 0xE9 on line 3 is not utf-8",
    ),
]


@pytest.mark.parametrize(("suffix", "content", "message"), REFUSED, ids=[r[2] for r in REFUSED])
def test_refused(folder, suffix, content, message):
    folder.write(f"t.{suffix}", content if isinstance(content, bytes) else content.encode())
    folder.spec(datasets=[f"t.{suffix}"])
    assert message in folder.problem()


def test_a_file_over_the_limit_is_refused(folder):
    with (folder.path / "tasks.jsonl").open("wb") as sparse:
        sparse.truncate(files.MAX_DATASET_BYTES + 1)
    assert "the limit is 500 MB" in folder.problem()


texts = st.text(st.characters(codec="utf-8", max_codepoint=0x1FFFF))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@seeded()
@given(json_values)
def test_json_data_comes_back_from_both_parsers(value):
    assert parse_json(json.dumps(value), place_of("f")) == value
    assert parsed(yaml.dump([value], Dumper=_QuotingDumper)) == [value]


class _QuotingDumper(yaml.SafeDumper):
    pass


_QuotingDumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"')
)


@seeded()
@given(st.text('ab ,;\t|"\né').filter(str.strip), st.sampled_from(",;\t|"))
def test_any_prompt_comes_back_from_a_spreadsheet(prompt, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
        [["id", "prompt"], [1, prompt]]
    )
    [(row, _)] = spreadsheet_rows(text.getvalue(), place_of("f"))
    assert row == {"id": "1", "prompt": prompt}


@seeded()
@given(st.text("ab1 \n:-[]{},&*!|>'\"#<?%\\", max_size=30))
def test_any_yaml_gives_json_data_or_a_message(text):
    try:
        values = [value for value, _ in parse_yaml(text, place_of("f"))]
    except Unreadable as error:
        assert error.place.line
    else:
        assert json.loads(json.dumps(values)) == values
