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
from sweepbench.loading.domains.assemble import check_agent, gather_domains
from sweepbench.loading.domains.library import Library
from sweepbench.loading.fields import (
    as_list,
    check_name,
    check_unique,
    known_keys,
    read_valid_fields,
    shapes_of,
)
from sweepbench.loading.formats.files import beside, is_file, is_folder
from sweepbench.loading.formats.json_text import json_data
from sweepbench.loading.formats.yaml_file import read_mapping
from sweepbench.loading.in_place.fingerprint import fingerprints
from sweepbench.loading.named_tools import check_named_tools
from sweepbench.loading.readers.agent import (
    check_agent_models,
    check_agent_tasks,
    check_tasks_hidden,
    read_agent,
)
from sweepbench.loading.readers.axes import read_axes
from sweepbench.loading.readers.model import read_model_at
from sweepbench.loading.readers.spec_file import SpecFile
from sweepbench.loading.stored_secrets import refuse_secrets
from sweepbench.loading.tasks.dataset import DatasetEntry, read_dataset, read_entry
from sweepbench.loading.tasks.scorers import check_definitions, read_scorers
from sweepbench.loading.versions import blind_spot_notice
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
    diagnostics = Diagnostics()
    path = _find_spec(str(spec))
    data, place = read_mapping(path, diagnostics, "`models` and `datasets`")
    return _study(data, path.parent.resolve(), path.stem, overrides, place, diagnostics)


def study_from_mapping(
    data: Mapping[str, Any], folder: Path, overrides: Overrides = _NO_OVERRIDES
) -> Study:
    """A spec given as Python data. Its paths start from the folder."""
    place = place_of("spec")
    fields = json_data(data, place)
    return _study(fields, Path(folder).resolve(), "sweep", overrides, place, Diagnostics())


def read_spec(spec: str | PathLike[str] | Mapping[str, Any]) -> tuple[dict[str, Any], Path]:
    """A valid spec's keys as they were written, and the folder from which its paths start."""
    if isinstance(spec, Mapping):
        data, folder = json_data(spec, place_of("spec")), Path.cwd()
    else:
        path = _find_spec(fspath(spec))
        data, folder = read_mapping(path, Diagnostics(), "")[0], path.parent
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
    diagnostics, place = Diagnostics(), place_of(where)
    model = read_model_at(json_data(value, place), place, diagnostics)
    diagnostics.raise_problems()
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
    nearby = [other.name for other in path.parent.glob("*.y*ml")] if is_folder(path.parent) else []
    what = f"there is no such file or bundled example.{close_names(path.name, names + nearby)}"
    raise Unreadable(place_of(spec), f"{what} The examples are {listing(names)}.")


def _study(
    data: dict[str, Any],
    folder: Path,
    default_name: str,
    overrides: Overrides,
    place: Place,
    diagnostics: Diagnostics,
) -> Study:
    data = known_keys(data, SPEC_KEYS, place, diagnostics)
    is_example = folder == bundled("examples").resolve()
    if (other := data.get("paths_from")) is not None:
        folder = beside(folder, str(other)).resolve()
        if not is_folder(folder):
            what = f"there is no folder {shown(other)}. Give its path from the spec's folder."
            raise Unreadable(place / "paths_from", what)
    settings = {key: value for key, value in data.items() if key in _PLAIN_SETTINGS}
    spec = read_valid_fields(
        SweepSpec, settings, {"name": default_name, "models": ()}, place, diagnostics
    )
    if spec.goal is not None and spec.stop_below is not None:
        what = "a goal and stop_below both choose which jobs to skip. Keep one of them."
        diagnostics.problem(place / "goal", what)
    name = _name(spec.name, overrides, place / "name", diagnostics)
    agent_reader = partial(read_agent, folder=folder)
    agents = _each(
        data.get("agents", "react"), agent_reader, "agent", place / "agents", diagnostics
    )
    models, roles = _models(data, overrides, [a for a, _ in agents], place, diagnostics)
    judge, user_model = roles["judge"], roles["user_model"]
    others = _other_models(data, models, place / "other_models", diagnostics)
    if spec.goal == "best" and {"oracle"} < {agent.kind for agent, _ in agents}:
        what = "the oracle would win the race, and every model be dropped. Remove it from `agents`."
        diagnostics.problem(place / "goal", what)
    references = References(folder, diagnostics)
    for agent, at in agents:
        references.add_agent(agent, at)
        check_agent_models(agent, [model.name for model in others], at, diagnostics)

    axes = read_axes(
        data.get("axes"), models, [a for a, _ in agents], folder, place / "axes", diagnostics
    )

    entry_reader = partial(read_entry, folder)
    entries = _each(data.get("datasets"), entry_reader, "dataset", place / "datasets", diagnostics)
    for entry, at in entries:
        if notice := blind_spot_notice(entry.path):
            diagnostics.notice(at, notice)
    folders = [folder, *(entry.path.parent for entry, _ in entries)]
    library = Library.for_spec(
        data.get("domain_paths"), folders, place / "domain_paths", diagnostics
    )
    any_tool = any(agent.own_tools for agent, _ in agents)
    scorers = read_scorers(spec.scorers, None, references, place / "scorers", diagnostics)
    datasets = [
        read_dataset(entry, library, references, diagnostics, any_tool=any_tool, scorers=scorers)
        for entry, _ in entries
    ]
    check_definitions(datasets, place / "datasets", diagnostics)
    # A judge that is given but invalid has been reported already.
    if judge or ("judge" not in data and overrides.judge is None):
        _check_judge(judge, models, datasets, place / "judge", diagnostics)
    if user_model or ("user_model" not in data and overrides.user_model is None):
        real = [model for model in models if not model.simulated]
        talks = any(agent.calls_model for agent, _ in agents)
        _check_user(user_model, real, datasets if talks else [], place / "user_model", diagnostics)
    datasets = [_sample(dataset, overrides, spec.seed, diagnostics) for dataset in datasets]
    named = library.distractors(data.get("distractors"), folder, place / "distractors")
    pool = seeded_order(named, spec.seed)
    domains = gather_domains(datasets, pool, spec, library, place, diagnostics)
    # With a domain unread, its tools would be reported as unknown.
    if library.is_valid and sum(bool(d.tasks) for d in datasets) == len(
        as_list(data.get("datasets"))
    ):
        for agent, at in agents:
            check_agent(agent, domains, at, diagnostics)
            check_agent_tasks(agent, datasets, domains, at, diagnostics)
        check_named_tools(axes, agents, domains.values(), place / "axes", diagnostics)
    diagnostics.raise_problems()

    parts = {
        "name": name,
        "models": models,
        **roles,
        "other_models": others,
        "axes": axes,
        "scorers": scorers,
        "agents": tuple(agent for agent, _ in agents),
    }
    in_place = fingerprints(
        (a for a, _ in agents), references.functions, domains.values(), references.code
    )
    if any(domain.workspace for domain in domains.values()):
        for agent, at in agents:
            check_tasks_hidden(
                agent, in_place, [entry.path for entry, _ in entries], at, diagnostics
            )
        diagnostics.raise_problems()
    study = Study(
        source=place.source.name,
        spec=spec.model_copy(update=parts),
        datasets=tuple(datasets),
        resources=Resources(domains, tuple(pool), references.code | in_place),
        notices=diagnostics.notices,
        reuse=overrides.reuse,
    )
    # The examples are searched by our tests, so a first demo need not wait for that.
    if not is_example:
        refuse_secrets(study)
    return study


def _each(
    value: Any,
    read: Callable[[Any, Place, Diagnostics], Named | None],
    noun: str,
    place: Place,
    diagnostics: Diagnostics,
) -> list[tuple[Named, Place]]:
    """The valid items of a list that needs at least one, each with a name of its own."""
    if not (items := as_list(value)):
        diagnostics.problem(place, f"a sweep needs at least one {noun}. List it under this key.")
    places = [place / index for index in range(len(items))] if isinstance(value, list) else [place]
    pairs = ((read(item, at, diagnostics), at) for item, at in zip(items, places, strict=False))
    valid = [(item, at) for item, at in pairs if item is not None]
    check_unique(((item.name, at) for item, at in valid), f"{noun} name", diagnostics)
    return valid


def _name(written: str, overrides: Overrides, place: Place, diagnostics: Diagnostics) -> str:
    name = written if overrides.name is None else overrides.name
    check_name(name, place if overrides.name is None else place_of("--name"), diagnostics)
    # To the millisecond, so that two fresh runs in a row never share their results.
    return f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3] if overrides.fresh else name


def _models(
    data: dict[str, Any],
    overrides: Overrides,
    agents: Sequence[AgentSpec],
    place: Place,
    diagnostics: Diagnostics,
) -> tuple[tuple[ModelSpec, ...], dict[str, ModelSpec | None]]:
    """The models to measure, and the model of each role by its key in the spec."""
    listed: dict[str, ModelSpec] = {}
    bring_theirs = [agent.own_model for agent in agents]
    if data.get("models") or not (overrides.models or (agents and all(bring_theirs))):
        read = _each(data.get("models"), read_model_at, "model", place / "models", diagnostics)
        listed = {model.name: model for model, _ in read}

    def pick(value: Any, at: Place) -> ModelSpec | None:
        if isinstance(value, str) and value in listed:
            return listed[value]
        if isinstance(value, str) and "/" not in value and listed and value != "sim":
            fix = f"Name one of {listing(listed)}, or write provider/model."
            diagnostics.unknown(at, f"the spec has no model {shown(value)}.", value, listed, fix)
            return None
        return read_model_at(value, at, diagnostics)

    picked = [pick(value, place_of("--model")) for value in dict.fromkeys(overrides.models)]
    models = tuple(filter(None, picked) if picked else listed.values())
    if any(bring_theirs) and any(model.name == OWN_MODEL.name for model in models):
        what = (
            f"`{OWN_MODEL.name}` is the label of an agent's own model. Give yours another `name`."
        )
        diagnostics.problem(place / "models", what)

    def in_role(key: str) -> ModelSpec | None:
        model = pick(data[key], place / key) if key in data else None
        if (option := getattr(overrides, key)) is None or (model and model.name == option):
            return model
        return pick(option, place_of(f"--{key.replace('_', '-')}"))

    return models, {role.spec_key: in_role(role.spec_key) for role in ROLES}


def _other_models(
    data: dict[str, Any], models: Sequence[ModelSpec], place: Place, diagnostics: Diagnostics
) -> tuple[ModelSpec, ...]:
    if not data.get("other_models"):
        return ()
    read = _each(data["other_models"], read_model_at, "model", place, diagnostics)
    for other, at in read:
        if any(model.name == other.name and model != other for model in models):
            what = f"a different model in `models` is named {shown(other.name)} too."
            diagnostics.problem(at, f"{what} Give one of them another `name`.")
    return tuple(other for other, _ in read)


def _check_judge(
    judge: ModelSpec | None,
    models: Sequence[ModelSpec],
    datasets: Sequence[Dataset],
    place: Place,
    diagnostics: Diagnostics,
) -> None:
    judged = [d.name for d in datasets if any(map(JUDGE.calls_for, d.tasks))]
    if judged and judge is None:
        what = f"tasks in {listing(judged)} have acceptance_criteria, a rubric or should_refuse,"
        diagnostics.problem(
            place, f"{what} which need a judge. Add `judge: provider/model`, or --judge."
        )
    elif judged and judge and judge.simulated and not all(model.simulated for model in models):
        what = "the judge is simulated, so its verdicts say nothing about a real model's replies."
        diagnostics.notice(place, f"{what} Name a real one here, or with --judge.")


def _check_user(
    user_model: ModelSpec | None,
    real_models: Sequence[ModelSpec],
    datasets: Sequence[Dataset],
    place: Place,
    diagnostics: Diagnostics,
) -> None:
    needing = [d.name for d in datasets if any(task.simulated_user for task in d.tasks)]
    if needing and user_model is None:
        what = f"tasks in {listing(needing)} have a simulated_user, which a model must play."
        diagnostics.problem(place, f"{what} Add `user_model: provider/model`, or --user-model.")
    elif needing and user_model and user_model.simulated and real_models:
        what = "the user model is simulated, so it reads a script whatever a real model replies."
        diagnostics.notice(place, f"{what} Name a real one here, or with --user-model.")


def _sample(dataset: Dataset, overrides: Overrides, seed: int, diagnostics: Diagnostics) -> Dataset:
    if overrides.max_tasks is None:
        return dataset
    if overrides.max_tasks < 1:
        diagnostics.problem(place_of("--max-tasks"), f"found {overrides.max_tasks}. Use 1 or more.")
        return dataset
    chosen = set(
        seeded_order((task.task_id for task in dataset.tasks), seed)[: overrides.max_tasks]
    )
    return replace(dataset, tasks=tuple(task for task in dataset.tasks if task.task_id in chosen))
