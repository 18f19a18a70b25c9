"""What stands behind the tools that a solver is handed for one generation of one task."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff
from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.answers.streaming import has_run_past_the_answer
from pytest_methodgen.config.settings import LlmSettings, Mode
from pytest_methodgen.errors import ContextOverflowError, CutOffError
from pytest_methodgen.java.lexing import closing_brace, lex
from pytest_methodgen.judge.designed.executor import ExecutorJvms, MethodExecutor
from pytest_methodgen.llm.protocol import IsComplete
from pytest_methodgen.prompts.formats import Instructions
from pytest_methodgen.records import Prompt, Reply, Request, TokenCounts
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.prompting import Prompter, Question
from pytest_methodgen.solvers.protocol import Exchange, ModelRole, Solution
from pytest_methodgen.solvers.wording import with_note
from pytest_methodgen.tasks.sampled import Sampled
from pytest_methodgen.tasks.starting_tree import StartingTree

_SEEDS_PER_CALL = 1000
"""No call of one generation may have the seed of another generation."""
_SHRINKS = (0.75, 0.5, 0.25)
_TRIMMED = "A prompt was trimmed further, since the server refused it or it left a reply too little of the window."


def request_for(plan: Plan, mode: Mode, question: Question, repeat: int) -> Request:
    task = question.task
    return Request(
        method_id=task.method_id,
        mode=mode.name,
        prompt=question.built.prompt,
        repeat=repeat,
        task_id=task.task_id,
        project=task.project,
        is_ambiguous=task.method_id in plan.ambiguous_ids,
    )


class Tools:
    """These tools implement `BuiltInTools` for one generation, and note what the solver asked."""

    def __init__(
        self,
        plan: Plan,
        sampled: Sampled,
        tree: StartingTree,
        mode: Mode,
        repeat: int,
        prompter: Prompter,
        jvms: Callable[[], ExecutorJvms],
        upcoming: Iterable[Request],
    ) -> None:
        self.agent_settings = plan.settings.agents
        self.asked: list[tuple[Question, Reply]] = []
        self._plan, self._sampled, self._mode, self._repeat = plan, sampled, mode, repeat
        self._tree = tree
        self._prompter, self._jvms, self._upcoming = prompter, jvms, upcoming

    def ask(self, note: str | None = None) -> str:
        return self.model("programmer").ask(with_note(self._tree.task, note), call=len(self.asked)).reply.text

    def compile_errors(self, answer: str) -> list[str]:
        read = self.read(Reply(text=answer))
        return [read.problem] if read.problem else list(self.executor.run(read, None).compile_errors)

    @property
    def first_question(self) -> Question | None:
        return next((question for question, _ in self.asked), None)

    @functools.cached_property
    def executor(self) -> MethodExecutor:
        true_files = self._tree.files_of(self._tree.true_patch)
        return MethodExecutor(self._jvms(), self._sampled.methods, true_files, self._variants)

    def model(self, role: ModelRole) -> "_PromptedModel":
        mode, llm, window = self._mode, self._mode.llm, self._plan.windows[self._mode.name]
        if role == "test_designer" and mode.designer_llm:
            llm, window = mode.designer_llm, self._plan.designer_windows[mode.name]
        elif role == "resampler":
            llm = llm.overridden({"temperature": llm.temperature or self.agent_settings.resample_temperature})
        return _PromptedModel(llm, window, functools.partial(self._prompter.question, self._sampled, mode, llm), self)

    def generate(self, llm: LlmSettings, question: Question, call: int, is_complete: IsComplete | None) -> Reply:
        request = request_for(self._plan, self._mode, question, self._repeat + call * _SEEDS_PER_CALL)

        def has_answer(text: str, is_last: bool) -> bool:
            """A completion that has closed the body may have lost only what it ran on into."""
            if llm.is_chat or closing_brace(lex(text).code) is None:
                return False
            return is_last or has_run_past_the_answer(text, question.task.before + question.task.after)

        return self._prompter.models.get(llm).generate(
            request,
            is_complete=is_complete,
            has_answer=has_answer,
            upcoming=self._upcoming,
            cost_limit=self._plan.cost_limit,
        )

    def count_tokens(self, llm: LlmSettings, text: str) -> int:
        return self._prompter.models.get(llm).count_tokens(text)

    def solution_from(self, text: str) -> Solution:
        """Make a solution of a solver's text, with the cost and the warnings of all its requests."""
        replies = [reply for _, reply in self.asked]
        source = next((reply for reply in replies if reply.text == text), Reply(text=text))
        usage = TokenCounts.total([reply.usage for reply in replies])
        totals = {
            "usage": usage | ({} if len(replies) == 1 else {"requests": len(replies)}),
            "latency_ms": sum(reply.latency_ms for reply in replies),
            "warnings": tuple(dict.fromkeys(warning for reply in replies for warning in reply.warnings)),
        }
        return Solution(source.model_copy(update=totals), self.read(source))

    def read(self, reply: Reply) -> Answer:
        tree, question = self._tree, self.first_question
        if reply.is_patch:
            return answer_of_diff(reply.text, tree.task, tree)
        prompt = question.built.prompt if question else Prompt()
        renaming = self._prompter.renaming(self._mode)
        rename = renaming.undoing(prompt.display or renaming.forward(tree.task.starting_file)) if renaming else str
        return read_reply(reply.text, tree.task, tree, chat=self._mode.llm.is_chat, stops=prompt.stop, rename=rename)

    def _variants(self, answer: Answer) -> list[dict[str, bytes | None]]:
        return [self._tree.files_of(variant.patch) for variant in answer.variants(self._tree.task)]


@dataclass(frozen=True)
class _PromptedModel:
    settings: LlmSettings
    window: int | None
    question: Callable[[Instructions, int | None], Question]
    tools: Tools

    def most_tokens(self, instructions: Instructions) -> int:
        return self.question(instructions, self.window).built.tokens + self.settings.reply_tokens

    def ask(self, instructions: Instructions, *, call: int = 0, is_complete: IsComplete | None = None) -> Exchange:
        """Ask the model, and try a shorter prompt if the server refuses one as too long."""
        question, shrinks = self.question(instructions, self.window), list(_SHRINKS)
        tokens = question.built.tokens
        while True:
            try:
                reply = self.tools.generate(self.settings, question, call, is_complete)
                break
            except ContextOverflowError:
                if not shrinks:
                    raise
                question = self.question(instructions, int(tokens * shrinks.pop(0)) + self.settings.reply_tokens)
            except CutOffError:
                if not self.window or question.built.tokens <= self.window // 2 or question.task.kind != "method":
                    raise
                question = self.question(instructions, self.window // 2)
        if question.built.tokens < tokens:
            reply = reply.model_copy(update={"warnings": (*reply.warnings, _TRIMMED)})
        self.tools.asked.append((question, reply))
        counted = {
            "prompt_tokens": question.built.tokens,
            "completion_tokens": self.tools.count_tokens(self.settings, reply.text),
        }
        told = {key: count for key in counted if isinstance(count := reply.usage.get(key), int) and count > 0}
        return Exchange(question.built.prompt, reply, **counted | told)
