"""Which methods did not become tasks, and why, in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_methodgen.records import Record

_WORDS = {
    "include": "Not among those included",
    "exclude": "Excluded by a pattern",
    "exclude_categories": "In an excluded category, such as getters",
    "min_statements": "Too few statements",
    "min_invocations": "Too few calls",
    "require_resolved": "A call could not be resolved",
    "require_public": "Not public",
    "max_file_tokens": "In too long a file",
    "require_non_void": "Returns nothing",
    "require_parameters": "Has no parameters",
    "changed_since": "Unchanged since the ref",
    "changed_after": "Changed too early, or undated",
    "changed_before": "Changed too late, or undated",
    "require_test_coverage": "No test runs it",
    "min_coverage_ratio": "Tests run too little of it",
    "require_strong_tests": "Its tests accept a trivial body",
    "min_mutation_score": "Its tests catch too few changes",
    "lost_tests": "A test that we cannot run might reach it",
    "throwing_body": "Its tests accept a body that throws",
    "true_body": "Its true body does not pass",
    "max_per_class": "Its class has enough tasks",
    "sample_count": "The sample was full",
    "cannot_lead": "Private, local or a constructor",
    "in_a_feature": "Part of another method's feature",
    "feature_size": "Too few methods work with it",
    "starting_tree": "The main sources do not compile without it",
    "no_failing_test": "Every test passes without it",
    "merge": "A merge",
    "revert": "A revert",
    "no_parent": "Has no parent here",
    "no_main_change": "Changes no main Java source",
    "no_test_change": "Changes no test",
    "too_large": "Changes too much",
    "short_message": "Its message is too short",
    "quotes_patch": "Its message quotes the patch",
    "binary_file": "Changes a main resource that is no text",
    "does_not_build": "Does not build here, or has no green test",
    "older_builds": "Older than many that do not build",
    "frozen": "Not in the frozen task set",
}


class _Rejection(Record):
    method_id: str
    reason: str | None = None
    filter: str | None = None


class AdmissionLog(Record):
    """What reports read from a project's dataset.json."""

    funnel: dict[str, int] = {}
    rejected: tuple[_Rejection, ...] = ()
    filtered: dict[str, tuple[str, ...]] = {}


def _in_words(key: str) -> str:
    name = key.rpartition(".")[2]
    return _WORDS.get(name, name.replace("_", " ").capitalize())


def funnel_steps(logs: Sequence[AdmissionLog], settings: Mapping[str, Any]) -> Iterator[tuple[str, str, int, int]]:
    """Yield each step's reason and setting, how many methods it dropped and how many it left."""
    counts = Counter[str]()
    for log in logs:
        counts.update(log.funnel)
    left = counts["methods"] + counts["commits"]
    for key, count in counts.items() if left else ():
        if key in ("methods", "commits"):
            yield "Methods with a body" if key == "methods" else "Commits", "", 0, left
        elif key != "sampled" and count:
            left -= count
            section, _, name = key.partition(".")
            value = settings.get(section, {}).get(name)
            yield _in_words(key), f"{key}: {value}" if type(value) in (int, float) else key * bool(name), count, left


def filtered(logs: Sequence[AdmissionLog]) -> list[tuple[str, str]]:
    return [(name, _in_words(key)) for log in logs for key, names in log.filtered.items() for name in names]


def rejections(logs: Sequence[AdmissionLog], *, with_details: bool) -> list[tuple[str, str]]:
    """List each method that admission turned down, with the reason. The details may quote a test."""
    rows = (row for log in logs for row in log.rejected)
    return [(row.method_id, (with_details and row.reason) or _in_words(row.filter or "rejected")) for row in rows]
