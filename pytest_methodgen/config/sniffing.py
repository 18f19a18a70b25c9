"""Telling our files from other YAML. The plugin does this in every pytest run, so no parser is imported."""

import re
from pathlib import Path
from typing import Literal

YAML_SUFFIXES = (".yaml", ".yml")
BUILD_FILES: dict[str, Literal["maven", "gradle"]] = {
    "pom.xml": "maven",
    **dict.fromkeys(("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"), "gradle"),
}
_SNIFFED_BYTES = 1 << 20
UNICODE_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
"""These look like a space, and come with text from a web page or a word processor. YAML takes them for letters."""


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(_SNIFFED_BYTES)
    except OSError:
        return ""
    # Our keys are ASCII, so without NUL bytes they read the same in every encoding. Loading decodes strictly.
    text = data.replace(b"\0", b"").decode(errors="ignore").lower()
    return re.sub(r"#(?<!\S#).*", "", UNICODE_SPACE.sub(" ", text.replace("\r", "\n").lstrip("\ufeff")))


def is_ours(path: Path, *, named: bool) -> bool:
    text = _text(path)
    return _is_experiment(text, named=named) or _is_search_benchmark(text)


def is_experiment(path: Path, *, named: bool) -> bool:
    return _is_experiment(_text(path), named=named)


def is_search_benchmark(path: Path) -> bool:
    return _is_search_benchmark(_text(path))


def _is_search_benchmark(text: str) -> bool:
    if "quer" not in text:
        return False

    def has(key: str) -> bool:
        return re.search(rf"(?m)(^[ -]*|[{{,]\s*)[\"']?({key})[\"']?\s*:", text) is not None

    labelled = has("query") and (has("relevant") or (has("queries") and has("project")))
    return (labelled or has("derived_queries")) and not has("llm")


def _is_experiment(text: str, *, named: bool) -> bool:
    """Tell whether a text looks like an experiment. A file that the user named needs less evidence.

    The text is not parsed, so that a broken experiment still gets its error.
    """
    if named and not text.replace("---", "").strip():
        return True
    if not named and not ("project" in text and "llm" in text):
        return False

    def has(section: str, keys: str) -> bool:
        opens = re.search(rf"(?m)(^ {{0,4}}|[{{,]\s*)[\"']?{section}[\"']?\s*:[ \t]*(\{{|\[|&|$)", text)
        return bool(opens and re.search(rf"\b({keys})[\"']?\s*:", text[opens.start() :]))

    project, llm = has("projects?", "path|repo|artifact"), has("llm", "endpoint_url|model_name|replay_file|backend")
    both_named = re.search(r"(?m)^projects?\s*:", text) and re.search(r"(?m)^llm\s*:", text)
    ours_alone = re.search(r"\b(endpoint_url|replay_file)\s*:", text) and re.search(r"\b(path|repo|artifact)\s*:", text)
    return bool(project or llm or both_named or ours_alone) if named else project and llm
