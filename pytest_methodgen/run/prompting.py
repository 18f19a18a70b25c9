"""The prompt of one task in one mode."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pytest_methodgen.coding.instruction import instruction_for
from pytest_methodgen.config.settings import RENAMED, LlmSettings, Mode
from pytest_methodgen.project.build import Project
from pytest_methodgen.prompts.builder import BuiltPrompt, Frame
from pytest_methodgen.prompts.choosing import format_for
from pytest_methodgen.prompts.contexts import ContextBlock, built_in_block
from pytest_methodgen.prompts.formats import Instructions, Related
from pytest_methodgen.prompts.renaming import Renaming
from pytest_methodgen.prompts.statements import statement_prompt
from pytest_methodgen.records import Prompt, Task
from pytest_methodgen.retrieval.augmentation import Augmentation, augment
from pytest_methodgen.retrieval.excerpts import Files
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.names import ProjectNames
from pytest_methodgen.solvers.built_in import first_instructions
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import Sampled, SampledChange

_KEPT_FOR_FILES = 8192


@dataclass(frozen=True)
class Question:
    """A question is a finished prompt, with the task and the context that it was made from."""

    task: Task
    context: ContextBlock
    built: BuiltPrompt
    retrieved: Augmentation | None = None
    renaming: Renaming | None = None
    """If there is one, the task and the prompt have its new names."""

    @property
    def with_true_names(self) -> str:
        text = self.built.prompt.display
        return self.renaming.words_back(text) if self.renaming else text

    def fingerprint(self, sampled: Sampled) -> str:
        return fingerprint(self.built.prompt, sampled.tested, *filter(None, [sampled.judged_by, *sampled.literals]))


@dataclass(frozen=True)
class Prompter:
    """A prompter makes the prompts for the tasks of one project."""

    project: Project
    library: Library
    models: Models
    plugin_contexts: Mapping[str, Callable[[Task], str | None]]
    shuffle_seed: int
    names: ProjectNames

    def renaming(self, mode: Mode) -> Renaming | None:
        return self.names.renaming if mode.context == RENAMED else None

    def first_question(self, sampled: Sampled, mode: Mode, window: int | None) -> Question:
        if mode.agent:
            task = sampled.task(self.project)
            text = instruction_for(task, self.project.tool.command, shows_tests=mode.agent.tests == "visible")
            built = BuiltPrompt(Prompt(text=text), self.models.get(mode.llm).count_tokens(text), False, None)
            return Question(task, ContextBlock(None), built)
        return self.question(
            sampled, mode, mode.llm, first_instructions(mode.solver, sampled.task(self.project)), window
        )

    def question(
        self, sampled: Sampled, mode: Mode, llm: LlmSettings, instructions: Instructions, window: int | None
    ) -> Question:
        project, model, task = self.project, self.models.get(llm), sampled.task(self.project)
        worded = instructions.reworded(mode.prompt.system, mode.prompt.user, mode.prompt.rules)
        if isinstance(sampled, SampledChange):
            block = self.plugin_contexts[mode.context](task) if mode.context in self.plugin_contexts else None
            built = statement_prompt(
                task,
                worded.in_java(sampled.language_level),
                block,
                window=window,
                max_tokens=llm.max_tokens or min(_KEPT_FOR_FILES, (window or 0) // 4),
                count_tokens=model.count_tokens,
            )
            return Question(task, ContextBlock(block), built)
        method, prompt_format = sampled.method, format_for(llm, model.is_token)
        if renaming := self.renaming(mode):
            task = renaming.task(task)
        step = project.model.compilations[method.compilation]
        frame = Frame(
            task,
            prompt_format,
            window=window,
            max_tokens=llm.reply_tokens,
            count_tokens=model.count_tokens,
            instructions=worded.in_java(step.language_level or project.jdk_of(step).major),
        )
        if mode.retrieval:

            def laid_out(files: Files) -> Related:
                return prompt_format.cross_file.render(files, project.name, task.file_path)

            def size(files: Files) -> int:
                return model.count_tokens(laid_out(files).text)

            found = augment(self.library, mode.retrieval, task, room=frame.room(), size=size)
            return Question(task, ContextBlock(None), frame.build(related=laid_out(found.files)), found)
        if renaming:
            return Question(task, ContextBlock(None), frame.build(), renaming=renaming)
        if mode.context in self.plugin_contexts:
            context = ContextBlock(self.plugin_contexts[mode.context](task))
        else:
            context = built_in_block(mode.context, method.method_id, method.invocations, self.shuffle_seed)
        return Question(task, context, frame.build(context.text))
