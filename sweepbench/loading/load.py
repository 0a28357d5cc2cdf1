"""Reads a spec and everything that it names into a `Study`, or reports every mistake at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

from sweepbench.diagnostics import (
    Diagnostics,
    Place,
    Unreadable,
    close_names,
    listing,
    place_of,
    shown,
)
from sweepbench.loading.capture.references import References
from sweepbench.loading.domains.assemble import gather_domains
from sweepbench.loading.domains.library import Library
from sweepbench.loading.fields import (
    as_list,
    check_name,
    check_unique,
    items_of,
    known_keys,
    read_valid_fields,
    shapes_of,
)
from sweepbench.loading.formats.files import beside, is_file, is_folder, names_beside
from sweepbench.loading.formats.json_text import json_data
from sweepbench.loading.formats.yaml_file import read_mapping
from sweepbench.loading.in_place.fingerprint import fingerprints
from sweepbench.loading.stored_secrets import refuse_secrets
from sweepbench.loading.sweep.agent import (
    check_agent_models,
    check_agent_tasks,
    check_tasks_hidden,
    read_agent,
)
from sweepbench.loading.sweep.axes import read_axes
from sweepbench.loading.sweep.model import read_model_at
from sweepbench.loading.sweep.named_tools import check_named_tools
from sweepbench.loading.sweep.spec_file import SpecFile
from sweepbench.loading.tasks.dataset import DatasetEntry, read_dataset, read_entry
from sweepbench.loading.tasks.scorers import check_definitions, read_scorers
from sweepbench.options import Overrides
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.model import OWN_MODEL, ModelSpec
from sweepbench.spec.roles import JUDGE, ROLES
from sweepbench.spec.seeded import seeded_order
from sweepbench.spec.study import Dataset, Resources, Study
from sweepbench.spec.sweep import SweepSpec
from sweepbench.system.bundled import bundled

SPEC_KEYS = tuple(SpecFile.model_fields)
# Models, agents and axes have readers of their own. Every other field is read by its type.
_PLAIN_SETTINGS = {
    name for name, shape in shapes_of(SweepSpec).items() if shape.item not in (ModelSpec, AgentSpec)
} - {"axes"}
_NO_OVERRIDES = Overrides()

Named = TypeVar("Named", ModelSpec, AgentSpec, DatasetEntry)


def load_study(spec: str | Path, overrides: Overrides = _NO_OVERRIDES) -> Study:
    """`spec` is a path or a bundled example's name."""
    path = _find_spec(str(spec))
    with Diagnostics() as found:
        data, place = read_mapping(path, "`models` and `datasets`")
        return _study(data, path.parent.resolve(), path.stem, overrides, place, found)


def study_from_mapping(
    data: Mapping[str, Any], folder: Path, overrides: Overrides = _NO_OVERRIDES
) -> Study:
    """A spec given as Python data. Its paths start from the folder."""
    place = place_of("spec")
    fields = json_data(data, place)
    with Diagnostics() as found:
        return _study(fields, Path(folder).resolve(), "sweep", overrides, place, found)


def read_spec(spec: str | PathLike[str] | Mapping[str, Any]) -> tuple[dict[str, Any], Path]:
    """A valid spec's keys as they were written, and the folder from which its paths start."""
    if isinstance(spec, Mapping):
        data, folder = json_data(spec, place_of("spec")), Path.cwd()
    else:
        path = _find_spec(fspath(spec))
        data, folder = read_mapping(path, "")[0], path.parent
    return data, beside(folder, str(data.pop("paths_from", None) or ".")).resolve()


def with_models_given(data: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    """A valid spec's keys, changed so that it needs no --model, --judge or --user-model."""
    listed = {read_model(each, "models").name: each for each in as_list(data.get("models"))}
    changed = dict(data)
    if overrides.models:
        changed["models"] = [listed.get(name, name) for name in dict.fromkeys(overrides.models)]
    for key in (role.spec_key for role in ROLES):
        written, option = data.get(key), getattr(overrides, key)
        is_same = isinstance(written, dict) and read_model(written, key).name == option
        if isinstance(name := written if option is None or is_same else option, str):
            changed[key] = listed.get(name, name)
    return changed


def read_model(value: str | Mapping[str, Any], where: str) -> ModelSpec:
    """One model, as a spec or an option gives it. `where` begins each message."""
    place = place_of(where)
    with Diagnostics():
        model = read_model_at(json_data(value, place), place)
    assert model is not None
    return model


def _find_spec(spec: str) -> Path:
    path, examples = Path(spec), bundled("examples")
    if is_file(path):
        return path
    if path.name == spec and is_file(example := examples / f"{spec}.yaml"):
        return example
    if is_folder(path):
        raise Unreadable(place_of(spec), "this is a folder. Name the spec's YAML file.")
    names = sorted(example.stem for example in examples.glob("*.yaml"))
    nearby = names_beside(path, "*.y*ml")
    what = f"there is no such file or bundled example.{close_names(path.name, names + nearby)}"
    raise Unreadable(place_of(spec), f"{what} The examples are {listing(names)}.")


def _study(
    data: dict[str, Any],
    folder: Path,
    default_name: str,
    overrides: Overrides,
    place: Place,
    found: Diagnostics,
) -> Study:
    data = known_keys(data, SPEC_KEYS, place)
    is_example = folder == bundled("examples").resolve()
    if (other := data.get("paths_from")) is not None:
        folder = beside(folder, str(other)).resolve()
        if not is_folder(folder):
            what = f"there is no folder {shown(other)}. Give its path from the spec's folder."
            raise Unreadable(place / "paths_from", what)
    settings = {key: value for key, value in data.items() if key in _PLAIN_SETTINGS}
    spec = read_valid_fields(SweepSpec, settings, {"name": default_name, "models": ()}, place)
    if spec.goal is not None and spec.stop_below is not None:
        what = "a goal and stop_below both choose which jobs to skip. Keep one of them."
        (place / "goal").report(what)
    name = _name(spec.name, overrides, place / "name")
    reader = partial(read_agent, folder=folder)
    placed_agents = _each(data.get("agents", "react"), reader, "agent", place / "agents")
    agents = tuple(agent for agent, _ in placed_agents)
    models, roles = _models(data, overrides, agents, place)
    others = _other_models(data.get("other_models"), models, place / "other_models")
    if spec.goal == "best" and {"oracle"} < {agent.kind for agent in agents}:
        what = "the oracle would win the race, and every model be dropped. Remove it from `agents`."
        (place / "goal").report(what)
    references = References(folder)
    for agent, at in placed_agents:
        references.add_agent(agent, at)
        check_agent_models(agent, [model.name for model in others], at)
    scorers = read_scorers(spec.scorers, references, place / "scorers")
    parts = {"models": models, "other_models": others, "agents": agents, "scorers": scorers}
    spec = spec.model_copy(update={"name": name, **parts, **roles})
    axes = read_axes(data.get("axes", {}), spec, folder, place / "axes")
    spec = spec.model_copy(update={"axes": axes})

    written = data.get("datasets")
    read = _each(written, partial(read_entry, folder), "dataset", place / "datasets")
    entries = [entry for entry, _ in read]
    folders = [folder, *(entry.path.parent for entry in entries)]
    library = Library(data.get("domain_paths"), folders, place / "domain_paths")
    datasets = [read_dataset(entry, spec, library, references) for entry in entries]
    check_definitions(datasets, place / "datasets")
    # A model that is given but invalid has been reported already.
    if spec.judge or ("judge" not in data and overrides.judge is None):
        _check_judge(spec, datasets, place / "judge")
    if spec.user_model or ("user_model" not in data and overrides.user_model is None):
        _check_user(spec, datasets, place / "user_model")
    datasets = [_sample(dataset, overrides.max_tasks, spec.seed) for dataset in datasets]
    named = library.distractors(data.get("distractors"), folder, place / "distractors")
    pool = seeded_order(named, spec.seed)
    domains = gather_domains(datasets, pool, spec, library, place)
    # With a domain unread, its tools would be reported as unknown.
    if library.is_valid and sum(bool(d.tasks) for d in datasets) == len(as_list(written)):
        for agent, at in placed_agents:
            check_agent_tasks(agent, datasets, domains, at)
        check_named_tools(axes, placed_agents, domains.values(), place / "axes")
    found.raise_problems()

    in_place = fingerprints(agents, references.functions, domains.values(), references.code)
    if any(domain.workspace for domain in domains.values()):
        for agent, at in placed_agents:
            check_tasks_hidden(agent, in_place, [entry.path for entry in entries], at)
        found.raise_problems()
    study = Study(
        source=place.source.name,
        spec=spec,
        datasets=tuple(datasets),
        resources=Resources(domains, tuple(pool), references.code | in_place),
        notices=found.notices,
        reuse=overrides.reuse,
    )
    # The examples are searched by our tests, so a first demo need not wait for that.
    if not is_example:
        refuse_secrets(study)
    return study


def _each(
    value: Any, read: Callable[[Any, Place], Named | None], noun: str, place: Place
) -> list[tuple[Named, Place]]:
    """The valid items of a list that needs at least one, each with a name of its own."""
    if not (items := items_of(value, place)):
        place.report(f"a sweep needs at least one {noun}. List it under this key.")
    valid = [(item, at) for written, at in items if (item := read(written, at)) is not None]
    check_unique(((item.name, at) for item, at in valid), f"{noun} name")
    return valid


def _name(written: str, overrides: Overrides, place: Place) -> str:
    name = written if overrides.name is None else overrides.name
    check_name(name, place if overrides.name is None else place_of("--name"))
    # To the millisecond, so that two fresh runs in a row never share their results.
    return f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3] if overrides.fresh else name


def _models(
    data: dict[str, Any], overrides: Overrides, agents: Sequence[AgentSpec], place: Place
) -> tuple[tuple[ModelSpec, ...], dict[str, ModelSpec | None]]:
    """The models to measure, and the model of each role by its key in the spec."""
    listed: dict[str, ModelSpec] = {}
    bring_theirs = [agent.own_model for agent in agents]
    if data.get("models") or not (overrides.models or (agents and all(bring_theirs))):
        read = _each(data.get("models"), read_model_at, "model", place / "models")
        listed = {model.name: model for model, _ in read}

    def pick(value: Any, at: Place) -> ModelSpec | None:
        if isinstance(value, str) and value in listed:
            return listed[value]
        if isinstance(value, str) and "/" not in value and listed and value != "sim":
            fix = f"Name one of {listing(listed)}, or write provider/model."
            at.report_unknown(f"the spec has no model {shown(value)}.", value, listed, fix)
            return None
        return read_model_at(value, at)

    picked = [pick(value, place_of("--model")) for value in dict.fromkeys(overrides.models)]
    models = tuple(filter(None, picked) if picked else listed.values())
    if any(bring_theirs) and any(model.name == OWN_MODEL.name for model in models):
        what = f"`{OWN_MODEL.name}` is the label of an agent's own model."
        (place / "models").report(f"{what} Give yours another `name`.")

    def in_role(key: str) -> ModelSpec | None:
        model = pick(data[key], place / key) if key in data else None
        if (option := getattr(overrides, key)) is None or (model and model.name == option):
            return model
        return pick(option, place_of(f"--{key.replace('_', '-')}"))

    return models, {role.spec_key: in_role(role.spec_key) for role in ROLES}


def _other_models(value: Any, models: Sequence[ModelSpec], place: Place) -> tuple[ModelSpec, ...]:
    read = _each(value, read_model_at, "model", place) if value else []
    for other, at in read:
        if any(model.name == other.name and model != other for model in models):
            what = f"a different model in `models` is named {shown(other.name)} too."
            at.report(f"{what} Give one of them another `name`.")
    return tuple(other for other, _ in read)


def _check_judge(spec: SweepSpec, datasets: Sequence[Dataset], place: Place) -> None:
    judged = [d.name for d in datasets if any(map(JUDGE.calls_for, d.tasks))]
    if judged and spec.judge is None:
        what = f"tasks in {listing(judged)} have acceptance_criteria, a rubric or should_refuse,"
        place.report(f"{what} which need a judge. Add `judge: provider/model`, or --judge.")
    elif judged and _simulated_beside_real(spec.judge, spec):
        what = "the judge is simulated, so its verdicts say nothing about a real model's replies."
        place.notice(f"{what} Name a real one here, or with --judge.")


def _check_user(spec: SweepSpec, datasets: Sequence[Dataset], place: Place) -> None:
    talks = any(agent.calls_model for agent in spec.agents)
    needing = [d.name for d in datasets if talks and any(task.simulated_user for task in d.tasks)]
    if needing and spec.user_model is None:
        what = f"tasks in {listing(needing)} have a simulated_user, which a model must play."
        place.report(f"{what} Add `user_model: provider/model`, or --user-model.")
    elif needing and _simulated_beside_real(spec.user_model, spec):
        what = "the user model is simulated, so it reads a script whatever a real model replies."
        place.notice(f"{what} Name a real one here, or with --user-model.")


def _simulated_beside_real(helper: ModelSpec | None, spec: SweepSpec) -> bool:
    return bool(helper and helper.simulated) and not all(m.simulated for m in spec.models)


def _sample(dataset: Dataset, max_tasks: int | None, seed: int) -> Dataset:
    if max_tasks is not None and max_tasks < 1:
        place_of("--max-tasks").report(f"found {max_tasks}. Use 1 or more.")
    elif max_tasks:
        chosen = set(seeded_order((task.task_id for task in dataset.tasks), seed)[:max_tasks])
        return replace(dataset, tasks=tuple(t for t in dataset.tasks if t.task_id in chosen))
    return dataset
