"""Reading the test reports that Maven and Gradle write."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Literal

from lxml import etree

from pytest_methodgen.errors import ToolError
from pytest_methodgen.records import Record

Status = Literal["passed", "failed", "skipped", "flaky"]
_STATUS: dict[str, Status] = {
    "failure": "failed",
    "error": "failed",
    "skipped": "skipped",
    "flakyFailure": "flaky",
    "flakyError": "flaky",
}
_IDENTITY_HASH = re.compile(r"(?<=\w|;)@[0-9a-f]{5,8}\b(?!\.\w|-\w)|(?<=\$\$Lambda)[$/]\S*")
# Surefire passes on whatever a test prints, but XML allows neither these characters nor references to them.
_NOT_XML = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:[0-8]|1[124-9]|2\d|3[01]|6553[45]|5[5-7]\d{3}|x0*(?:[0-8bcef]|1[\da-f]|fff[ef]|d[89a-f][\da-f]{2}));",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"(?:\A|\nCaused by: )(.+)")
LONGEST_MESSAGE = 300


class Case(Record):
    owner: str
    name: str
    status: Status
    message: str = ""
    seconds: float = 0.0
    exceptions: str = ""
    """This lists the exception that ended the test and its causes, one on each line."""

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.name else self.owner

    @property
    def failure(self) -> str:
        """Return an assertion's message, or else the exception with its first cause, as the fast judge words them."""
        first, *causes = self.exceptions.splitlines() or [""]
        if not re.match(r"[\w$.]+(:|$)", first) or re.match(r"[\w$.]*(Assertion|Comparison)", first):
            return self.message
        return (first + "".join(f", caused by {root}" for root in causes[-1:] if root not in first))[:LONGEST_MESSAGE]


class ClassResult(Record):
    """This holds the results of a top-level test class, including the tests of its nested classes."""

    suite: str
    name: str
    cases: tuple[Case, ...]
    seconds: float

    @property
    def key(self) -> tuple[str, str]:
        return self.suite, self.name


def stable_name(name: str) -> str:
    """Remove object identities from a name. A parameterized test's name may show one, and it differs in every run."""
    return _IDENTITY_HASH.sub("", name)


def read_reports(
    suite: str,
    folder: Path,
    *,
    may_be_cut_short: bool = False,
    makes_its_tests: Callable[[str], bool] = lambda _: False,
) -> list[ClassResult]:
    """Read a suite's reports. One that cannot be read is an error, unless the build was ended while it wrote them.

    All tests in the report of a class that `makes_its_tests` count as its own, since they can run only through it.
    """
    cases: dict[str, list[Case]] = defaultdict(list)
    notes = folder / "owners.txt"  # The Gradle init script writes this.
    owners = dict(map(json.loads, notes.read_text(encoding="utf-8").splitlines())) if notes.exists() else {}
    for path in sorted(folder.glob("TEST-*.xml"), key=lambda path: (path.stat().st_mtime_ns, path)):
        # Gradle spells `$` as #24 in file names.
        file_class = path.stem.removeprefix("TEST-").replace("#24", "$")
        maker = makes_its_tests(file_class) and file_class
        try:
            for case in _cases(path, file_class, owners):
                cases[(maker or case.owner).partition("$")[0]].append(case)
        except etree.XMLSyntaxError as error:
            if not may_be_cut_short:  # Then its other tests count as not run.
                raise ToolError(
                    f"The build's test report {path.name} cannot be read ({error}), so its tests cannot be judged. "
                    "Look at what that class prints, or leave it out with project.build_args."
                ) from error
    return [
        ClassResult(suite=suite, name=name, cases=tuple(own), seconds=sum(case.seconds for case in own))
        for name, own in cases.items()
    ]


def in_running_order(results: Sequence[ClassResult], output: str) -> list[ClassResult]:
    """Sort each suite's classes as the build's output announces them.

    Where it is silent on one, the order in which the reports were written stands.
    """
    announced = re.findall(r"^(?:\[INFO] )?Running (\S+)$", output, re.M)
    names = [name for name, _ in groupby(name.partition("$")[0] for name in announced)]
    ordered = []
    for suite in dict.fromkeys(result.suite for result in results):
        own = [result for result in results if result.suite == suite]
        wanted = {result.name for result in own}
        ordered += sorted(own, key=lambda one: names.index(one.name)) if wanted <= set(names) else own
        for name in wanted.intersection(names):  # A later suite may have a class of the same name.
            names.remove(name)
    return ordered


def _cases(path: Path, file_class: str, owners: Mapping[str, str]) -> Iterator[Case]:
    # A report is UTF-8, but may hold any bytes that a test printed. As escapes, they stay apart and readable.
    text = _NOT_XML.sub("\ufffd", path.read_bytes().decode("utf-8", "backslashreplace"))
    for _, element in etree.iterparse(
        io.BytesIO(text.encode()), tag="testcase", huge_tree=True, resolve_entities=False
    ):
        owner = element.get("classname", "")
        if owner in owners:
            owner = owners[owner]
        elif not re.fullmatch(r"[\w$]+(\.[\w$]+)+", owner):  # a display name, or the default package
            owner = file_class
        outcome = next((child for child in element if child.tag in _STATUS), None)
        status = "passed" if outcome is None else _STATUS[outcome.tag]
        message = "" if outcome is None else outcome.get("message") or outcome.get("type") or ""
        name = stable_name(element.get("name", ""))
        took = re.fullmatch(r"[\d.]+", element.get("time", "").replace(",", ""))
        seconds = float(took[0] if took else 0)
        trace = "" if outcome is None else (outcome.text or "").strip()
        exceptions = "\n".join(line[:LONGEST_MESSAGE] for line in _EXCEPTION.findall(trace))
        yield Case(
            owner=owner,
            name=name,
            status=status,
            message=message[:LONGEST_MESSAGE],
            seconds=seconds,
            exceptions=exceptions,
        )
        element.clear()
