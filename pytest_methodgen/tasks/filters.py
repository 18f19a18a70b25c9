"""The filters that need no test run, and the order in which methods are tried."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pytest_methodgen.config.dates import is_after
from pytest_methodgen.config.settings import DatasetSettings, Settings
from pytest_methodgen.project.history import History
from pytest_methodgen.project.methods import Method, is_unresolved


class Filter(NamedTuple):
    """A rule on which methods are kept, with the key that sets it."""

    key: str
    keeps: Callable[[Method], bool]
    explain: Callable[[Sequence[Method]], str]
    """Says why it keeps none of these methods."""


def static_filters(settings: Settings, file_tokens: Callable[[Method], int]) -> Iterator[Filter]:
    rules, dataset = settings.extraction, settings.dataset
    if globs := dataset.include:
        included = id_pattern(globs)
        yield Filter(
            "dataset.include",
            lambda method: bool(included.fullmatch(method.method_id)),
            lambda methods: f"no id matches {' or '.join(globs[:3])}; the nearest is {_nearest_id(globs[0], methods)}",
        )
    if dataset.exclude:
        excluded = id_pattern(dataset.exclude)
        yield Filter(
            "dataset.exclude", lambda method: not excluded.fullmatch(method.method_id), lambda _: "it matches each"
        )
    yield Filter(
        "extraction.exclude_categories",
        lambda method: method.category not in rules.exclude_categories,
        lambda methods: f"each is {' or '.join(sorted({method.category for method in methods}))}",
    )
    yield _at_least("extraction.min_statements", rules.min_statements, lambda method: method.statement_count)
    yield _at_least("extraction.min_invocations", rules.min_invocations, lambda method: len(method.calls))
    if rules.require_resolved:
        yield Filter(
            "extraction.require_resolved",
            lambda method: not any(map(is_unresolved, method.calls)),
            lambda _: "each has an unresolved call",
        )
    if rules.require_public:
        yield Filter("extraction.require_public", lambda method: method.is_public, lambda _: "none is public")
    if most := rules.max_file_tokens:
        yield Filter(
            "extraction.max_file_tokens",
            lambda method: file_tokens(method) <= most,
            lambda methods: f"it is {most}, and the shortest of their files has {min(map(file_tokens, methods))}",
        )
    if rules.require_non_void:
        yield Filter(
            "extraction.require_non_void",
            lambda method: method.return_type not in (None, "void"),
            lambda _: "none returns a value",
        )
    if rules.require_parameters:
        yield Filter(
            "extraction.require_parameters",
            lambda method: bool(method.parameter_types),
            lambda _: "none has a parameter",
        )


def history_filters(dataset: DatasetSettings, history: History) -> Iterator[Filter]:
    def dates(methods: Sequence[Method]) -> str:
        days = sorted(filter(None, map(history.date_of, methods)))
        return f"they last changed between {days[0]} and {days[-1]}" if days else "git dates none of them"

    if ref := dataset.changed_since:
        yield Filter(
            "dataset.changed_since", lambda method: history.has_changed(method, ref), lambda _: f"{ref} has them all"
        )
    if first := dataset.changed_after:
        yield Filter("dataset.changed_after", lambda method: is_after(history.date_of(method) or "", first), dates)
    if last := dataset.changed_before:
        yield Filter("dataset.changed_before", lambda method: (history.date_of(method) or last) < last, dates)


def _at_least(key: str, least: int, count: Callable[[Method], int]) -> Filter:
    def explain(methods: Sequence[Method]) -> str:
        best = max(methods, key=count)
        return f"it is {least}, and the most is {count(best)}, in {best.method_id}"

    return Filter(key, lambda method: count(method) >= least, explain)


def _nearest_id(glob: str, methods: Sequence[Method]) -> str:
    """Return the id that has most in common with a pattern, which shows how ids are written."""
    wanted = _trigrams(glob)
    return max((method.method_id for method in methods), key=lambda own: (len(wanted & _trigrams(own)), -len(own)))


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3].casefold() for at in range(len(text))}


def idle_patterns(settings: Settings, methods: Sequence[Method]) -> Iterator[str]:
    """Warn of each pattern that matches no method, since it is probably misspelt."""
    for key in ("include", "exclude"):
        for glob in getattr(settings.dataset, key) or ():
            if not any(map(id_pattern([glob]).fullmatch, (method.method_id for method in methods))):
                like = f" Ids look like {_nearest_id(glob, methods)}." if methods else ""
                yield f"`{glob}` in dataset.{key} matches no method.{like}"


def id_pattern(globs: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(".*".join(map(re.escape, glob.split("*"))) for glob in globs))
