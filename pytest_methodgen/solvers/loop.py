"""The one loop of which AgentCoder and its controls are variants."""

import time
from dataclasses import dataclass

from pytest_methodgen.answers.suites import Suite
from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.records import AgentRun, DesignedTests, Execution, Purpose, Role, Round, Stop, Style, Task
from pytest_methodgen.solvers import wording
from pytest_methodgen.solvers.choosing import Candidate, broken_by, by_agreement, doubtful
from pytest_methodgen.solvers.designing import Design, design_tests
from pytest_methodgen.solvers.protocol import BuiltInTools, Exchange, Solution
from pytest_methodgen.solvers.transcript import Transcript


@dataclass(frozen=True)
class Strategy:
    """A strategy says who writes the tests, if anyone, and whether the programmer is told about failures."""

    tester: Role | None
    feedback: bool = True


STRATEGIES = {
    "agentcoder": Strategy("test_designer"),
    "single_agent": Strategy("programmer"),
    "compile_repair": Strategy(None),
    "resample": Strategy("test_designer", feedback=False),
}


def agent_loop(strategy: str, task: Task, tools: BuiltInTools) -> Solution:
    return _Loop(strategy, task, tools).run()


class _Loop:
    """A loop answers one task once.

    `run` asks for a first body and for tests, and then revises until the body passes or a limit is reached.
    """

    def __init__(self, strategy: str, task: Task, tools: BuiltInTools) -> None:
        self._name, self._strategy, self._settings = strategy, STRATEGIES[strategy], tools.agent_settings
        self._task, self._model, self._executor, self._read = task, tools.model, tools.executor, tools.read
        self._transcript = Transcript(self._settings.budget())
        self._suite: Suite | None = None
        self._tests: dict[str, str] = {}
        """This maps the name of each test that still counts to its source."""
        self._candidates: list[Candidate] = []
        self._rounds: list[Round] = []
        self._answer = 0
        self._undone: str | None = None
        self._times_stuck = 0

    def run(self) -> Solution:
        first = self._transcript.ask(self._model("programmer"), "programmer", "write", wording.in_steps(self._task))
        assert first, "the first request is always made"
        design, designing_ms = self._design(first)
        self._suite = design.suite if design else None
        self._tests = self._suite.tests if self._suite else {}
        self._add_round(first, None)
        stop = self._revise()
        run = AgentRun(
            strategy=self._name,
            max_rounds=self._settings.max_rounds,
            stop=stop,
            rounds=tuple(self._rounds),
            tests=design.record if design else None,
            turns=tuple(self._transcript.turns),
            executor_ms=designing_ms + sum(one.duration_ms for one in self._rounds),
        )
        warnings, answers = (
            tuple(dict.fromkeys(self._transcript.warnings)),
            tuple(one.answer for one in self._candidates),
        )
        final = self._candidates[self._answer]
        return Solution(final.reply.model_copy(update={"warnings": warnings}), final.answer, run, answers, self._suite)

    def _design(self, first: Exchange) -> tuple[Design | None, float]:
        """Have the tests written, and return the design, or None without a tester, and the executor's milliseconds."""
        if (role := self._strategy.tester) is None:
            return None, 0.0
        if (framework := self._executor.framework) is None:
            problem = "no JUnit or TestNG suite that the fast judge can start uses this module"
            self._transcript.warnings.append(f"Agents went on without designed tests: {problem}.")
            return Design(DesignedTests(problem=problem)), 0.0
        started = time.monotonic()

        def ask(purpose: Purpose, instructions: Instructions) -> Exchange | None:
            nonlocal started
            started -= time.monotonic()
            exchange = self._transcript.ask(self._model(role), role, purpose, instructions)
            started += time.monotonic()
            return exchange

        own = role == "programmer"
        instructions = (
            wording.design_own(self._task, framework, first.reply.text)
            if own
            else wording.design(self._task, framework)
        )
        return design_tests(ask, instructions, self._task, framework, self._executor), (
            time.monotonic() - started
        ) * 1000

    def _revise(self) -> Stop:
        while not self._is_green(self._candidates[self._answer]):
            if (number := len(self._rounds)) > self._settings.max_rounds:
                return "max_rounds"
            if self._strategy.feedback:
                style = self._style()
                exchange = self._transcript.ask(
                    self._model("programmer"), "programmer", "revise", self._feedback(style), number
                )
            else:
                style = None
                exchange = self._transcript.ask(
                    self._model("resampler"), "programmer", "redraw", wording.in_steps(self._task), number
                )
            if exchange is None:
                return self._transcript.refusal
            self._add_round(exchange, style)
        return "accepted" if self._tests else "compiles"

    def _is_green(self, candidate: Candidate) -> bool:
        return not candidate.result.compile_errors and self._tests.keys().isdisjoint(candidate.result.failed)

    def _style(self) -> Style:
        *earlier, last = self._candidates
        if not any(map(last.repeats, earlier)):
            return "errors"
        self._times_stuck += 1
        return "trace" if self._times_stuck % 2 else "restart"

    def _feedback(self, style: Style) -> Instructions:
        current = self._candidates[self._answer]
        found = wording.findings(current.result, self._tests, malformed=bool(current.answer.problem))
        if self._undone:
            found = f"That change was undone, because {self._undone}. The version before it stands. {found}"
        own_tests = self._suite.source if self._suite and self._strategy.tester == "programmer" else None
        return wording.revise(
            self._task,
            current.answer,
            found,
            reply=current.reply.text,
            style=style,
            attempt=len(self._rounds),
            tests=own_tests,
        )

    def _add_round(self, exchange: Exchange, style: Style | None) -> None:
        answer = self._read(exchange.reply)
        result = (
            Execution(compile_errors=(answer.problem,)) if answer.problem else self._executor.run(answer, self._suite)
        )
        new, number = Candidate(exchange.reply, answer, result), len(self._candidates)
        self._candidates.append(new)
        set_aside = tuple(name for name in self._tests if doubtful(name, self._candidates))
        self._tests = {name: source for name, source in self._tests.items() if name not in set_aside}
        if self._strategy.feedback:
            self._undone = broken_by(new, self._candidates[self._answer])
            self._answer = self._answer if self._undone else number
        else:
            green = (at for at, candidate in enumerate(self._candidates) if self._is_green(candidate))
            self._answer = next(green, by_agreement(self._candidates))
        self._rounds.append(
            Round(
                **dict(result),
                body=answer.body,
                feedback_style=style,
                undone=bool(self._undone),
                set_aside=set_aside,
                answer=self._answer,
            )
        )
