"""What the JVM that runs tests sends back. Results.java and Runner.java write these."""

from typing import TypedDict


class TestReport(TypedDict):
    """This describes a test, or a container of tests that did not succeed."""

    id: str
    unit: str | None
    """This is the id of the test method, which all invocations of that method share."""
    owner: str
    method: str
    names: list[str]
    """These are its name in reports and its display name."""
    status: str
    message: str


class UnitReport(TypedDict):
    id: str
    owner: str
    method: str
    seconds: float
    entered: list[int]
    """These are the numbers of the probes that it hit."""


class RunReport(TypedDict):
    """A survey fills in every field. Any other launch ends at its first `failure`."""

    passed: int
    failure: TestReport | None
    tests: list[TestReport]
    units: list[UnitReport]
    outside_units: list[int]
    """These probes were hit in a set-up or a tear-down."""
    in_initialisers: list[int]
    """These probes were hit while a class was being initialised."""
    calls: dict[str, int]
    """This counts the hits of each probe."""
    changers: list[str]
    """These units left something for later ones."""
    refused: bool
    """The guard has refused the candidate something."""
    accessed: list[str]
    written: list[str]
    """These two make up the footprint. Only a runner that can watch fills them in."""
    reaches_initialisers: bool
    """The launch touched what an earlier launch's initialisers read. In a new loader it might change that first."""
    contexts: int
    """The loader holds this many Spring contexts."""
    initialised: list[str]
    """The static initialisers of these classes of the project ran."""
    loaded: list[str]
    lines: dict[str, str]
    """These are the coverage bits of each class."""


def empty_report() -> RunReport:
    return RunReport(
        passed=0,
        failure=None,
        tests=[],
        units=[],
        outside_units=[],
        in_initialisers=[],
        calls={},
        changers=[],
        refused=False,
        accessed=[],
        written=[],
        reaches_initialisers=False,
        contexts=0,
        initialised=[],
        loaded=[],
        lines={},
    )
