"""From a model's reply to one method body."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pytest_methodgen.java.bodies import Found, Target, find_body
from pytest_methodgen.java.declarations import declared_outside
from pytest_methodgen.java.imports import imports_in, wanted_imports
from pytest_methodgen.java.lexing import closing_brace, first_unquoted, lex, stays_inside_braces
from pytest_methodgen.java.markers import cut_at_stops, doubtful_markers
from pytest_methodgen.java.syntax import parses
from pytest_methodgen.records import Task

_THOUGHT_TAGS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning")},
    "[THINK]": "[/THINK]",
    "<|channel|>analysis<|message|>": "<|end|><|start|>assistant<|channel|>final<|message|>",
}
_THOUGHT_END = re.compile("|".join(map(re.escape, _THOUGHT_TAGS.values())))
_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}(?=\w*[ \t]*\r?$)", re.MULTILINE)
_FENCE_LABEL = re.compile(r"[ \t]*(?:([\w+#-]*)[ \t]*(?=\r?\n|$)|(java)\b)?", re.IGNORECASE)


@dataclass(frozen=True)
class Cut:
    """A cut is the body that was taken from a reply, or the problem that kept one from being taken."""

    body: str | None
    """The body is the text between the method's braces, or None if the reply is malformed."""
    problem: str | None = None
    reasoning: str | None = None
    imports: tuple[str, ...] = ()
    """These are the reply's imports that the body may need."""
    declared_outside: tuple[str, ...] = ()
    """The body uses these names, and the reply declares them outside it."""


@dataclass(frozen=True)
class _Reading:
    """A reading is one piece of a reply, with the place where the body was found in it."""

    text: str
    found: Found

    @property
    def body(self) -> str:
        return self.text[self.found.start : self.found.end]

    @property
    def has_code(self) -> bool:
        return bool(lex(self.body).code.replace("...", "").strip())

    @property
    def looks_complete(self) -> bool:
        """Return whether the body looks finished, which is true of every valid body and of hardly any prose."""
        code = lex(self.body).code.rstrip()
        if self.found.problem or "`" in lex(self.text[: self.found.end]).code:
            return False
        return code.endswith((";", "}")) or (not code and self.found.closed)


def cut_body(reply: str, task: Task, *, chat: bool, stops: Sequence[str] = (), last: bool = False) -> Cut:
    """Cut the target's body from a reply.

    Put between a pair of braces, the body can neither close them nor hide the closing one. `last` is for a model that
    was told to end with its answer, and may show drafts or the old version first.
    """
    target = Target(task)
    reasoning, answer = _split_thoughts(reply.removeprefix("\ufeff"), target, chat=chat)
    if answer is None:
        return Cut(None, "the reply ends inside the model's thoughts; raise llm.max_tokens", reasoning)
    answer = cut_at_stops(answer, stops)
    if not answer.strip():
        return Cut(None, "the reply holds thoughts but no answer" if reasoning else "the reply is empty", reasoning)
    reading = _read_answer(answer, target, chat=chat, last=last)
    if reading.found.problem:
        return Cut(None, reading.found.problem, reasoning)
    body = reading.body
    lexed = lex(body)
    if lexed.spans:
        final = lexed.spans[-1]
        if final.kind == "unterminated" and final.end >= len(body.rstrip()) and not reading.found.closed:
            return Cut(None, "the reply ends inside a comment or a literal", reasoning)
        if final.kind == "comment" and final.end == len(body) and not stays_inside_braces(body):
            body += "\n"
    if not stays_inside_braces(body):
        return Cut(None, "the reply's braces, comments or literals don't close", reasoning)
    pieces = dict.fromkeys([reading.text, *(_fenced_code(answer, 0) if chat else ())])
    imports = wanted_imports(imports_in("\n".join(lex(piece).code for piece in pieces)), body, task.before + task.after)
    outside = [reading.text[: reading.found.start], reading.text[reading.found.end :], *list(pieces)[1:]]
    dropped = declared_outside(outside, body) if chat or reading.found.declared else ()
    return Cut(body, None, reasoning, imports, dropped)


def code_blocks(reply: str) -> list[str]:
    """Return the Java code blocks of a chat reply, except those in its thoughts."""
    return list(_fenced_code(_THOUGHT_END.split(reply)[-1], 0))


def body_is_closed(text: str) -> bool:
    """Return whether a completion that began after the opening brace has reached the method's closing brace."""
    _, answer = _split_opened_thoughts(text)
    return answer is not None and closing_brace(lex(answer).code) is not None


def is_complete(reply: str, task: Task, *, chat: bool) -> bool:
    """Return whether a reply that is still arriving has run past the body, so that more would change nothing."""
    thoughts, answer = _split_opened_thoughts(reply)
    if answer is None:
        return False
    if not chat:
        code = lex(answer).code
        brace = closing_brace(code)
        if brace is None or not answer[brace + 1 :].strip():
            return False
        reading = _read_code(answer, Target(task), chat=False)
        return reading.found.closed and reading.found.end <= brace and reading.looks_complete
    # After prose, a code block may be a draft in thoughts whose opening tag was in the prompt.
    opening = _FENCE.search(answer)
    if not opening or (thoughts is None and answer[: opening.start()].strip()):
        return False
    code = next(_fenced_code(answer, 0), "")
    if not answer.partition(code or "\0")[2].strip("`~ \t\r\n"):
        return False
    reading = _read_code(code, Target(task), chat=True)
    return reading.found.declared and reading.has_code and reading.looks_complete


def _split_opened_thoughts(reply: str) -> tuple[str | None, str | None]:
    text = reply.lstrip()
    for opening, closing in _THOUGHT_TAGS.items():
        if text.startswith(opening):
            thoughts, closed, answer = text.removeprefix(opening).partition(closing)
            return thoughts.strip() or None, answer if closed else None
    return None, reply


def _split_thoughts(reply: str, target: Target, *, chat: bool) -> tuple[str | None, str | None]:
    """Return a reply's thoughts and its answer. The answer is None if the thoughts never end."""
    thoughts, answer = _split_opened_thoughts(reply)
    if answer != reply:
        return thoughts, answer
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    if match := first_unquoted(_THOUGHT_END, reply):
        before = _read_code(reply[: match.start()], target, chat=chat)
        if chat or not before.found.closed or before.found.declared or not parses(before.body):
            return reply[: match.start()].strip() or None, reply[match.end() :]
    return None, reply


def _read_answer(answer: str, target: Target, *, chat: bool, last: bool) -> _Reading:
    fence = first_unquoted(_FENCE, answer)
    if fence is None:
        inline = re.fullmatch(r"\s*`([^`]+)`\s*", answer)
        return _read_code(inline[1] if inline else answer, target, chat=chat)
    before = _read_code(answer[: fence.start()], target, chat=chat)
    if before.looks_complete and not chat:
        return before
    fenced = [_read_code(code, target, chat=True) for code in _fenced_code(answer, fence.start())]
    # An empty declaration is usually the question quoted back, and other blocks are usually examples of use.
    declared = [reading for reading in (fenced[::-1] if last else fenced) if reading.found.declared]
    # Pseudocode under the method's signature goes last, and so does a repetition that was cut off.
    declared.sort(key=lambda reading: not (reading.looks_complete or (reading.found.problem and not last)))
    preferred = [
        *(reading for reading in declared if reading.has_code or reading.found.problem),
        *([before] if before.looks_complete else []),
        *(reading for reading in fenced if reading.has_code and not declared),
        *declared,
        *fenced,
        before,
    ]
    return preferred[0]


def _fenced_code(answer: str, position: int) -> Iterator[str]:
    while opening := _FENCE.search(answer, position):
        label = _FENCE_LABEL.match(answer, opening.end())
        assert label, "the pattern matches the empty text"
        is_java = (label[1] or "java").lower() in ("java", "text", "plaintext")
        closing = first_unquoted(_FENCE, answer, label.end()) if is_java else _FENCE.search(answer, label.end())
        if is_java:
            yield answer[label.end() : closing.start() if closing else None]
        position = closing.end() if closing else len(answer)


def _read_code(text: str, target: Target, *, chat: bool) -> _Reading:
    reading = _Reading(text, find_body(text, target, chat=chat))
    code, is_valid = lex(text).code, functools.cache(lambda: parses(reading.body))
    depth, counted = 0, reading.found.start
    for index, in_comment in doubtful_markers(text):
        if reading.found.closed and index > reading.found.end:
            break
        if in_comment:
            is_code = reading.found.closed
        elif reading.found.problem or index < reading.found.start:
            is_code = False
        else:
            # Cutting inside a nested block could only make the reply malformed, so the compiler may as well decide.
            depth, counted = depth + code.count("{", counted, index) - code.count("}", counted, index), index
            is_code = depth > 0 or is_valid()
        if not is_code:
            return _Reading(text[:index], find_body(text[:index], target, chat=chat))
    return reading
