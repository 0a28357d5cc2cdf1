"""Ways to run the project's code."""

import importlib
import json
import os
import subprocess
import sys
from unittest.mock import patch

from harness.project import ROOT


def run(*command, folder=ROOT, **variables):
    arguments = [str(part) for part in command]
    environment = os.environ | variables
    return subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)


def output_of(*command, **options):
    """What a command prints. It must succeed."""
    done = run(*command, **options)
    if done.returncode:
        raise AssertionError(f"{command[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def javascript(body, folder=ROOT):
    """What the body of an async function returns. In it, `load` requires a file of the project."""
    script = f"""
        const load = (path) => require({json.dumps(f"{ROOT}/")} + path);
        (async () => {{ {body} }})().then((result) => console.log(JSON.stringify(result)));
    """
    return json.loads(output_of("node", "-e", script, folder=folder).splitlines()[-1])


def import_afresh(*modules, **variables):
    """Import modules of one package as a new process would, with these environment variables."""
    package = modules[0].partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]
    with patch.dict(os.environ, variables):
        return [importlib.import_module(module) for module in modules]
