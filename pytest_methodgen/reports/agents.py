"""What the agents of a mode did, and what it cost."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from pytest_methodgen.records import AgentRun, Record, Verdict
from pytest_methodgen.results.record import Result

ROLES = ("programmer", "test_designer")


class Cost(Record):
    """A cost holds one role's means per generation."""

    calls: float
    prompt_tokens: float
    completion_tokens: float
    latency_ms: float


class AgentSummary(Record):
    """This summary describes the agent loops of one mode. Its counts are of generations."""

    pass_by_round: tuple[float, ...]
    """Each value is what pass@1 would be, had the loop stopped after round 0, 1 and so on."""
    wrong_to_right: int
    right_to_wrong: int
    accepted: int
    """Of the answers with project tests, this many passed every designed test that still counted."""
    false_accepts: int
    without_tests: int | None
    """This many generations had no usable designed test. The count is None for a strategy that designs none."""
    test_compile_rate: float | None
    test_accuracy: float | None
    test_line_coverage: float | None
    stops: dict[str, int]
    costs: dict[str, Cost]
    executor_ms: float


def summarize_agents(results: Sequence[Result]) -> AgentSummary | None:
    runs = [one.agent for result in results for one in result.generations if one.agent]
    if not runs:
        return None
    by_method = [[g.agent for g in s.generations if g.agent and "test_pass" in g.scores] for s in results]
    tested = [run for own in by_method for run in own]
    flips = Counter((_passes(run, 0), _passes(run, run.max_rounds)) for run in tested)
    accepted = [run for run in tested if run.stop == "accepted"]
    suites = [run.tests for run in runs if run.tests]
    written = sum(suite.written for suite in suites)
    return AgentSummary(
        pass_by_round=tuple(
            fmean(fmean(_passes(run, number) for run in own) for own in by_method if own)
            for number in range(max((run.max_rounds + 1 for run in tested), default=0))
        ),
        wrong_to_right=flips[False, True],
        right_to_wrong=flips[True, False],
        accepted=len(accepted),
        false_accepts=sum(not _passes(run, run.max_rounds) for run in accepted),
        without_tests=sum(not suite.used for suite in suites) if suites else None,
        test_compile_rate=sum(suite.compiled for suite in suites) / written if written else None,
        test_accuracy=_mean(suite.accuracy for suite in suites),
        test_line_coverage=_mean(suite.line_coverage for suite in suites),
        stops=dict(sorted(Counter(run.stop for run in runs).items())),
        costs={role: cost for role in ROLES if (cost := _cost(runs, role)).calls},
        executor_ms=fmean(run.executor_ms for run in runs),
    )


def _passes(run: AgentRun, number: int) -> bool:
    return run.rounds[min(number, len(run.rounds) - 1)].verdict is Verdict.PASSED


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _cost(runs: Sequence[AgentRun], role: str) -> Cost:
    turns = [turn for run in runs for turn in run.turns if turn.role == role]
    totals = {name: sum(getattr(turn, name) for turn in turns) for name in Cost.model_fields if name != "calls"}
    return Cost(calls=len(turns) / len(runs), **{name: total / len(runs) for name, total in totals.items()})


def agent_rows(modes: Mapping[str, AgentSummary]) -> list[list[str]]:
    """Return the header and a row for each figure, or no rows if no mode has agents."""

    def share(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    def cost(one: Cost | None) -> str:
        return (
            f"{one.calls:.1f}, {one.prompt_tokens + one.completion_tokens:.0f}, {one.latency_ms / 1000:.1f}"
            if one
            else ""
        )

    cells: dict[str, Callable[[AgentSummary], str]] = {
        "pass@1 after round 0, 1, ...": lambda one: " ".join(map(share, one.pass_by_round)),
        "Wrong to right, right to wrong": lambda one: f"{one.wrong_to_right}, {one.right_to_wrong}",
        "Stopped by": lambda one: ", ".join(f"{count} {stop}" for stop, count in one.stops.items()),
        "False accepts": lambda one: "" if one.without_tests is None else f"{one.false_accepts} of {one.accepted}",
        "Left without designed tests": lambda one: "" if one.without_tests is None else str(one.without_tests),
        "Designed tests that compile": lambda one: share(one.test_compile_rate),
        "Their accuracy on the true body": lambda one: share(one.test_accuracy),
        "Their line coverage of it": lambda one: share(one.test_line_coverage),
        "Programmer: calls, tokens, s": lambda one: cost(one.costs.get("programmer")),
        "Test designer: calls, tokens, s": lambda one: cost(one.costs.get("test_designer")),
        "Executor: s": lambda one: f"{one.executor_ms / 1000:.1f}",
    }
    rows = [[title, *map(cell, modes.values())] for title, cell in cells.items()]
    return [["Agents", *modes], *(row for row in rows if any(row[1:]))] if modes else []
