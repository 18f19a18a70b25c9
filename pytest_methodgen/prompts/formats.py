"""How the text around a masked body is laid out for each family of models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pytest_methodgen.records import HOLE, Message, Prompt

RULES = "You may add imports, fields, helper methods and nested types."
_USUAL_LEVEL = 17
_MARKER = re.compile(r"<[^<>{}\s]+>|\[[A-Z]+\]")


@dataclass(frozen=True)
class Instructions:
    """Instructions are the text that a prompt puts around the file."""

    system: str = "You are an expert Java programmer. You answer with code only."
    request: str = f"Reply with that one method, complete with its signature, in a Java code block. {RULES}"
    template: str = "{related}```java\n{file}\n```\n\nIn this file, the body of `{signature}` is missing. {instruction}"
    """The template is the user's message, in which `request` takes the place of `{instruction}`."""
    later: tuple[Message, ...] = ()
    """These messages continue the chat after the user's first one."""
    comment: str = ""
    """A model that cannot chat gets this comment above the method, in place of all the other fields."""

    def reworded(self, system: str | None, template: str | None, rules: str | None = None) -> "Instructions":
        """Use the user's wording. Retrieved code goes first if their template has no place for it."""
        if template and "{related}" not in template:
            template = "{related}" + template
        if template and "{instruction}" not in template and self.request != Instructions.request:
            template += "\n\n{instruction}"  # A solver that asks for something else must still be heard.
        worded = replace(self, system=system or self.system, template=template or self.template)
        if rules is None:
            return worded
        asked = (one.model_copy(update={"content": one.content.replace(RULES, rules)}) for one in self.later)
        return replace(worded, request=self.request.replace(RULES, rules), later=tuple(asked))

    def in_java(self, level: int) -> "Instructions":
        """Add the project's language level to the system message, if it is older than a model takes for granted."""
        limit = f"The project is compiled as Java {level}, so use nothing from a later version."
        return replace(self, system=f"{self.system} {limit}") if level < _USUAL_LEVEL else self


PLAIN_INSTRUCTIONS = Instructions()


def _fill(template: str, **values: str) -> str:
    """Fill a template's placeholders in one pass, because the Java may itself hold "{suffix}"."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


@dataclass(frozen=True)
class CrossFile:
    """These templates lay out other files before the target's. With no `outer` part, all of it opens the prefix."""

    file: str = "// {path}\n{code}\n\n"
    outer: str = ""
    inner: str = "{files}// {target}\n"

    def render(self, files: Sequence[tuple[str, str]], repo: str, target: str) -> "Related":
        joined = "".join(_fill(self.file, path=path, code=code) for path, code in files)
        parts = (_fill(part, files=joined, repo=repo, target=target) for part in (self.outer, self.inner))
        return Related(*parts) if files else Related()


@dataclass(frozen=True)
class Related:
    """This is the rendered code of other files, in two parts that go to different places in a prompt."""

    outer: str = ""
    """The outer part goes before the whole prompt."""
    inner: str = ""
    """The inner part goes at the start of the prompt's prefix."""

    @property
    def text(self) -> str:
        return self.outer + self.inner


NOTHING_RELATED = Related()


@dataclass(frozen=True)
class PromptFormat:
    """A format lays out prompts for one family of models, and names the strings that end a reply."""

    name: str
    template: str = "{prefix}"
    stop: tuple[str, ...] = ()
    """The most useful stops come first, because some servers take only four."""
    layout: Literal["text", "suffix", "chat"] = "text"
    cross_file: CrossFile = CrossFile()
    gap_is_inside: bool = False
    """If true, the gap starts on the body's first line and ends before its closing brace, instead of at the braces."""

    @property
    def shows_suffix(self) -> bool:
        return self.layout != "text" or "{suffix}" in self.template

    @property
    def markers(self) -> list[str]:
        """Return the special tokens that every prompt holds."""
        return _MARKER.findall(self.template)

    @property
    def file_markers(self) -> list[str]:
        """Return the special tokens that set other files apart."""
        return _MARKER.findall(self.cross_file.file + self.cross_file.outer)

    @property
    def overhead(self) -> int:
        """Return the tokens to allow for what the server adds unseen: a start token, markers or a chat template."""
        return 64 if self.layout == "chat" else 8

    def render(
        self,
        prefix: str,
        suffix: str,
        signature: str,
        related: Related = NOTHING_RELATED,
        instructions: Instructions = PLAIN_INSTRUCTIONS,
    ) -> Prompt:
        """Lay out a prompt.

        `prefix` ends with the body's opening brace, and `suffix` starts after its closing one. With `gap_is_inside`,
        they reach to the edges of that narrower gap instead.
        """
        prefix = related.inner + prefix
        if self.layout == "chat":
            file = f"{prefix} {HOLE} }}{suffix.rstrip()}"
            values = {"related": related.outer, "file": file, "signature": signature}
            request = _fill(instructions.template, instruction=instructions.request, **values)
            messages = (
                Message(role="system", content=instructions.system),
                Message(role="user", content=request),
                *instructions.later,
            )
            return Prompt(messages=messages, stop=self.stop)
        if self.layout == "suffix":
            # Ollama takes a request with an empty suffix for a chat turn.
            return Prompt(text=prefix, suffix=suffix or "\n", stop=self.stop)
        return Prompt(text=related.outer + _fill(self.template, prefix=prefix, suffix=suffix), stop=self.stop)


_QWEN_MARKERS = ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")
_QWEN_TEMPLATE = "<|fim_prefix|>{prefix}<|fim_suffix|>{suffix}<|fim_middle|>"
_STARCODER_TEMPLATE = "<fim_prefix>{prefix}<fim_suffix>{suffix}<fim_middle>"
_STARCODER_STOPS = ("<file_sep>", "<|endoftext|>", "<fim_prefix>", "<fim_suffix>", "<fim_middle>")

CHAT = PromptFormat(
    "chat",
    layout="chat",
    cross_file=CrossFile(
        "```java\n// {path}\n{code}\n```\n\n",
        "Code from other files of the project:\n\n{files}The file {target}:\n\n",
        "",
    ),
)
FORMATS = {
    prompt_format.name: prompt_format
    for prompt_format in (
        PromptFormat(
            "qwen",
            _QWEN_TEMPLATE,
            ("<|endoftext|>", "<|fim_pad|>", "<|file_sep|>", "<|im_end|>", "<|repo_name|>", *_QWEN_MARKERS),
            cross_file=CrossFile(
                "<|file_sep|>{path}\n{code}\n", "<|repo_name|>{repo}\n{files}<|file_sep|>{target}\n", ""
            ),
        ),
        PromptFormat(
            "granite",
            _QWEN_TEMPLATE,
            ("<|end_of_text|>", "<|fim_pad|>", "<|filename|>", "<|reponame|>", *_QWEN_MARKERS),
            # Its tokenizer joins a brace with the line break after it, so it takes a lone `{` for an empty body.
            gap_is_inside=True,
        ),
        PromptFormat("starcoder", _STARCODER_TEMPLATE, _STARCODER_STOPS),
        PromptFormat(
            "starcoder2",
            _STARCODER_TEMPLATE,
            _STARCODER_STOPS,
            cross_file=CrossFile("<file_sep>{path}\n{code}", "<repo_name>{repo}{files}<file_sep>", "{target}\n"),
        ),
        PromptFormat(
            "deepseek",
            "<｜fim▁begin｜>{prefix}<｜fim▁hole｜>{suffix}<｜fim▁end｜>",
            ("<｜end▁of▁sentence｜>", "<|EOT|>", "<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"),
        ),
        PromptFormat("codellama", "<PRE> {prefix} <SUF>{suffix} <MID>", ("<EOT>", "<PRE>", "<SUF>", "<MID>")),
        PromptFormat(
            "codegemma",
            _QWEN_TEMPLATE,
            ("<|file_separator|>", *_QWEN_MARKERS, "<eos>"),
            cross_file=CrossFile("{path}\n{code}<|file_separator|>", "{files}{target}\n", ""),
        ),
        PromptFormat("codestral", "[SUFFIX]{suffix}[PREFIX]{prefix}", ("</s>", "[PREFIX]", "[SUFFIX]")),
        PromptFormat("suffix", layout="suffix"),
        PromptFormat("prefix"),
    )
}
