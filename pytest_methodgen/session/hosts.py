"""xdist workers on other hosts: each host is prepared, or refused, before any worker starts."""

import dataclasses
import os
from collections.abc import Sequence
from contextlib import closing, suppress

import execnet
import pytest

from pytest_methodgen.errors import ConfigError, MethodgenError
from pytest_methodgen.progress import Progress
from pytest_methodgen.run.extensions import extensions_in
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.remote import RemotePlan, own_version

_DEFAULT_FOLDER = "pyexecnetcache"
"""xdist runs a worker in this folder if its `--tx` has no `chdir`."""
_ON_THE_HOST = """
try:
    from pytest_methodgen.session.hosts import prepare
except ImportError as error:
    channel.send(f"pytest-methodgen does not load there ({error}). Install it, and name its Python with //python=PATH.")
else:
    channel.send(prepare(*channel.receive()))
"""


def is_elsewhere(spec: execnet.XSpec) -> bool:
    return bool(spec.chdir or not spec.popen)


def other_hosts(config: pytest.Config) -> list[execnet.XSpec]:
    return list(filter(is_elsewhere, _specs(config)))


def host_count(config: pytest.Config) -> int:
    """Count the hosts that have workers, this one included."""
    return len({(spec.ssh or spec.socket, spec.chdir) for spec in _specs(config)}) or 1


def _specs(config: pytest.Config) -> list[execnet.XSpec]:
    if not config.pluginmanager.has_plugin("dsession"):
        return []
    from xdist.workermanage import parse_tx_spec_config

    return list(map(execnet.XSpec, dict.fromkeys(parse_tx_spec_config(config))))


def _name(spec: execnet.XSpec) -> str:
    """Return the host's name for messages. It is the last word, since ssh's own options may precede the target."""
    return (spec.ssh or spec.socket or spec.chdir or "").split()[-1]


def prepare_hosts(config: pytest.Config, plans: Sequence[RemotePlan], progress: Progress) -> None:
    """Prepare all the other hosts at once, and raise if any is refused."""
    hosts, group = other_hosts(config), execnet.Group(execmodel="main_thread_only")
    request = own_version(), [plan.model_dump_json() for plan in plans]
    try:
        with progress.step(f"Preparing {', '.join(map(_name, hosts))}"):
            for proxy in config.getoption("px"):
                _connect(group, execnet.XSpec(proxy))
            channels = [_connect(group, spec).remote_exec(_ON_THE_HOST) for spec in hosts]
            for channel in channels:
                with suppress(OSError):  # it has answered already
                    channel.send(request)
            answers = [(_name(spec), _answer(channel)) for spec, channel in zip(hosts, channels, strict=True)]
            if refusals := [f"The host {name} is refused. {problem}" for name, problem in answers if problem]:
                raise ConfigError("\n".join(refusals))
    finally:
        group.terminate(timeout=5)


def _connect(group: execnet.Group, spec: execnet.XSpec) -> execnet.Gateway:
    spec.chdir = spec.chdir or (None if spec.popen else _DEFAULT_FOLDER)
    try:
        return group.makegateway(spec)
    except (execnet.HostNotFound, execnet.RemoteError, EOFError, OSError, ValueError) as error:
        raise ConfigError(
            f"Cannot start Python on the host {_name(spec)}. Check that ssh reaches it without a prompt, and the "
            "//python= and //chdir= of its --tx."
        ) from error


def _answer(channel: execnet.Channel) -> str | None:
    try:
        problem: str | None = channel.receive()
    except (execnet.RemoteError, EOFError) as error:
        return f"It broke off: {(str(error).strip() or 'the connection ended').splitlines()[-1]}"
    return problem


def prepare(version: str | None, plans: Sequence[str]) -> str | None:
    """Fill the cache of the other host, on which this runs. Return the reason to refuse that host, or None."""
    if version != own_version():
        return f"It has pytest-methodgen {own_version()}, and the controller {version}. Install the same on both."
    try:
        for remote in map(RemotePlan.model_validate_json, plans):
            extensions = extensions_in(remote.file.absolute().parent)
            with closing(Models(extensions.backend, Progress(), remote.not_before)) as models:
                plan, experiment = remote.adopt(extensions, models)
                unfinished = [mode for mode, done in plan.stored.items() if len(done) < len(plan.tasks)]
                models.check_ready(experiment.modes[mode] for mode in unfinished)
    except (MethodgenError, OSError) as error:
        return str(error)
    return None


def let_arguments_travel(config: pytest.Config) -> None:
    """Rewrite pytest's arguments so that xdist sends them to other hosts, which have their own files.

    xdist refuses to send an argument that names a file here, unless rsync copies it. So the files to collect go with
    the plans, and other paths are joined to their options.
    """
    arguments: list[str] = []
    for argument in map(str, config.invocation_params.args):
        if argument in config.args:
            continue
        if arguments and arguments[-1].startswith("-") and os.path.exists(argument.partition("::")[0]):  # noqa: PTH110
            arguments[-1] += f"={argument}" if arguments[-1].startswith("--") else argument
        else:
            arguments.append(argument)
    config.invocation_params = dataclasses.replace(config.invocation_params, args=tuple(arguments))


def relative_arguments(config: pytest.Config) -> list[str]:
    """Return the arguments that a worker on another host collects, with relative paths."""
    parts = (argument.partition("::") for argument in config.args)
    return [os.path.relpath(path) + separator + rest for path, separator, rest in parts]
