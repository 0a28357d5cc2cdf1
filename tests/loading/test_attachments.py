"""Reading the images and PDFs that a task names."""

import pytest

from sweepbench.spec.task_identity import task_identity
from tests.support.media import image, pdf
from tests.support.spec_folder import spec_folder  # noqa: F401


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_the_content_gives_the_type_and_paths_start_from_the_dataset(folder, kind):
    folder.write("data/scans/a.bin", content := image(kind=kind))
    folder.tasks({"attachments": "scans/a.bin"}, file="data/tasks.jsonl")
    folder.spec(datasets=["data/tasks.jsonl"])
    [found] = folder.task().attachments
    assert (found.name, found.media_type) == ("a.bin", f"image/{kind.lower()}")
    assert found.read() == content


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("a.png; b.pdf", ["a.png", "b.pdf"]),
        ("[a.png, b.pdf]", ["a.png", "b.pdf"]),
        ('[""a.png"", ""c, d.pdf""]', ["a.png", "c, d.pdf"]),
        ("a.png\nc, d.pdf", ["a.png", "c, d.pdf"]),
        ("c, d.pdf", ["c, d.pdf"]),
        ("", []),
    ],
)
def test_a_cell_lists_them(folder, cell, names):
    for name, content in {"a.png": image(), "b.pdf": pdf(), "c, d.pdf": pdf(2)}.items():
        folder.write(name, content)
    folder.write("t.csv", f'id,prompt,acceptance_criteria,Attachments\n1,Total?,Right.,"{cell}"\n')
    folder.spec(datasets=["t.csv"])
    assert [each.name for each in folder.task().attachments] == names


def test_mapped_columns_are_joined_and_tell_rows_with_one_question_apart(folder):
    for number in range(3):
        folder.write(f"{number}.png", image(seed=number))
    folder.write("t.csv", "q,front,back\nTotal?,0.png,1.png\nTotal?,2.png,\n")
    fields = {"q": "prompt", "front": "attachments", "back": "attachments"}
    folder.spec(datasets=[{"path": "t.csv", "fields": fields, "acceptance_criteria": "Right."}])
    study = folder.load()
    assert [len(task.attachments) for task in study.datasets[0].tasks] == [2, 1]
    assert not study.notices


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "there is no file 'a.png'"),
        (b"", "is empty"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is not a whole PNG"),
        (image(kind="BMP"), "is not a whole PNG"),
        (image()[:-900], "is damaged"),
        (image(200, 200, "JPEG")[:-900], "is damaged"),
        (pdf()[:-40], "is damaged"),
        (b"%PDF-1.4 nothing %%EOF", "is damaged"),
        (pdf(0), "has no page"),
        (image() + bytes(10_000_000), "the limit for a task is 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place(folder, content, said):
    if content is not None:
        folder.write("a.png", content)
    folder.tasks({"attachments": ["a.png", "a.png"]})
    problem = folder.problems()[0]
    assert said in problem
    assert "tasks.jsonl:1" in problem


def test_other_content_is_another_task_and_another_name_is_not(folder):
    def task_with(name, content):
        folder.write(name, content)
        folder.tasks({"attachments": name})
        return folder.task()

    assert "attachments" not in folder.task().stored()
    first, renamed = task_with("a.png", image()), task_with("b.png", image())
    changed = task_with("a.png", image(41))
    assert task_identity(first) == task_identity(renamed) != task_identity(changed)
    assert first.fingerprint() != changed.fingerprint()
