"""Writes the experiment file's JSON Schema, from the settings and the tables of configuration.md.

python docs/make_schema.py > pytest_methodgen/experiment.schema.json
"""

import json
import re
from pathlib import Path
from typing import Any

from pytest_methodgen.config.original_keys import IGNORED, MOVED_TO_PROJECT, OWN_COMMAND
from pytest_methodgen.config.settings import (
    BACKENDS,
    CONTEXTS,
    PROMPT_FORMATS,
    RETRIEVER_NAMES,
    SOLVERS,
    STRATEGIES,
    Settings,
)

Schema = dict[str, Any]

_SECTIONS = {
    "AgentSettings": "agents",
    "CodingAgentSettings": "agent",
    "ComparisonSettings": "experiment",
    "ModeSettings": "modes.NAME",
    "TestEvaluationSettings": "test_evaluation",
}
# Plugins and the file itself add names, so these are offered and not enforced.
_OFFERED = {
    "llm.backend": BACKENDS,
    "llm.prompt_format": PROMPT_FORMATS,
    "experiment.modes": (*CONTEXTS, *STRATEGIES),
    "experiment.baseline": (*CONTEXTS, *STRATEGIES),
    "modes.NAME.context": CONTEXTS,
    "modes.NAME.solver": SOLVERS,
    "retrieval.retriever_type": RETRIEVER_NAMES,
}
ORIGINAL_KEYS = [
    *((section, name) for section, names in IGNORED.items() for name in names),
    *MOVED_TO_PROJECT.items(),
    ("project", OWN_COMMAND),
]


def descriptions() -> dict[str, str]:
    text = Path(__file__).with_name("configuration.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `([\w.]+)` \|(.*?)\| (.*) \|$", re.sub(r"\[(.*?)]\(.*?\)", r"\1", text))
    return {
        key: f"{meaning}." + (f" Default: {default.strip()}." if default.strip() else "")
        for key, default, meaning in rows
    }


def as_loaded(key: str, field: Schema) -> Schema:
    """Loading takes an empty value anywhere, a number for a text, and one item for a list."""
    choices = []
    for choice in field.get("anyOf", [field]):
        choice = {name: value for name, value in choice.items() if name not in ("title", "default", "format")}
        single = choice.get("items", choice)
        if single.get("type") == "string" and not {"enum", "const"} & single.keys():
            single["type"] = ["string", "number"]
        if key in _OFFERED and single.get("type") != "null":
            single["examples"] = list(_OFFERED[key])
        choices += [choice, single] if single is not choice else [choice]
        choices += [{"const": False}] if "off" in choice.get("enum", ()) else []  # as YAML 1.1 reads it
    return {"anyOf": [*(choice for choice in choices if choice != {"type": "null"}), {"type": "null"}]}


def schema() -> Schema:
    root, described = Settings.model_json_schema(), descriptions()
    models = root.pop("$defs")
    for name, model in {"": root, **models}.items():
        section = _SECTIONS.get(name, name.removesuffix("Settings").lower())
        for word in ("required", "title", "description"):
            model.pop(word, None)
        for field in model["properties"]:
            key = f"{section}.{field}"
            known = {"description": described[key]} if key in described else {}
            model["properties"][field] = known | as_loaded(key, model["properties"][field])
        for owner, field in ORIGINAL_KEYS:
            if owner == section:
                model["properties"][field] = {"description": "A key of the original pipeline."}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "pytest-methodgen experiment"}
    return head | root | {"anyOf": [{"required": ["project"]}, {"required": ["projects"]}], "$defs": models}


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
