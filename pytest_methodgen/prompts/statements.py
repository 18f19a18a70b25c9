"""The prompt of a feature or a commit: the statement, and the files that are to change."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from pytest_methodgen.errors import ContextOverflowError
from pytest_methodgen.java.blocks import body_spans
from pytest_methodgen.prompts.builder import BuiltPrompt
from pytest_methodgen.prompts.formats import CHAT, PLAIN_INSTRUCTIONS, RULES, Instructions
from pytest_methodgen.records import STUB, Message, Prompt, Task

FILES_WANTED = (
    "a code block for each file that you change or add, whose first line is a comment with the file's path. Give all "
    "of a new file, and of one that is not Java. Of an existing class, give the imports that you need, and the class "
    "with only the members that you add or change, each complete. To remove or rename, give a unified diff or "
    f"SEARCH/REPLACE blocks instead. {RULES}"
)


def plain_instructions(task: Task) -> Instructions:
    is_method = task.kind == "method"
    return PLAIN_INSTRUCTIONS if is_method else replace(PLAIN_INSTRUCTIONS, request=f"Reply with {FILES_WANTED}")


def statement_prompt(
    task: Task,
    instructions: Instructions,
    block: str | None,
    *,
    window: int | None,
    max_tokens: int,
    count_tokens: Callable[[str], int],
) -> BuiltPrompt:
    """Show the files whole. If a feature's do not fit, the other methods lose their bodies, the longest file first."""
    files, room = dict(task.files), window - max_tokens - CHAT.overhead if window else None
    waiting = sorted(files, key=lambda path: len(files[path])) if task.kind == "feature" else []
    while True:
        prompt = _prompt(task, files, instructions, block)
        if (tokens := count_tokens(prompt.display)) <= (tokens if room is None else room):
            return BuiltPrompt(prompt, tokens, trimmed=files != task.files, block=block or None)
        if not waiting:
            raise ContextOverflowError(
                f"The shortest prompt for {task.task_id} takes {tokens} tokens, but a window of {window} with "
                f"{max_tokens} kept for the reply has room for {max(room or 0, 0)}. Raise llm.context_window, lower "
                "llm.max_tokens, or use a coding agent."
            )
        path = waiting.pop()
        files[path] = _without_other_bodies(files[path])


def _prompt(task: Task, files: Mapping[str, str], instructions: Instructions, block: str | None) -> Prompt:
    shown = (f"The file {path}:\n\n```{path.rpartition('.')[2]}\n{text.rstrip()}\n```" for path, text in files.items())
    request = "\n\n".join(filter(None, (*shown, block, task.statement, instructions.request)))
    first = Message(role="system", content=instructions.system), Message(role="user", content=request)
    return Prompt(messages=(*first, *instructions.later))


def _without_other_bodies(text: str) -> str:
    parts, passed = list[str](), 0
    for start, end in body_spans(text):
        if start >= passed and STUB not in text[start:end]:
            parts, passed = [*parts, text[passed:start], "{ ... }"], end
    return "".join([*parts, text[passed:]])
