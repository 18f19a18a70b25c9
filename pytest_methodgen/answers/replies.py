"""From a model's reply to a patch. Its final answer counts, and not its thoughts or drafts."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_methodgen.answers.answer import Answer, MalformedError, Tree
from pytest_methodgen.answers.bodies import Reading, Target, find_body, is_placeholder
from pytest_methodgen.answers.edits import (
    Edit,
    applied,
    diff_in,
    file_named_by,
    is_marked,
    new_texts_in_own_file,
    search_blocks,
    without_own_file,
)
from pytest_methodgen.answers.files import FilesOfAReply
from pytest_methodgen.answers.markers import cut_at_stops, doubtful_markers
from pytest_methodgen.answers.members import ELISION
from pytest_methodgen.answers.merging import merged
from pytest_methodgen.answers.thoughts import THOUGHT_END, split_opened_thoughts
from pytest_methodgen.java.lexing import first_unquoted, lex, stays_inside_braces
from pytest_methodgen.java.syntax import parses
from pytest_methodgen.records import Task

_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}(?=\w*[ \t]*\r?$)", re.MULTILINE)
_FENCE_LABEL = re.compile(
    r"[ \t]*(?:(?:[\w+#-]*?:)?\S+\.java|([\w+#-]*)(?: \w+=\S+)*)[ \t]*(?=\r?\n|$)|[ \t]*(?:java\b)?", re.IGNORECASE
)
_JAVA, _DIFF = ("java", "text", "plaintext"), ("diff", "patch", "udiff")
_MOST_DRAFTS = 20
_NEXT_FILE = re.compile(r"^(//[ \t]*(?:(?:file|path):[ \t]*)?[\w./$-]{1,400}\.java)[ \t]*\r?$", re.M | re.I)
_ANSWER_TAG = re.compile(r"^[ \t]*<answer>", re.M)
_OTHER_SHAPES = {
    r"^\*\*\* Begin Patch": "a patch in the apply_patch format",
    r'\A\s*(```json\s*)?\[?\s*\{\s*"': "JSON",
    r"<tool_call>|<function[=_]": "a tool call",
}


class _Fenced(NamedTuple):
    start: int
    label: str
    text: str


def read_reply(
    reply: str, task: Task, tree: Tree, *, chat: bool, stops: Sequence[str] = (), rename: Callable[[str], str] = str
) -> Answer:
    """Read a reply in any shape. `rename` puts the project's own names into each piece of its code."""
    reasoning, text = _split_thoughts(reply.removeprefix("\ufeff"), task, chat=chat)
    try:
        if text is None:
            raise MalformedError("the reply ends inside the model's thoughts; raise llm.max_tokens")
        if tag := first_unquoted(_ANSWER_TAG, text):
            text = text[tag.end() :].partition("</answer>")[0]
        if not (text := cut_at_stops(text, stops)).strip():
            raise MalformedError("the reply holds thoughts but no answer" if reasoning else "the reply is empty")
        answer = (
            _read_answer(text, task, tree, chat, rename) if task.kind == "method" else _read_files(text, task, tree)
        )
        return replace(answer, reasoning=reasoning)
    except MalformedError as error:
        return Answer(problem=str(error), reasoning=reasoning)


def code_blocks(reply: str) -> list[str]:
    """Return the Java code blocks of a chat reply, except those in its thoughts."""
    return [block.text for block in _fenced(THOUGHT_END.split(reply)[-1], 0) if block.label in _JAVA]


def _split_thoughts(reply: str, task: Task, *, chat: bool) -> tuple[str | None, str | None]:
    """Return a reply's thoughts and its answer. The answer is None if the thoughts never end."""
    thoughts, answer = split_opened_thoughts(reply)
    if answer != reply:
        return thoughts, answer
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    if match := first_unquoted(THOUGHT_END, reply):
        before = None if chat or task.kind != "method" else read_code(reply[: match.start()], Target(task), chat=chat)
        if not before or not before.found.closed or before.found.declared or not parses(before.body):
            return reply[: match.start()].strip() or None, reply[match.end() :]
    return None, reply


def _read_answer(text: str, task: Task, tree: Tree, chat: bool, rename: Callable[[str], str]) -> Answer:
    target, fence = Target(task), first_unquoted(_FENCE, text)
    inline = re.fullmatch(r"\s*`([^`]+)`\s*", text)
    lead = inline[1] if inline else text[: fence.start() if fence else None]
    bare, blocks = read_code(rename(lead), target, chat=chat), list(_fenced(text, fence.start())) if fence else []
    edits = _edits(text, lead, blocks, rename)
    ran_on = not chat and bare.looks_complete and (not edits or bare.found.end < edits[0].start)
    if ran_on:
        return merged(task, tree, _whole(bare), (), is_completion=True)
    starts = {edit.start for edit in edits}
    code = (
        one for one in blocks if one.label in _JAVA and not any(0 <= at - one.start <= len(one.text) for at in starts)
    )
    readings = [replace(read_code(rename(one.text), target, chat=True), place=one.start) for one in code]
    final = _final(readings, bare, target)
    is_whole = final is not bare and final.found.declared and final.has_code
    others = [one for one in readings if one is not final and "@Test" not in one.text]
    if is_whole:  # Earlier edits to its file count as earlier code blocks do.
        earlier = [edit for edit in edits if edit.start <= final.place]
        others += [
            replace(read_code(text, target, chat=True), place=edit.start)
            for edit in earlier
            for text in new_texts_in_own_file(edit, task, tree)
        ]
        edits = [without_own_file(edit, task, tree) for edit in earlier] + edits[len(earlier) :]
    if any(edit.files for edit in edits):
        drafted = merged(task, tree, _whole(final), others, is_completion=False).patch if is_whole else {}
        return applied(edits, drafted, task, tree)
    if not (final.found.declared and final.looks_complete):
        _refuse_other_shapes(text)
    return merged(task, tree, _whole(final), others, is_completion=not chat and final is bare)


def _read_files(text: str, task: Task, tree: Tree) -> Answer:
    """Read the answer to a feature or a commit."""
    fence, files = first_unquoted(_FENCE, text), FilesOfAReply(task, tree, text)
    lead, blocks = (text[: fence.start()], list(_fenced(text, fence.start()))) if fence else (text, [])
    edits = _edits(text, lead, blocks, str)
    for block in blocks or [_Fenced(0, "java", text)]:
        if any(0 <= edit.start - block.start <= len(block.text) for edit in edits):
            continue
        *above, label = ["", *text[max(block.start - 1000, 0) : block.start].splitlines()]
        first, _, rest = block.text.lstrip("\r\n").partition("\n")
        inside = file_named_by(re.sub(r"^\s*<!--|-->\s*$", "", first)) if first.lstrip()[:1] in "/#<" else None
        lines = (re.sub(r"^\W*(\w+:)?", "", label), *(line for line in above[::-1] if line.strip()))
        name = inside or next(filter(None, map(file_named_by, itertools.islice(lines, 2))), None)
        if block.label in _JAVA or (name and not name.endswith(".java") and (inside or block.label in name)):
            code = rest if inside else block.text
            is_last = block.start + len(block.text) == len(text)
            if block.label in _JAVA and (name or is_last) and not stays_inside_braces(f"{code}\n"):
                raise MalformedError("the reply's braces, comments or literals don't close")
            first, *further = _NEXT_FILE.split(code) if block.label in _JAVA else [code]
            for own, piece in [(name, first), *zip(map(file_named_by, further[::2]), further[1::2], strict=True)]:
                files.add(own, piece)
    if not (files.found_code or files.dropped or any(edit.files for edit in edits)):
        _refuse_other_shapes(text)
        raise MalformedError("the reply has no code for any file of the project")
    answer = applied(edits, files.patch, task, tree)
    patch = {path: new for path, new in answer.patch.items() if new != tree.read(path)}
    return Answer.of_patch(task, tree, patch, (*files.dropped, *answer.dropped))


def _refuse_other_shapes(text: str) -> None:
    for pattern, shape in _OTHER_SHAPES.items():
        if first_unquoted(re.compile(pattern, re.M), text):
            raise MalformedError(f"the reply is {shape}, and not Java, a unified diff or SEARCH/REPLACE blocks")


def _edits(text: str, lead: str, blocks: Sequence[_Fenced], rename: Callable[[str], str]) -> list[Edit]:
    pieces = [_Fenced(0, "", lead), *blocks]
    diffs = (
        diff_in(one.text, one.start, is_labelled=one.label in _DIFF or (one.start > 0 and is_marked(one.text)))
        for one in pieces
    )
    edits = search_blocks(text) or list(filter(None, diffs))
    for file in (file for edit in edits for file in edit.files):
        sides = (("".join(hunk.old), "".join(hunk.new), hunk) for hunk in file.hunks)
        file.hunks = [
            replace(hunk, old=tuple(rename(old).splitlines(True)), new=tuple(rename(new).splitlines(True)))
            for old, new, hunk in sides
        ]
    return edits


def _final(fenced: Sequence[Reading], bare: Reading, target: Target) -> Reading:
    """Return the last version of the method."""
    declared = [one for one in reversed(fenced) if one.found.declared]

    def repeats(cut_off: Reading) -> bool:
        own = "".join(cut_off.text.split())
        return any("".join(one.text.split()).startswith(own) for one in declared if one.looks_complete)

    def is_written(reading: Reading) -> bool:
        is_code = reading.looks_complete or parses(f"{reading.body};")
        return is_code and not is_placeholder(lex(reading.body).code) and not ELISION.search(reading.body)

    def is_a_body(reading: Reading) -> bool:
        code = lex(reading.body).code
        is_example = re.search(rf"(?<![\w$]){re.escape(target.header.name)}\s*\(", code) and "return" not in code
        is_quoted = any(one.place < reading.place and reading.body.strip() in one.body for one in fenced[:_MOST_DRAFTS])
        return is_written(reading) and not (is_example or is_quoted or reading.is_only_fields or reading.found.declared)

    # A declaration with a placeholder is usually the question quoted back, and one that is not Java is pseudocode.
    preferred = itertools.chain(
        (one for one in declared if (not repeats(one) if one.found.problem else is_written(one))),
        (one for one in declared if not is_placeholder(lex(one.body).code)),
        [bare] if bare.looks_complete else [],
        filter(is_a_body, reversed(fenced)),
        (one for one in declared if one.has_code),
        (one for one in fenced if one.has_code and not declared),
        declared,
        fenced,
    )
    return next(preferred, bare)


def _whole(reading: Reading) -> Reading:
    """Return a reading whose body, put between a pair of braces, neither closes them nor hides the closing one."""
    if reading.found.problem:
        raise MalformedError(reading.found.problem)
    body, found = reading.body, reading.found
    for last in lex(body).spans[-1:]:
        if last.kind == "unterminated" and last.end >= len(body.rstrip()) and not found.closed:
            raise MalformedError("the reply ends inside a comment or a literal")
        if last.kind == "comment" and last.end == len(body) and not stays_inside_braces(body):
            text = f"{reading.text[: found.end]}\n{reading.text[found.end :]}"
            reading = replace(reading, text=text, found=replace(found, end=found.end + 1))
    if not stays_inside_braces(reading.body):
        raise MalformedError("the reply's braces, comments or literals don't close")
    return reading


def _fenced(answer: str, position: int) -> Iterator[_Fenced]:
    while opening := _FENCE.search(answer, position):
        found = _FENCE_LABEL.match(answer, opening.end())
        assert found, "the pattern matches the empty text"
        label, start = (found[1] or "java").lower(), found.end()
        closing = first_unquoted(_FENCE, answer, start) if label in _JAVA else _FENCE.search(answer, start)
        yield _Fenced(start, label, answer[start : closing.start() if closing else None])
        position = closing.end() if closing else len(answer)


def read_code(text: str, target: Target, *, chat: bool) -> Reading:
    reading = Reading(text, find_body(text, target, chat=chat))
    code, is_valid = lex(text).code, functools.cache(lambda: parses(reading.body))
    depth, counted = 0, reading.found.start
    for index, in_comment in doubtful_markers(text):
        if reading.found.closed and index > reading.found.end:
            return replace(reading, text=text[:index])
        if in_comment:
            is_code = reading.found.closed
        elif reading.found.problem or index < reading.found.start:
            is_code = False
        else:
            # Cutting inside a nested block could only make the reply malformed, so the compiler may as well decide.
            depth, counted = depth + code.count("{", counted, index) - code.count("}", counted, index), index
            is_code = depth > 0 or is_valid()
        if not is_code:
            return Reading(text[:index], find_body(text[:index], target, chat=chat))
    return reading
