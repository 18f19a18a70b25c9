"""Puts a masked method, its file and a mode's block into a prompt that fits the model's window."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.prompts.formats import NOTHING_RELATED, PLAIN_INSTRUCTIONS, Instructions, PromptFormat, Related
from pytest_methodgen.prompts.trimming import FileContext, Trimmer, whole_file
from pytest_methodgen.records import Prompt, Task

_BLOCK_SHARE = 0.15
_MOST_CHARACTERS_PER_TOKEN = 16
_SEAM_TOKENS = 8
"""Texts that are joined may take a few more tokens than they do apart."""
_REMEDY = "Raise llm.context_window, lower llm.max_tokens, or leave the method out with dataset.exclude."


@dataclass(frozen=True)
class BuiltPrompt:
    """A built prompt is a finished prompt, with its token count and a record of what it shows."""

    prompt: Prompt
    tokens: int
    trimmed: bool
    """This is true if any of the file or of the block was left out."""
    block: str | None
    """The block is what the mode added, as it reached the prompt."""


class Frame:
    """A frame is the file around a masked body, trimmed alike for every mode.

    Creating one trims the file, and `build` then adds a mode's context. With no window (None or 0), nothing is trimmed.
    """

    def __init__(
        self,
        task: Task,
        prompt_format: PromptFormat,
        *,
        window: int | None,
        max_tokens: int,
        count_tokens: Callable[[str], int],
        instructions: Instructions = PLAIN_INSTRUCTIONS,
    ) -> None:
        self._instructions = instructions
        self._task, self._format, self._count_tokens = task, prompt_format, count_tokens
        self._window, self._max_tokens = window, max_tokens
        self._context = self._whole = whole_file(task)
        self._budget = window - max_tokens - prompt_format.overhead if window else None
        if not window or self._budget is None:
            return
        if max_tokens >= window:
            raise ConfigError(
                f"llm.max_tokens ({max_tokens}) leaves no room for a prompt in a window of {window} tokens. "
                "Lower llm.max_tokens or raise llm.context_window."
            )
        # A fixed share is kept free for a block, so that the file's trimming says nothing about the body.
        room = self._budget - int((window - max_tokens) * _BLOCK_SHARE)
        if self._size(self._whole) > room:
            self._context = _trim(Trimmer(task, with_suffix=prompt_format.shows_suffix), self._size, room)

    def room(self, block: str | None = None) -> int | None:
        """Return how many tokens are left for other files, or None if there is no window."""
        return None if self._budget is None else self._budget - self._size(self._context, block) - _SEAM_TOKENS

    def build(self, block: str | None = None, related: Related = NOTHING_RELATED) -> BuiltPrompt:
        """Build the prompt, cutting a `block` that is too long. `related` must fit what `room` returns."""
        shown, budget, context = block or None, self._budget, self._context
        tokens = self._size(context, shown, related)
        if budget is not None and tokens > budget and block:
            lines = block.splitlines()
            kept = _largest(len(lines) - 1, lambda n: self._size(context, _shortened(lines, n), related) <= budget)
            shown = _shortened(lines, kept)
            tokens = self._size(context, shown, related)
        if budget is not None and tokens > budget:
            raise ContextOverflowError(
                f"The shortest prompt for {self._task.method_id} takes {tokens} tokens, but a window of {self._window} "
                f"with {self._max_tokens} kept for the reply has room for {max(budget, 0)}. {_REMEDY}"
            )
        prompt = self._render(context, shown, related)
        trimmed = prompt != self._render(self._whole, block, related)
        return BuiltPrompt(prompt, tokens, trimmed, block=related.text + (shown or "") or None)

    def _render(self, context: FileContext, block: str | None, related: Related) -> Prompt:
        lines = block if not block or block.endswith("\n") else block + "\n"
        comment = "" if self._format.layout == "chat" else self._instructions.comment
        opening, closing = _around_gap(self._task) if self._format.gap_is_inside else ("", "")
        prefix = context.above + (lines or "") + comment + context.declaration + opening
        return self._format.render(prefix, closing + context.below, self._task.signature, related, self._instructions)

    def _size(self, context: FileContext, block: str | None = None, related: Related = NOTHING_RELATED) -> int:
        return self._count_tokens(self._render(context, block, related).display)


def _around_gap(task: Task) -> tuple[str, str]:
    """Return the text from the opening brace to the first statement, and from the last one to the method's end.

    The indentation is worked out from the declaration's, so it tells nothing of the true body. It stops one character
    short, because tokenizers join that one with the word after it.
    """
    line = task.before[: task.declaration_start].rpartition("\n")[2]
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    step = indent[: len(indent) // max(len(task.class_headers), 1)] or "    "
    line_break = "\r\n" if "\r\n" in task.before else "\n"
    return line_break + (indent + step)[:-1], f"{line_break}{indent}}}"


def _trim(trimmer: Trimmer, size: Callable[[FileContext], int], room: int) -> FileContext:
    javadoc = size(trimmer.keep(0, javadoc=True)) <= room
    limit = min(trimmer.optional_size, max(room, 0) * _MOST_CHARACTERS_PER_TOKEN)
    # Counting is the slow part, so the search stops at a 512th of the range.
    step = limit // 512 + 1
    steps = _largest(limit // step + 1, lambda count: size(trimmer.keep(count * step, javadoc=javadoc)) <= room)
    return trimmer.keep(steps * step, javadoc=javadoc)


def _largest(limit: int, fits: Callable[[int], bool]) -> int:
    """Bisect for the largest number up to `limit` that is seen to fit, and return 0 if none is."""
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(middle) else (low, middle - 1)
    return low


def _shortened(lines: list[str], count: int) -> str:
    kept = "".join(f"{line}\n" for line in lines[:count])
    notice = "... the rest is cut to fit the context window"
    in_comment = kept.rfind("/*") > kept.rfind("*/")
    return f"{kept} * {notice} */" if in_comment else f"{kept}// {notice}"
