"""The rules on a mode that runs a coding agent."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.names import nearest
from pytest_methodgen.config.presets import PLACEHOLDERS, PRESETS
from pytest_methodgen.config.settings import Settings
from pytest_methodgen.config.validation import path_at

_VENDORS = {"openai", "anthropic", "gemini"}
_SCRIPT = re.compile(r"[^{}=]+\.(py|sh|js|mjs|cjs|ts|rb|pl)")


def check_coding_agents(keys: dict[str, Any], root: ConfigNode) -> None:
    """Check each mode's `agent`, and make the paths at the start of its command absolute."""
    for name, mode in keys.get("modes", {}).items():
        if "agent" not in mode:
            continue
        # With an empty `agent`, the mode would silently be a single request.
        agent, section = mode["agent"] or {}, f"modes.{name}.agent"
        for other in mode.keys() & {"solver", "context", "prompt"}:
            raise root.error(f"modes.{name}.{other}", "cannot be given with `agent`, which writes its own prompts.")
        if bool(agent.get("preset")) == bool(agent.get("command")):
            raise root.error(section, f"needs either `command` or `preset`. The presets are {', '.join(PRESETS)}.")
        for at, path in enumerate(agent.get("readable", ())):
            if not path.exists():
                raise root.error(f"{section}.readable.{at}", f"{path} does not exist. Correct the path.")
        for variable in (name for name in agent.get("env", {}) if not name.isidentifier()):
            raise root.error(f"{section}.env", f"{variable!r} is not the name of a variable. Write `NAME: value`.")
        for name, path in agent.get("files", {}).items():
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or not name.strip("~/."):
                raise root.error(
                    f"{section}.files", f"{name!r} must be a path in the build's folder, or start with ~/."
                )
            if (
                agent.get("preset")
                and name.removeprefix("~/") in PRESETS[agent["preset"]].home_files
                and name[0] == "~"
            ):
                raise root.error(
                    f"{section}.files", f"the preset writes {name}. Name yours {name[2:]}, as the project's."
                )
            if not path.exists():
                raise root.error(f"{section}.files", f"{path} does not exist. Write `AGENTS.md: path/to/yours.md`.")
        if command := agent.get("command"):
            agent["command"] = _checked_command(command, f"{section}.command", root)


def _checked_command(command: tuple[str, ...], key: str, root: ConfigNode) -> tuple[str, ...]:
    # Other braces may belong to a shell or to JSON, so only a near miss is taken for a mistake.
    for word in set(re.findall(r"(?<![$\w])\{(\w+)\}", " ".join(command))).difference(PLACEHOLDERS):
        if hint := nearest(word.lower(), PLACEHOLDERS, cutoff=0.85):
            raise root.error(key, f"unknown placeholder {word!r}. {hint}".strip())
    if operator := next((word for word in command if word in ("|", ">", ">>", "<", "&&", "||")), None):
        raise root.error(key, f"no shell reads this, so `{operator}` would be an argument. Write [sh, -c, '...'].")
    words = list(command)
    for at in [0] * ("/" in command[0]) + list(filter(None, [script_in(command)])):
        # Links are kept, since a virtual environment's Python is one.
        folder, slash, name = command[at].rpartition("/")
        if not (path := path_at(root, key, folder or slash or ".") / name).exists():
            raise root.error(key, f"{path} does not exist. Correct the path.")
        words[at] = str(path)
    return tuple(words)


def script_in(command: Sequence[str]) -> int | None:
    """Return the place of the script that a program is given after its options, if it is given one."""
    at = next((at for at, word in enumerate(command) if at and not word.startswith("-")), None)
    return at if at and "-c" not in command[:at] and _SCRIPT.fullmatch(command[at]) else None


def check_agents_models(settings: Settings, root: ConfigNode) -> None:
    for mode in map(settings.mode, settings.experiment.modes):
        if mode.agent and mode.llm.backend != "http":
            raise root.error(
                f"modes.{mode.name}.agent",
                f"a coding agent needs a model server, but its `llm` has the {mode.llm.backend} back end. "
                f"Give modes.{mode.name}.llm a provider or an endpoint_url, with a model_name.",
            )
        preset, llm = mode.agent and mode.agent.preset and PRESETS[mode.agent.preset], mode.llm
        if preset and preset.vendor and llm.service.name in _VENDORS - {preset.vendor}:
            raise root.error(
                f"modes.{mode.name}.agent",
                f"this agent speaks only the API of {preset.vendor}, which {llm.service.name} does not serve. Give "
                f"modes.{mode.name}.llm `provider: {preset.vendor}` and one of its models.",
            )
