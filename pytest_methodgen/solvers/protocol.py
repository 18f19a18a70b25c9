"""What a solver is, and all that it is handed. None of that leads to the true body or to the project's tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.suites import Framework, Suite
from pytest_methodgen.config.settings import AgentSettings, LlmSettings
from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.records import AgentRun, Execution, Prompt, Reply, Task

ModelRole = Literal["programmer", "resampler", "test_designer"]
"""The resampler is the programmer, at a temperature at which asking again can give something else."""


class Executor(Protocol):
    """An executor compiles an answer, and runs on it the tests that a model has written."""

    @property
    def framework(self) -> Framework | None:
        """Return the project's test framework, or None where no test can be run."""

    def compile_tests(self, suite: Suite) -> list[tuple[int, str]]:
        """Compile a suite, and return the line and text of each error."""

    def run(self, answer: Answer, suite: Suite | None) -> Execution: ...


@dataclass(frozen=True)
class Exchange:
    """An exchange is one request and its reply."""

    prompt: Prompt
    reply: Reply
    prompt_tokens: int
    completion_tokens: int


class PromptedModel(Protocol):
    """This model is shown the masked file and the mode's context, with instructions around them."""

    @property
    def settings(self) -> LlmSettings: ...

    def ask(
        self, instructions: Instructions, *, call: int = 0, is_complete: Callable[[str], bool] | None = None
    ) -> Exchange:
        """Make a request. Each `call` of one item has a seed of its own, and a stream ends once it `is_complete`."""

    def most_tokens(self, instructions: Instructions) -> int:
        """Count the tokens of the prompt and of the longest reply, without making a request."""


class SolverTools(Protocol):
    """A solver gets these tools for one generation of one task."""

    def ask(self, note: str | None = None) -> str:
        """Ask the mode's model for an answer, with a note of yours in the prompt. Each call has a seed of its own."""

    def compile_errors(self, answer: str) -> list[str]:
        """Compile an answer as the project's build would, and give the errors."""


class BuiltInTools(SolverTools, Protocol):
    """These further tools let the built-in solvers steer each request themselves, and run tests of their own."""

    @property
    def agent_settings(self) -> AgentSettings: ...

    @property
    def executor(self) -> Executor: ...

    def model(self, role: ModelRole) -> PromptedModel: ...

    def read(self, reply: Reply) -> Answer: ...


@dataclass(frozen=True)
class Solution:
    """A solution is a reply with the answer that was read from it. An agent loop adds its history."""

    reply: Reply
    answer: Answer
    agent: AgentRun | None = None
    round_answers: tuple[Answer, ...] = ()
    """These are the answers of all the loop's rounds, including the final one."""
    designed_tests: Suite | None = None


Solver = Callable[[Task, SolverTools], str]
"""A solver returns its answer as text: a body, or anything else that a model might reply."""
BuiltInSolver = Callable[[Task, BuiltInTools], Solution | str]
