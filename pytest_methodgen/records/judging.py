"""What the judge says of a body, and what it found out about the project's tests."""

from enum import StrEnum
from typing import Any, Literal

from pytest_methodgen.records.base import Record

Route = Literal["fast", "build"]


class Verdict(StrEnum):
    """A verdict says how one generated body fared, or that it could not be measured."""

    PASSED = "passed"
    COMPILED = "compiled"
    SCORED = "scored"
    MALFORMED = "malformed"
    COMPILE_ERROR = "compile_error"
    TESTS_FAILED = "tests_failed"
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"
    NOT_MEASURED = "not_measured"

    @property
    def is_wrong(self) -> bool:
        return self not in (Verdict.PASSED, Verdict.COMPILED, Verdict.SCORED, Verdict.NOT_MEASURED)


class Behaviour(StrEnum):
    """A behaviour says how a body that passed its tests compares with the true one."""

    SAME = "same"
    DIVERGES = "diverges"
    UNCHECKED = "unchecked"


class Witness(Record):
    """A witness is a call on which a body and the true one differ."""

    call: str
    """These Java statements make the call. An object that Java cannot write is described in a comment."""
    where: str
    """After the call, this expression shows the difference. It is empty if a body throws."""
    expected: str
    actual: str
    built_by: tuple[str, ...]
    """These tests made the call that this one comes from."""
    test_source: str | None = None
    """This test class pins today's behaviour: it has passed with the true body and failed with the other."""
    replay: dict[str, Any] = {}
    """`methodgen witness` makes the call again from this. Its content may change between releases."""

    @property
    def text(self) -> str:
        """Return the call and both outcomes, for a terminal."""

        def shown(value: str) -> str:
            return f"{self.where} {'' if value.startswith('throws') else 'is '}{value}" if self.where else value

        outcomes = [f"True body: {shown(self.expected)}", f"This body: {shown(self.actual)}"]
        return "\n".join([self.call, *outcomes, f"From: {', '.join(self.built_by)}"])


class BehaviourCheck(Record):
    """This record says what the comparison with the true body showed. Only a body that passed is compared."""

    behaviour: Behaviour | None = None
    behaviour_reason: str | None = None
    """One line says why the body is `unchecked`, or on what it is the `same`."""
    witness: Witness | None = None
    agreement: float | None = None
    """The two bodies agree on this share of the calls that were compared."""
    typical_agreement: float | None = None
    """Two bodies that differ agree on this share of the new calls that resemble the tests' own."""
    accepted: bool = False
    """The user has recorded that the witness shows no error."""
    comparison_lost: bool = False
    """A fault of ours left the body `unchecked`, so it is compared again."""
    unchecked_by_body: bool = False
    """The body itself kept us from comparing it, where another body could have been compared."""
    behaviour_ms: float | None = None

    @property
    def is_strict(self) -> bool | None:
        """Tell whether a pass with this behaviour is a strict one. That is unknown if the comparison was lost."""
        if self.comparison_lost:
            return None
        return self.accepted if self.behaviour is Behaviour.DIVERGES else not self.unchecked_by_body


class TestEval(Record):
    success: bool
    tests_run: int = 0
    tests_passed: int = 0
    tests_failed: int = 0
    failed_test_names: tuple[str, ...] = ()
    build_success: bool = True
    error_messages: tuple[str, ...] = ()
    duration_ms: float = 0.0


class LeftOut(Record):
    """A left-out test is not green on the untouched project, and so need not pass."""

    test: str
    kind: Literal["lost", "red", "flaky", "skipped"]
    """A lost test is green in the user's own build, or may be, but not in ours."""
    cause: str
    is_group: bool = False
    """A group stands for a whole class or module, whose tests never started."""

    @property
    def name(self) -> str:
        return f"all of {self.test}" if self.is_group else self.test


class UsedTests(Record):
    """This record says which of the project's tests decide the verdicts of a run."""

    green: int
    left_out: tuple[LeftOut, ...] = ()
    sandbox_opened_for: tuple[str, ...] = ()
    """For the sake of these test classes, generated code could read more than the project and its dependencies."""


class Provenance(Record):
    """A provenance says which state of which project a result is about."""

    name: str
    revision: str | None = None
    """The revision is a commit, Maven coordinates or a digest of the files, worded for a report."""
    commit: str | None = None
    tests: UsedTests | None = None


class Judgement(BehaviourCheck):
    """A judgement is the judge's verdict on one body, with its evidence."""

    verdict: Verdict
    reason: str | None = None
    """One line says why the verdict is wrong or not measured."""
    route: Route | None = None
    compile_errors: tuple[str, ...] = ()
    compile_codes: tuple[str, ...] = ()
    """These are javac's diagnostic codes for the errors. A build tool does not tell them."""
    test_eval: TestEval | None = None
    duration_ms: float = 0.0
    warnings: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()
    """These imports were added to the method's file."""
    patch: str | None = None
    """The unified diff that was judged."""
    dropped: tuple[str, ...] = ()
    """Edits to these files did not count."""
    same_bytecode: bool = False
    """The answer passes, and compiles to the true code's bytecode."""
    tampers: bool = False
    """The guard has refused the answer something that could change its verdict, whether or not it then passed."""
    target_share: float | None = None
    """Of the tests that a feature or a commit is to turn green, this share passes."""


class CoveredLine(Record):
    line: int
    covered: bool
    source: str


class DirectTest(Record):
    test_file: str
    test_class: str
    test_method: str


class MethodCoverage(Record):
    """This record describes how the project's tests cover the true body."""

    coverage_ratio: float | None = None
    line_coverage: tuple[CoveredLine, ...] | None = None
    test_file_paths: tuple[str, ...] | None = None
    direct_test_methods: tuple[DirectTest, ...] | None = None
    mutation_score: float | None = None
    """The tests catch this share of the small changes that admission tried on the true body."""
