"""The filters that need no test run, and the order in which methods are tried."""

import re
from collections.abc import Callable, Iterator, Sequence

from pytest_methodgen.config.dates import is_after
from pytest_methodgen.config.settings import DatasetSettings, Settings
from pytest_methodgen.project.history import History
from pytest_methodgen.project.methods import Method, is_unresolved

Filter = tuple[str, Callable[[Method], bool]]
"""A filter pairs the key that sets it with a function that tells whether a method is kept."""


def static_filters(settings: Settings, file_tokens: Callable[[Method], int]) -> Iterator[Filter]:
    rules, dataset = settings.extraction, settings.dataset
    if dataset.include:
        included = id_pattern(dataset.include)
        yield "dataset.include", lambda method: bool(included.fullmatch(method.method_id))
    if dataset.exclude:
        excluded = id_pattern(dataset.exclude)
        yield "dataset.exclude", lambda method: not excluded.fullmatch(method.method_id)
    yield "extraction.exclude_categories", lambda method: method.category not in rules.exclude_categories
    yield "extraction.min_statements", lambda method: method.statement_count >= rules.min_statements
    yield "extraction.min_invocations", lambda method: len(method.calls) >= rules.min_invocations
    if rules.require_resolved:
        yield "extraction.require_resolved", lambda method: not any(map(is_unresolved, method.calls))
    if rules.require_public:
        yield "extraction.require_public", lambda method: method.is_public
    if rules.max_file_tokens:
        yield "extraction.max_file_tokens", lambda method: file_tokens(method) <= rules.max_file_tokens
    if rules.require_non_void:
        yield "extraction.require_non_void", lambda method: method.return_type not in (None, "void")
    if rules.require_parameters:
        yield "extraction.require_parameters", lambda method: bool(method.parameter_types)


def history_filters(dataset: DatasetSettings, history: History) -> Iterator[Filter]:
    if ref := dataset.changed_since:
        yield "dataset.changed_since", lambda method: history.has_changed(method, ref)
    if first := dataset.changed_after:
        yield "dataset.changed_after", lambda method: is_after(history.date_of(method) or "", first)
    if last := dataset.changed_before:
        yield "dataset.changed_before", lambda method: (history.date_of(method) or last) < last


def idle_patterns(settings: Settings, methods: Sequence[Method]) -> Iterator[str]:
    """Warn of each pattern that matches no method, since it is probably misspelt."""
    for key in ("include", "exclude"):
        for glob in getattr(settings.dataset, key) or ():
            if not any(map(id_pattern([glob]).fullmatch, (method.method_id for method in methods))):
                like = f" Ids look like {methods[0].method_id}." if methods else ""
                yield f"`{glob}` in dataset.{key} matches no method.{like}"


def id_pattern(globs: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(".*".join(map(re.escape, glob.split("*"))) for glob in globs))
