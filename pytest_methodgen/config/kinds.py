"""The rules on `dataset.kind`: which modes and keys go with features and commits."""

import re
from typing import Any

from pytest_methodgen.config.document import ConfigNode
from pytest_methodgen.config.settings import CONTEXTS, RAG, STRATEGIES, Settings

_OWN_KEYS = {"feature_size": "feature", "commits": "commit"}


def read_kind(keys: dict[str, Any], root: ConfigNode) -> None:
    """Take the kind from a frozen set, and refuse a key that belongs to another kind."""
    dataset = keys.get("dataset", {})
    if (path := dataset.get("frozen")) and path.is_file():
        with path.open("rb") as stream:
            found = re.search(rb'"kind":"(feature|commit)"', re.sub(rb"[\s\0]", b"", stream.read(1000)))
        if dataset.setdefault("kind", kind := found[1].decode() if found else "method") != kind:
            raise root.error("dataset.kind", f"the tasks of dataset.frozen are of the kind `{kind}`. Remove this key.")
    for key, kind in _OWN_KEYS.items():
        if dataset.get(key) and dataset.get("kind") != kind:
            raise root.error(f"dataset.{key}", f"goes with `dataset.kind: {kind}`. Add that, or remove this key.")


def check_kind(settings: Settings, root: ConfigNode) -> None:
    if (kind := settings.dataset.kind) == "method":
        return
    if not settings.runs_tests:
        raise root.error("dataset.kind", f"a {kind} is judged by tests, which are off. Turn them on.")
    for mode in map(settings.mode, settings.experiment.modes):
        key = f"modes.{mode.name}" if mode.name in settings.modes else "experiment.modes"
        if mode.context != "no_augmentation" and (mode.context in CONTEXTS or mode.context.startswith(RAG)):
            raise root.error(
                key,
                f"{mode.context} serves only methods. A {kind} takes no_augmentation, {', '.join(STRATEGIES)}, "
                "a coding agent, or a plugin's mode or solver.",
            )
        if mode.prompt.user:
            raise root.error("prompt.user", f"is the prompt of a method. For a {kind}, use prompt.system or .rules.")
        own = settings.modes[mode.name].llm if mode.name in settings.modes else {}
        if own.get("api", settings.llm.api) == "completions" and not mode.agent:
            raise root.error(key, f"a {kind} takes a chat model. Set llm.api to `chat`.")
