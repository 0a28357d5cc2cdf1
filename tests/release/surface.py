"""The interface as named facts. A later version may add facts, but must keep each released one."""

import dataclasses
import hashlib
import inspect
import json
import typing

import typer.main
import yaml

import sweepbench
from sweepbench import broker
from sweepbench.cli import build_app


def facts(checkout):
    return dict(
        [
            *_command_facts("sweepbench", typer.main.get_command(build_app())),
            *_python_facts(),
            *_key_facts(checkout),
            *_celery_facts(),
            *_compose_facts(checkout),
        ]
    )


def file_hash(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _command_facts(name, command):
    yield f"command {name} requires", sum(parameter.required for parameter in command.params)
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        for spelling in spellings:
            yield f"command {name} {spelling}", _describe(parameter)
            for choice in _choices(parameter.type_descriptor.annotation):
                yield f"command {name} {spelling} {choice}", True
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _command_facts(f"{name} {child_name}", child)


def _choices(annotation):
    return typing.get_args(annotation) if typing.get_origin(annotation) is typing.Literal else ()


def _describe(parameter):
    return {
        "default": None if parameter.default is None else str(parameter.default),
        "values": 0 if getattr(parameter, "is_flag", False) else parameter.nargs,
        "repeats": parameter.multiple,
    }


def _python_facts():
    for name in sweepbench.__all__:
        value = getattr(sweepbench, name)
        yield f"python {name}", "class" if inspect.isclass(value) else "function"
        if not inspect.isclass(value):
            yield from _signature_facts(name, value)
            continue
        for base in value.__mro__[1:-1]:
            if not base.__name__.startswith("_"):
                yield f"python {name} is a {base.__name__}", True
        if dataclasses.is_dataclass(value):
            for field in dataclasses.fields(value):
                yield f"python {name}.{field.name}", True
        # Users build these two themselves, to test their checks.
        if name in ("Run", "ToolCall"):
            yield f"python {name}() requires", _required(value)
        for member, content in inspect.getmembers(value):
            if not member.startswith("_") and not hasattr(Exception, member):
                yield f"python {name}.{member}", True
                if inspect.isfunction(content):
                    yield from _signature_facts(f"{name}.{member}", content)


def _signature_facts(name, function):
    yield f"python {name}() requires", _required(function)
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield (
            f"python {name}({parameter.name})",
            {
                "place": None if parameter.kind == parameter.KEYWORD_ONLY else place,
                "default": None
                if parameter.default is parameter.empty
                else repr(parameter.default),
            },
        )


def _required(function):
    parameters = inspect.signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]


def _key_facts(checkout):
    """Each key of a spec, task or domain, and each word that it takes, by the editors' schemas."""

    def walk(name, node, entered):
        if (reference := node.get("$ref")) and reference not in entered:
            yield from walk(name, schema["$defs"][reference.split("/")[-1]], {*entered, reference})
        for word in node.get("enum", [node["const"]] if "const" in node else []):
            yield f"key {name}: {word}", True
        for key, child in node.get("properties", {}).items():
            yield f"key {name}.{key}", True
            yield from walk(f"{name}.{key}", child, entered)
        forms = [form for joint in ("anyOf", "oneOf", "allOf") for form in node.get(joint, ())]
        for child in (*forms, node.get("items"), node.get("additionalProperties")):
            if isinstance(child, dict):
                yield from walk(name, child, entered)

    for file in sorted((checkout / "sweepbench/spec/schemas").glob("*.schema.json")):
        schema = json.loads(file.read_bytes())
        yield from walk(file.name.partition(".")[0], schema, set())


def _celery_facts():
    with broker.celery_app("redis://127.0.0.1/0") as app:
        yield "celery queue", app.conf.task_default_queue
    for name, value in vars(broker).items():
        if name.isupper() and isinstance(value, str) and value.startswith("sweepbench."):
            yield f"celery task {value}", True


def _compose_facts(checkout):
    for file in ("db/compose.yml", "scheduler/compose.yml", "worker/compose.yml"):
        for name, service in yaml.safe_load((checkout / file).read_bytes())["services"].items():
            yield f"compose {file} {name}", service.get("command")
