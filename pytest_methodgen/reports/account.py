"""Which of the project's tests decided a run's verdicts, in the words and rows that every report shares."""

from collections import Counter

from pytest_methodgen.records import UsedTests
from pytest_methodgen.reports.comparisons import plural

_KINDS = {"lost": "lost by us", "red": "red", "flaky": "flaky", "skipped": "skipped"}


def account_line(tests: UsedTests) -> str:
    counts = Counter[tuple[str, bool]]((one.kind, one.is_group) for one in tests.left_out)
    parts = [
        f"{count} {'whole class or module' if count == 1 else 'whole classes or modules'} {word}"
        if is_group
        else f"{count} {word}"
        for kind, word in _KINDS.items()
        for is_group in (False, True)
        if (count := counts[kind, is_group])
    ]
    rest = f"Left out: {', '.join(parts)}." if parts else "None is left out."
    if opened := tests.sandbox_opened_for:
        others = f" and {len(opened) - 1} more" if opened[1:] else ""
        rest += f" For {opened[0]}{others}, the sandbox let generated code read files outside the project."
    return f"Judged by {plural(tests.green, 'green test')}. {rest}"


def left_out_rows(tests: UsedTests | None) -> list[list[str]]:
    """Return a header and a row for each left-out test. Skipped tests come last, as the user knows of those."""
    ordered = sorted(tests.left_out if tests else (), key=lambda one: list(_KINDS).index(one.kind))
    return [["Left out", "Kind", "Cause"], *([one.name, one.kind, one.cause] for one in ordered)]
