"""Starting pytest or methodgen in a new process that has its imports behind it, which saves over a second a run."""

import atexit
import gc
import multiprocessing
import os
import runpy
import sys
import time
from pathlib import Path

import pytest

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [__name__, "xdist.plugin", *(f"pytest_methodgen.{name}" for name in ("session.controller", "cli.common"))]
)


def _start_up_settings():
    """Python reads these variables only when it starts."""
    return {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


_USUAL = _start_up_settings()


def _run(script, arguments, folder, environment, outputs):
    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = [script, *arguments]
    sys.path.insert(0, folder)
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        atexit._run_exitfuncs()


def run(pytester, command, *arguments):
    """Does what `pytester.run` does, for one of the environment's commands."""
    script, arguments = str(Path(sys.executable).with_name(command)), list(map(str, arguments))
    if _start_up_settings() != _USUAL:
        return pytester.run(script, *arguments)
    outputs, started = (pytester.path / "stdout", pytester.path / "stderr"), time.monotonic()
    folder = str(Path.cwd())
    environment = os.environ | {"PYTHONPATH": folder}
    process = _PROCESSES.Process(target=_run, args=(script, arguments, folder, environment, outputs))
    process.start()
    process.join()
    out, err = (path.read_text(encoding="utf-8") for path in outputs)
    print(out, err)
    return pytest.RunResult(process.exitcode, out.splitlines(), err.splitlines(), time.monotonic() - started)
