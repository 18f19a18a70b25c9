"""What a file may hold beyond `Settings`: the original pipeline's keys, which loading folds in or sets aside."""

from pathlib import Path
from typing import Any, Literal

from pytest_methodgen.config import settings
from pytest_methodgen.config.document import Node


class ProjectKeys(settings.ProjectSettings):
    fallback_tag: str | None = None
    test_command: str | None = None


class ExtractionKeys(settings.ExtractionSettings):
    extractor_jar: str | None = None


class CompilabilityKeys(settings.CompilabilitySettings):
    mode: Literal["file", "project"] | None = None
    source_version: str | None = None
    java_home: Path | None = None


class TestEvaluationKeys(settings.TestEvaluationSettings):
    build_system: settings.BuildSystem | None = None


class RetrievalKeys(settings.RetrievalSettings):
    retriever_jar: str | None = None
    index_dir: str | None = None
    external_retriever_class: str | None = None
    external_retriever_jars: tuple[str, ...] = ()
    project_source_roots: tuple[str, ...] = ()


class ModeKeys(settings.Section):
    context: str = "no_augmentation"
    solver: str = "single"
    strategy: str = "single"
    llm: settings.LlmSettings
    prompt: settings.PromptSettings
    agent: settings.CodingAgentSettings


class RoleKeys(settings.Section):
    llm: settings.LlmSettings


class AgentKeys(settings.AgentSettings):
    programmer: RoleKeys  # type: ignore[assignment]
    test_designer: RoleKeys  # type: ignore[assignment]


class FileKeys(settings.Section):
    """This model describes the keys for `values.convert`. It is never built, so no section is really required."""

    project: ProjectKeys
    projects: tuple[settings.ProjectSettings, ...]
    prompt: settings.PromptSettings
    llm: settings.LlmSettings
    extraction: ExtractionKeys
    dataset: settings.DatasetSettings
    experiment: settings.ComparisonSettings
    modes: dict[str, ModeKeys]
    compilability: CompilabilityKeys
    test_evaluation: TestEvaluationKeys
    metrics: settings.MetricsSettings
    output: settings.OutputSettings
    retrieval: RetrievalKeys
    retrievers: dict[str, RetrievalKeys]
    agents: AgentKeys


_WITHOUT_EFFECT = (
    ("project", "fallback_tag"),
    ("extraction", "extractor_jar"),
    ("compilability", "mode"),
    ("compilability", "source_version"),
)
_MOVED_TO_PROJECT = (("compilability", "java_home"), ("test_evaluation", "build_system"))


def llm_overrides(keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the sections that replace keys of `llm`, by their dotted keys."""
    roles = {f"agents.{role}": keys.get("agents", {}).get(role, {}) for role in ("programmer", "test_designer")}
    modes = {f"modes.{name}": mode for name, mode in keys.get("modes", {}).items()}
    return {f"{name}.llm": section["llm"] for name, section in (roles | modes).items() if section.get("llm")}


def retrieval_sections(keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return `retrieval` and each section under `retrievers`, by their dotted keys."""
    named = {f"retrievers.{name}": section for name, section in keys.get("retrievers", {}).items()}
    return {"retrieval": keys.get("retrieval", {}), **named}


def fold_original_keys(keys: dict[str, Any], root: Node) -> list[str]:
    """Take the original pipeline's own keys out of `keys`, and return those that have no effect."""
    _refuse_unsupported(keys, root)
    project = keys.setdefault("project", {})
    ignored = [f"{section}.{name}" for section, name in _WITHOUT_EFFECT if keys.get(section, {}).pop(name, None)]
    for section, own in retrieval_sections(keys).items():
        theirs = (name for name in RetrievalKeys.model_fields if name not in settings.RetrievalSettings.model_fields)
        ignored += [f"{section}.{name}" for name in theirs if own.pop(name, None)]
    if project.get("path"):
        ignored += [f"project.{name}" for name in ("repo", "tag") if project.pop(name, None)]
    for section, name in _MOVED_TO_PROJECT:
        value = keys.get(section, {}).pop(name, None)
        if project.get(name) is None:
            project[name] = value
        elif value not in (None, project[name]):
            ignored.append(f"{section}.{name}")
    return ignored


def _refuse_unsupported(keys: dict[str, Any], root: Node) -> None:
    if keys.get("project", {}).pop("test_command", None):
        raise root.origin_of("project.test_command").error(
            "project.test_command",
            "a command of your own is not supported, because verdicts come from the per-test reports of a Maven or "
            "Gradle run that methodgen starts. Put its options in project.build_args, and a Gradle task in "
            "test_evaluation.task.",
        )
    for name, section in retrieval_sections(keys).items():
        if section.get("retriever_type", "").casefold() == "external":
            raise root.origin_of(f"{name}.retriever_type").error(
                f"{name}.retriever_type",
                "external Java retrievers are not supported, because they are handed the file with the true body in "
                "it. Write a Python function that ranks the methods it is given, and name it here as module:function.",
            )
