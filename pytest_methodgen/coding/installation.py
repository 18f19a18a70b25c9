"""Where a coding agent is installed, and so which folders it needs in order to start."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pytest_methodgen.config.agent_checks import script_in
from pytest_methodgen.config.presets import PRESETS
from pytest_methodgen.config.settings import CodingAgentSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.store.files import file_digest


@dataclass(frozen=True)
class Installation:
    """An installation holds an agent's command, which starts with the whole path of its program."""

    command: tuple[str, ...]
    env: dict[str, str]

    @classmethod
    def of(cls, agent: CodingAgentSettings, mode: str, api: str = "chat") -> Self:
        preset = PRESETS[agent.preset].over(api) if agent.preset else None
        name, *arguments = (shlex.split(preset.command) if preset else list(agent.command)) + list(agent.args)
        own = (folder / part for folder in agent.readable for part in ("bin", "node_modules/.bin", ""))
        path = os.pathsep.join([*map(str, filter(Path.is_dir, own)), os.environ.get("PATH", "")])
        if not (program := shutil.which(name, path=path)):
            if Path(name).is_absolute():
                raise ConfigError(f"The mode {mode} runs {name}, which is not executable. Use `chmod +x` on it.")
            remedy = f"Install it with `{preset.install}`" if preset else "Install it"
            raise ConfigError(
                f"The mode {mode} runs `{name}`, which is not found. {remedy}, and put it on the PATH or name its "
                f"folder in modes.{mode}.agent.readable."
            )
        return cls((str(Path(program).absolute()), *arguments), {**(preset.env if preset else {}), **agent.env})

    @property
    def argv(self) -> tuple[str, ...]:
        """Node finds a package from its script's real path. Under /tmp, the sandbox shows npm's link as a file."""
        real = Path(self.command[0]).resolve()
        return (str(real), *self.command[1:]) if "node_modules" in real.parts else self.command

    @property
    def _files(self) -> list[Path]:
        """Return the program, and the script that it is given first, if any."""
        places = [0, *filter(None, [script_in(self.command)])]
        return [Path(self.command[at]) for at in places]

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys([*self._files, *_needs(Path(self.command[0]))]))

    def identity(self) -> object:
        """Return what changes when the agent is edited or upgraded, without this machine's paths."""
        names = {str(file): file.name for file in self._files}
        packages = sorted(path.name for home in _needs(Path(self.command[0])) for path in _packages_in(home))
        script = [file_digest(file) for file in self._files]
        if Path(self.command[0]).name == "codex":  # Its launcher stays the same from version to version.
            manifests = (folder / "package.json" for folder in Path(self.command[0]).resolve().parents[:2])
            packages += [file_digest(file) for file in manifests if file.is_file()]
        return [names.get(word, word) for word in self.command], self.env, script, packages


def _packages_in(home: Path) -> list[Path]:
    return list(home.glob("lib/python*/site-packages/*.dist-info")) if (home / "pyvenv.cfg").is_file() else []


def _needs(program: Path, *, follow: bool = True) -> Iterator[Path]:
    """Yield the installations of a program and of the interpreter that it names."""
    real = program.resolve()
    yield program
    for prefix in dict.fromkeys((program.parent.parent, real.parent.parent)):
        if (prefix / "pyvenv.cfg").is_file():
            homes = re.findall(r"(?m)^home *= *(.+)", (prefix / "pyvenv.cfg").read_text(errors="replace"))
            yield from (prefix, *(Path(home).parent for home in homes))
        elif any(any(prefix.glob(sign)) for sign in ("include/python3*", "include/node", "conda-meta", "shims")):
            yield prefix
    yield from [folder for folder in real.parents if folder.name == "node_modules"][-1:]
    with real.open("rb") as stream:
        line = os.fsdecode(stream.readline(1024))
    interpreter = re.match(r"#! *(?:/usr/bin/env +(?:-S +)?)?(\S+)", line)
    if follow and interpreter and (found := shutil.which(interpreter[1])):
        yield from _needs(Path(found), follow=False)
