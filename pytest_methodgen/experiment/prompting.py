"""The prompt of one method in one mode, and a model's reply to it."""

from collections.abc import Iterable
from dataclasses import dataclass

from pytest_methodgen.errors import ContextOverflowError
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.protocol import IsComplete
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.prompts.builder import BuiltPrompt, Frame
from pytest_methodgen.prompts.choosing import format_for
from pytest_methodgen.prompts.contexts import ContextBlock, built_in_block
from pytest_methodgen.prompts.formats import PLAIN_TALK, Related, Talk
from pytest_methodgen.records import Reply, Request, Task
from pytest_methodgen.retrieval.augmentation import Augmentation, augment
from pytest_methodgen.retrieval.excerpts import Files
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.strategies.wording import FIRST_TALK

_SHRINKS = (0.75, 0.5, 0.25)


@dataclass(frozen=True)
class Question:
    task: Task
    context: ContextBlock
    built: BuiltPrompt
    retrieved: Augmentation | None = None

    def fingerprint(self, *, tested: bool) -> str:
        return fingerprint(self.built.prompt, tested)


def ask(parts: Parts, method: Method, mode: str, window: int | None) -> Question:
    """A mode's first prompt."""
    talk = PLAIN_TALK if parts.settings.strategy_of(mode) == "single" else FIRST_TALK
    return Asker(parts, method, mode, parts.model(mode), window).question(talk)


@dataclass(frozen=True)
class Asker:
    """Asks one model about one masked method, in the context of one mode."""

    parts: Parts
    method: Method
    mode: str
    model: Model
    window: int | None

    def question(self, talk: Talk, window: int | None = None) -> Question:
        parts, method, model = self.parts, self.method, self.model
        settings, form = parts.settings, format_for(model.settings, model.is_token)
        task, name = method.task(source_of(parts.project, method)), settings.context_of(self.mode)
        step = parts.project.model.compilations[method.compilation]
        frame = Frame(
            task,
            form,
            window=window or self.window,
            max_tokens=model.settings.max_tokens,
            count_tokens=model.count_tokens,
            talk=talk.in_java(step.language_level or parts.project.jdk_of(step).major),
        )
        if retrieval := settings.retrieval_of(self.mode):

            def laid_out(files: Files) -> Related:
                return form.cross_file.render(files, settings.project.name or "", task.file_path)

            def size(files: Files) -> int:
                return model.count_tokens(laid_out(files).text)

            found = augment(parts.library, retrieval, task, room=frame.room(), size=size)
            return Question(task, ContextBlock(None), frame.build(related=laid_out(found.files)), found)
        if name in parts.extensions.modes:
            context = ContextBlock(parts.extensions.modes[name](task))
        else:
            context = built_in_block(name, method.method_id, method.invocations, settings.experiment.shuffle_seed)
        return Question(task, context, frame.build(context.text))

    def request(self, question: Question, repeat: int) -> Request:
        return Request(method_id=self.method.method_id, mode=self.mode, prompt=question.built.prompt, repeat=repeat)

    def reply(
        self,
        question: Question,
        talk: Talk,
        repeat: int,
        *,
        is_complete: IsComplete | None = None,
        upcoming: Iterable[Request] = (),
    ) -> tuple[Reply, Question]:
        """The reply, and the question that got it: a shorter one where the server refuses the first as too long."""
        tokens, shrinks = question.built.tokens, list(_SHRINKS)
        while True:
            try:
                reply = self.model.generate(self.request(question, repeat), is_complete=is_complete, upcoming=upcoming)
                break
            except ContextOverflowError:
                if not shrinks:
                    raise
                question = self.question(talk, int(tokens * shrinks.pop(0)) + self.model.settings.max_tokens)
        if question.built.tokens < tokens:
            warning = "The server refused a prompt as too long, so it was trimmed further. Lower llm.context_window."
            reply = reply.model_copy(update={"warnings": (*reply.warnings, warning)})
        return reply, question
