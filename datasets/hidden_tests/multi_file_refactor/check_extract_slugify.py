import ast
import importlib
import re

import pytest
from harness.project import imports_of, nodes_in
from harness.running import import_afresh

# Some of these are cut just after a hyphen, which then stays in the URL.
TEXTS = ["Hello, World!", "  --C++ & Go_2--  ", "Crème brûlée", "", "x" * 90, "!" + "abc " * 30]


@pytest.mark.parametrize("text", TEXTS)
def test_every_url_stays_the_same(text):
    posts, tags = import_afresh("blog.posts", "blog.tags")
    slug = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    assert posts.post_url({"year": 2027, "title": text}) == f"/posts/2027/{slug[:60]}"
    assert tags.tag_url(text) == f"/tags/{slug[:24]}"


def test_both_modules_use_slugify():
    [slugs] = import_afresh("blog.slugs")
    assert slugs.slugify.__module__ == "blog.slugs"
    slugs.slugify = lambda *arguments, **options: "shared"
    posts, tags = map(importlib.import_module, ["blog.posts", "blog.tags"])

    assert posts.post_url({"year": 2027, "title": "A"}) == "/posts/2027/shared"
    assert tags.tag_url("A") == "/tags/shared"


@pytest.mark.parametrize(
    ("path", "kept"), [("blog/posts.py", "post_url"), ("blog/tags.py", "tag_url")]
)
def test_the_old_helpers_are_gone(path, kept):
    assert [function.name for function in nodes_in(path, ast.FunctionDef)] == [kept]
    assert "re" not in imports_of(path)
