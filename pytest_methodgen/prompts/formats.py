"""How the text around a masked body is laid out for each family of models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pytest_methodgen.records import Message, Prompt

_HOLE = "/* WRITE THE BODY HERE */"
_USUAL_LEVEL = 17
_MARKER = re.compile(r"<[^<>{}\s]+>|\[[A-Z]+\]")


@dataclass(frozen=True)
class Instructions:
    """What is said around the file."""

    system: str = "You are an expert Java programmer. You answer with code only."
    request: str = (
        "Reply with that one method, complete with its signature, in a Java code block. "
        "Add no imports, fields or other methods."
    )
    template: str = "{related}```java\n{file}\n```\n\nIn this file, the body of `{signature}` is missing. {instruction}"
    """This is the user's message. The `request` takes the place of `{instruction}`."""
    later: tuple[Message, ...] = ()
    """The rest of a chat."""
    comment: str = ""
    """For a model that cannot chat, in place of all the above. It goes over the method."""

    def reworded(self, system: str | None, template: str | None) -> "Instructions":
        """Use the user's wording. Retrieved code goes first if their template has no place for it."""
        if template and "{related}" not in template:
            template = "{related}" + template
        if template and "{instruction}" not in template and self.request != Instructions.request:
            template += "\n\n{instruction}"  # A solver that asks for something else must still be heard.
        return replace(self, system=system or self.system, template=template or self.template)

    def in_java(self, level: int) -> "Instructions":
        """Name the project's language level, where it lacks what a model takes for granted."""
        limit = f"The project is compiled as Java {level}, so use nothing from a later version."
        return replace(self, system=f"{self.system} {limit}") if level < _USUAL_LEVEL else self


PLAIN_INSTRUCTIONS = Instructions()


def _fill(template: str, **values: str) -> str:
    """In one pass, because the Java may itself hold "{suffix}"."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


@dataclass(frozen=True)
class CrossFile:
    """How other files stand before the target's. With no `outer` part, all of it opens the prefix."""

    file: str = "// {path}\n{code}\n\n"
    outer: str = ""
    inner: str = "{files}// {target}\n"

    def render(self, files: Sequence[tuple[str, str]], repo: str, target: str) -> "Related":
        joined = "".join(_fill(self.file, path=path, code=code) for path, code in files)
        parts = (_fill(part, files=joined, repo=repo, target=target) for part in (self.outer, self.inner))
        return Related(*parts) if files else Related()


@dataclass(frozen=True)
class Related:
    outer: str = ""
    """Before the whole prompt."""
    inner: str = ""
    """At the start of its prefix."""

    @property
    def text(self) -> str:
        return self.outer + self.inner


NOTHING_RELATED = Related()


@dataclass(frozen=True)
class PromptFormat:
    name: str
    template: str = "{prefix}"
    stop: tuple[str, ...] = ()
    """Most useful first, because some servers take only four."""
    layout: Literal["text", "suffix", "chat"] = "text"
    cross_file: CrossFile = CrossFile()
    gap_is_inside: bool = False
    """Whether the gap starts on the body's first line and ends before its closing brace, instead of at the braces."""

    @property
    def shows_suffix(self) -> bool:
        return self.layout != "text" or "{suffix}" in self.template

    @property
    def markers(self) -> list[str]:
        """The special tokens that every prompt holds."""
        return _MARKER.findall(self.template)

    @property
    def file_markers(self) -> list[str]:
        """The special tokens that set other files apart."""
        return _MARKER.findall(self.cross_file.file + self.cross_file.outer)

    @property
    def overhead(self) -> int:
        """Tokens allowed for what the server adds and we cannot count: a start token, markers or a chat template."""
        return 64 if self.layout == "chat" else 8

    def render(
        self,
        prefix: str,
        suffix: str,
        signature: str,
        related: Related = NOTHING_RELATED,
        instructions: Instructions = PLAIN_INSTRUCTIONS,
    ) -> Prompt:
        """`prefix` ends with the body's opening brace, and `suffix` starts after its closing one."""
        prefix = related.inner + prefix
        if self.layout == "chat":
            file = f"{prefix} {_HOLE} }}{suffix.rstrip()}"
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
