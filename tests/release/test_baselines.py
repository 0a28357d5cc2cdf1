"""A sweep that a release stored or archived is still a baseline."""

import json

import pytest
import yaml

from tests.release.releases import RELEASE_2, RELEASES


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_its_tasks_pair_with_relabelled_ones_in_another_file(release, user, fleet):
    tasks = yaml.safe_load((user.folder / "orders.yaml").read_text(encoding="utf-8"))
    tagged = [task | {"tags": ["new"]} for task in tasks]
    (user.folder / "renamed.yaml").write_text(yaml.safe_dump(tagged, sort_keys=False))
    spec = (user.folder / "half-judged.yaml").read_text().replace("orders.yaml", "renamed.yaml")
    (user.folder / "relabelled.yaml").write_text(spec)
    user.run("relabelled", "relabelled.yaml")

    checked = json.loads(user.cli("check", "relabelled", "--baseline", "baseline", "--json"))
    assert checked["totals"]["tasks"] == len(tasks)
    if release is RELEASE_2:
        archive = release.path("finished.zip")
        compared = user.cli("compare", archive, "relabelled", "--model-a", "chat", "--json")
        assert json.loads(compared)["gaps"][0]["tasks"] == len(tasks)
