"""The original pipeline's keys that `Settings` lacks. Loading ignores, moves or refuses each."""

from pytest_methodgen.config.document import ConfigNode

IGNORED = {
    "project": ("fallback_tag",),
    "extraction": ("extractor_jar",),
    "compilability": ("mode", "source_version"),
    "retrieval": (
        "retriever_jar",
        "index_dir",
        "external_retriever_class",
        "external_retriever_jars",
        "project_source_roots",
    ),
}
MOVED_TO_PROJECT = {"compilability": "java_home", "test_evaluation": "build_system"}
OWN_COMMAND = "test_command"
"""This key of `project` is refused unless it is empty."""


def take_original_keys(root: ConfigNode) -> list[str]:
    """Take the original pipeline's own keys out of a document, and return those that have no effect."""
    if root.child("project").value in (None, ""):
        root.entries["project"] = ConfigNode({}, root.origin_of("project"))
    project = root.child("project")
    if (command := project.pop(OWN_COMMAND)).value:
        raise command.origin.error(
            f"project.{OWN_COMMAND}",
            "a command of your own is not supported, because verdicts come from the per-test reports of a Maven or "
            "Gradle run that methodgen starts. Put its options in project.build_args, and a Gradle task in "
            "test_evaluation.task.",
        )
    unused = [(key, root.child(key), names) for key, names in IGNORED.items()]
    unused += [
        (f"retrievers.{key}", own, IGNORED["retrieval"]) for key, own in root.child("retrievers").entries.items()
    ]
    if project.child("path").value:
        unused.append(("project", project, ("repo", "tag")))
    ignored = [f"{key}.{name}" for key, section, names in unused for name in names if section.pop(name).value]
    for key, name in MOVED_TO_PROJECT.items():
        moved, own = root.child(key).pop(name), project.child(name)
        if moved.value and not own.value:
            project.entries[name] = moved
        elif moved.value and str(moved.value).casefold() != str(own.value).casefold():
            ignored.append(f"{key}.{name}")
    return ignored
