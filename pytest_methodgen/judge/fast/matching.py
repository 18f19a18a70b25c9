"""Telling whether a class, run by us on its own, did what it did in the build.

Reports name a test by its method, its display name or both, depending on the tool and its version. So tests are matched
by any of these names, and the match is then checked by counting.
"""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from pytest_methodgen.judge.baseline import green_cases
from pytest_methodgen.judge.fast.messages import TestReport
from pytest_methodgen.judge.junit_xml import ClassResult, stable_name


def passed_ids(tests: Sequence[TestReport]) -> set[str]:
    return {test["id"] for test in tests if test["status"] == "SUCCESSFUL"}


def label_of(test: TestReport) -> str:
    index = "".join(re.findall(r"\[\d+]", test["names"][0]))
    name = test["method"] + index if test["method"] else test["names"][1] if test["unit"] else ""
    return ".".join(filter(None, (test["owner"], name))) or str(test["names"][1])


class Matcher:
    """A matcher finds our tests among the cases that the build reported for one class."""

    def __init__(self, build: ClassResult) -> None:
        self._build, self._cases = build, build.cases
        self._by_name: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        self._by_method: dict[tuple[str | None, str], set[str]] = defaultdict(set)
        for case in build.cases:
            for owner in (case.owner, None):  # Surefire credits some tests to the wrong nested class
                self._by_name[owner, case.name].add(case.label)
                self._by_method[owner, re.split(r"[(\[{ ]", case.name)[0]].add(case.label)

    def labels_of(self, test: TestReport) -> set[str]:
        """Return the labels of the build's cases that may be this test. Several mean that the names are ambiguous."""
        names = [*map(stable_name, test["names"]), *([test["method"]] if test["id"] == test["unit"] else [])]
        for owner in (test["owner"], None):
            if found := [self._by_name[owner, name] for name in names if (owner, name) in self._by_name]:
                return found[0]
        owner, method = test["owner"], test["method"]
        return self._by_method.get((owner, method)) or self._by_method.get((None, method), set())

    def green_ids(self, tests: Sequence[TestReport], left_out: Set[str]) -> set[str] | None:
        """Return the ids of those `tests` that are green in the build, or None if they do not reproduce its result."""
        green, passed = len(green_cases(self._build, left_out)), passed_ids(tests)
        all_ran_green = green == sum(case.status != "skipped" for case in self._cases)
        if all_ran_green and len(passed) == green and not any(test["status"] == "FAILED" for test in tests):
            return passed
        candidates = ((test["id"], self.labels_of(test)) for test in tests if test["id"] in passed)
        kept = {test_id for test_id, labels in candidates if labels and labels.isdisjoint(left_out)}
        return kept if len(kept) == green else None
