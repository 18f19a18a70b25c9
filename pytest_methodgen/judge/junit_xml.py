"""Reading the test reports that Maven and Gradle write."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from lxml import etree

from pytest_methodgen.records import Record

Status = Literal["passed", "failed", "skipped", "flaky"]
_STATUS: dict[str, Status] = {
    "failure": "failed",
    "error": "failed",
    "skipped": "skipped",
    "flakyFailure": "flaky",
    "flakyError": "flaky",
}
_IDENTITY_HASH = re.compile(r"(?<=\w|;)@[0-9a-f]{1,8}\b|(?<=\$\$Lambda)[$/]\S*")
LONGEST_MESSAGE = 300


class Case(Record):
    owner: str
    name: str
    status: Status
    message: str = ""
    seconds: float = 0.0

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.name else self.owner


class ClassResult(Record):
    """A top-level test class, with the tests of its nested classes."""

    suite: str
    name: str
    cases: tuple[Case, ...]
    seconds: float

    @property
    def key(self) -> tuple[str, str]:
        return self.suite, self.name


def stable_name(name: str) -> str:
    """A parameterized test's name may show an object's identity, which differs in every run."""
    return _IDENTITY_HASH.sub("", name)


def read_reports(suite: str, folder: Path) -> list[ClassResult]:
    cases: dict[str, list[Case]] = defaultdict(list)
    for path in sorted(folder.glob("TEST-*.xml")):
        for case in _cases(path):
            cases[case.owner.partition("$")[0]].append(case)
    return [
        ClassResult(suite=suite, name=name, cases=tuple(own), seconds=sum(case.seconds for case in own))
        for name, own in sorted(cases.items())
    ]


def _cases(path: Path) -> Iterator[Case]:
    # Gradle spells `$` as #24 in file names.
    file_class = path.stem.removeprefix("TEST-").replace("#24", "$")
    try:
        for _, element in etree.iterparse(str(path), tag="testcase", huge_tree=True, resolve_entities=False):
            owner = element.get("classname", "")
            if not re.fullmatch(r"[\w$]+(\.[\w$]+)+", owner):  # a display name, or the default package
                owner = file_class
            outcome = next((child for child in element if child.tag in _STATUS), None)
            status = "passed" if outcome is None else _STATUS[outcome.tag]
            message = "" if outcome is None else outcome.get("message") or outcome.get("type") or ""
            name = stable_name(element.get("name", ""))
            took = re.fullmatch(r"[\d.]+", element.get("time", "").replace(",", ""))
            seconds = float(took[0] if took else 0)
            yield Case(owner=owner, name=name, status=status, message=message[:LONGEST_MESSAGE], seconds=seconds)
            element.clear()
    except etree.XMLSyntaxError:
        return  # the JVM died while this was written; its other tests count as not run
