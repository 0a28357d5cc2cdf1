"""Keeps a gate from pairing tasks whose Python check was edited, which could hide a regression."""

import ast
import hashlib
from dataclasses import replace

from sweepbench.analysis.comparing.sides import Results
from sweepbench.db import sweeps
from sweepbench.db.connection import Database
from sweepbench.db.inputs import snapshots
from sweepbench.db.reading.samples import Sample, read_tasks

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def with_check_code(db: Database, results: Results) -> Results:
    """The same results, where a task's identity also covers the code of its check."""
    manifest = sweeps.load(db, results.sweep.id).manifest
    if not manifest["code"]:
        return results
    code = snapshots.load_resources(db, manifest).code
    tasks = read_tasks(db, (s.fingerprint for samples in results.cells.values() for s in samples))
    digests = {
        check: _digest(code[check].files[code[check].entry], check.rpartition(":")[2])
        for check in {task.check for task in tasks.values()}
        if check and check in code
    }

    def extended(sample: Sample) -> Sample:
        digest = digests.get(tasks[sample.fingerprint].check or "", "")
        return replace(sample, identity=sample.identity + digest)

    cells = {cell: list(map(extended, samples)) for cell, samples in results.cells.items()}
    return replace(results, cells=cells)


def _digest(source: bytes, function: str) -> str:
    """Of the function and what it uses in its file. The rest may be other checks, or the agent."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:  # It was written for a newer Python.
        return hashlib.sha256(source).hexdigest()
    defining: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        for name in _defined_by(statement):
            defining.setdefault(name, []).append(statement)
    names, used = [function.partition(".")[0]], []
    while names:
        for statement in defining.pop(names.pop(), []):
            used.append(ast.dump(statement))
            names += [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
    return hashlib.sha256("\n".join(used).encode()).hexdigest()


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, _DEFINITIONS):
        return [statement.name]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]
