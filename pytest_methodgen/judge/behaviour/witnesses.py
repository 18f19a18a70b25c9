"""From what the helper found to a witness for a reader, and to a test that pins today's behaviour."""

import re

from pytest_methodgen.answers.suites import JUNIT_4, JUPITER, TESTNG, Framework
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Record, Witness

_IMPORTS = {
    JUPITER: ("org.junit.jupiter.api.Assertions", "org.junit.jupiter.api.Test"),
    JUNIT_4: ("org.junit.Assert", "org.junit.Test"),
    TESTNG: ("org.testng.Assert", "org.testng.annotations.Test"),
}
_HANGS = "does not finish"
"""A test for this would hang too."""


class Finding(Record):
    """A finding is a call on which the bodies differ, as the helper's `Source` describes it. Its texts are Java."""

    trial: dict[str, object]
    set_up: tuple[str, ...]
    call: str
    result_type: str
    where: str
    """This expression shows the difference. It is empty if only one body throws, and `again` is a second result."""
    expected: str
    actual: str
    thrown: str | None
    checked: str
    """An assertion that this expression equals `literal` fails for the candidate."""
    literal: str | None
    tolerance: float | None
    tests: tuple[str, ...]
    is_written_out: bool

    @property
    def statements(self) -> list[str]:
        """Return the set-up and the call, with a second call if the difference shows only there."""
        if self.result_type == "void" or not self.where:
            return [*self.set_up, f"{self.call};"]
        names = ("result", "again") if re.search(r'(?<![\w."])again\b', self.where) else ("result",)
        return [*self.set_up, *(f"{self.result_type} {name} = {self.call};" for name in names)]

    def witness(self, replay: dict[str, object], test_source: str | None) -> Witness:
        return Witness(
            call="\n".join(self.statements),
            where=self.where,
            expected=self.expected,
            actual=self.actual,
            built_by=self.tests,
            test_source=test_source,
            replay=replay,
        )


def test_class_name(method: Method) -> str:
    return method.binary_class.partition("$")[0] + "WitnessTest"


def test_source(finding: Finding, method: Method, framework: Framework) -> str | None:
    """Return a test of the true body's outcome, or None if the call cannot be written as Java."""
    if not finding.is_written_out or finding.actual == _HANGS:
        return None
    statements = finding.statements
    if finding.thrown:
        statements[-1] = f"assertThrows({finding.thrown}.class, () -> {finding.call});"
    elif finding.literal:
        actual = finding.checked if finding.tolerance is None else f"((Number) {finding.checked}).doubleValue()"
        pair = [actual, finding.literal] if framework == TESTNG else [finding.literal, actual]
        delta = [] if finding.tolerance is None else [f"{finding.tolerance:.1e}"]
        statements.append(f"assertEquals({', '.join([*pair, *delta])});")
    elif finding.where:
        statements.append(f"assertNotNull({finding.checked});")
    assertions, annotation = _IMPORTS[framework]
    lines = [
        *([f"package {method.package};", ""] if method.package else []),
        *(f"import static {assertions}.*;", "", f"import {annotation};", ""),
        "/** This test pins today's behaviour. Keep it only if that behaviour is what you want. */",
        f"public class {test_class_name(method).rpartition('.')[2]} {{",
        "    @Test",
        f"    public void {'constructor' if method.return_type is None else method.name}Witness() throws Throwable {{",
        *(f"        {statement}" for statement in statements),
        "    }",
        "}",
    ]
    return "\n".join(lines) + "\n"
