"""The pytest plugin. Every pytest run loads it, so it imports the rest only once it has found an experiment."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from pytest_methodgen import hookspecs
from pytest_methodgen.config.sniffing import YAML_SUFFIXES, is_ours

_NOT_SEARCHED = {"pom.xml", "build.gradle", "build.gradle.kts", "run.json"}


def _rate(text: str) -> float:
    rate = float(text)
    if not 0 <= rate <= 1:
        raise ValueError(text)
    return rate


_rate.__name__ = "rate (a number from 0 to 1)"  # argparse names the type in its message


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("methodgen", "Java method generation experiments").addoption
    add("--methodgen-output-dir", type=Path, metavar="DIR", help="Write the results here instead of output.dir.")
    add("--methodgen-skip-compilability", action="store_true", help="Text metrics only: neither compile nor test.")
    add("--methodgen-skip-tests", action="store_true", help="Compile, but run no tests.")
    add("--methodgen-fresh", action="store_true", help="Ignore stored samples, replies and verdicts.")
    add("--methodgen-strict", action="store_true", help="A wrong answer fails its item instead of being an xfail.")
    add("--methodgen-fail-under", type=_rate, metavar="RATE", help="Exit with 1 if a mode's pass@1 is below RATE.")
    add("--methodgen-baseline", type=Path, metavar="DIR", help="Exit with 1 if a mode is worse than in these results.")
    add("--methodgen-set", action="append", default=[], metavar="KEY=VALUE", help="Override an experiment key.")


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ or not (files := _experiments(config)):
        return None
    from pytest_methodgen.session.controller import worker_count

    return worker_count(config, files)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if hasattr(config, "workerinput"):
        if "methodgen" in config.workerinput:
            from pytest_methodgen.session.worker import start_worker

            start_worker(config, **config.workerinput["methodgen"])
    elif files := _experiments(config):
        from pytest_methodgen.session.controller import start_controller

        start_controller(session, files)


def _experiments(config: pytest.Config) -> list[Path]:
    """Find the experiment files from pytest's arguments, because the controller of an xdist run collects nothing."""
    start = config.invocation_params.dir
    ignored = [Path(os.path.normpath(start / path)) for path in config.getoption("ignore", None) or ()]
    found: list[Path] = []
    for argument in config.args:
        path = Path(os.path.normpath(start / argument.partition("::")[0]))
        if path.suffix.lower() in YAML_SUFFIXES and path.is_file():
            found += [path] if is_ours(path, named=True) else []
        else:
            inside = path.name == "experiments" or config.rootpath / "experiments" in path.parents
            files = _yaml_under(path if inside else path / "experiments")
            found += [f for f in files if not any(map(f.is_relative_to, ignored)) and is_ours(f, named=False)]
    return list(dict.fromkeys(found))


def _yaml_under(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top):
        # The YAML files of a Java project or of a results folder are not experiments.
        if folder != str(top) and not _NOT_SEARCHED.isdisjoint(files):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(files) if name.lower().endswith(YAML_SUFFIXES))
