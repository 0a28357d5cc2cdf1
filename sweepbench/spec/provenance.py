"""What made a result, besides the spec: the version, its defaults, prompts and scoring rules."""

from collections.abc import Iterable
from typing import Any

from sweepbench.spec.record import Record

_REVISED = {
    "agent_prompts": "the built-in agents' prompts",
    "judge_prompt": "the judge's prompt",
    "judge_variants": "the judge's prompts for rubrics, conversations and attachments",
    "scoring": "the scoring rules",
}


class Provenance(Record):
    version: str
    # The value of each setting that shapes results, where a spec leaves it out.
    defaults: dict[str, Any]
    # By the keys of _REVISED.
    revisions: dict[str, str]


def differences(a: Provenance, b: Provenance) -> list[str]:
    """A clause for each. A setting that only one of the two versions has is no difference."""
    found = [f"sweepbench {a.version} and {b.version}"] if a.version != b.version else []
    found += [
        f"the default of {name} ({value} and {b.defaults[name]})"
        for name, value in a.defaults.items()
        if b.defaults.get(name, value) != value
    ]
    found += [
        f"{_REVISED.get(name, name)} (revisions {revision} and {b.revisions[name]})"
        for name, revision in a.revisions.items()
        if b.revisions.get(name, revision) != revision
    ]
    return found


def differences_from(earlier: Iterable[Provenance], later: Provenance) -> list[str]:
    return list(dict.fromkeys(clause for each in earlier for clause in differences(each, later)))
