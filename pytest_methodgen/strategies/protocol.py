"""All that a strategy is handed. None of it leads to the true body or to the project's tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pytest_methodgen.java.suites import Framework, Suite
from pytest_methodgen.prompts.formats import Talk
from pytest_methodgen.records import Execution, Prompt, Reply


class Executor(Protocol):
    @property
    def framework(self) -> Framework | None:
        """None where no test can be run."""

    def compile_tests(self, suite: Suite) -> list[tuple[int, str]]:
        """The line and text of each error."""

    def run(self, body: str, suite: Suite | None, imports: Sequence[str] = ()) -> Execution: ...


@dataclass(frozen=True)
class Exchange:
    prompt: Prompt
    reply: Reply
    prompt_tokens: int
    completion_tokens: int


class Speaker(Protocol):
    """A model that is shown the masked file and the mode's context, with `talk` around them."""

    def ask(self, talk: Talk, *, call: int, allowance: int | None) -> Exchange | None:
        """None, with no request made, if the prompt and the longest reply would take more tokens than `allowance`.

        Each `call` of one item is sampled with a seed of its own.
        """
