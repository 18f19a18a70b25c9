"""Telling when a completion that is still arriving has given all of its answer."""

import functools
import re

from pytest_methodgen.answers.bodies import Target
from pytest_methodgen.answers.members import Member, calls_in, free_names, members_in
from pytest_methodgen.answers.replies import read_code
from pytest_methodgen.answers.thoughts import split_opened_thoughts
from pytest_methodgen.java.lexing import closing_brace, lex
from pytest_methodgen.records import Task

_OF_JAVA_LANG = re.compile(
    r"\w*(Exception|Error)|String(Builder|Buffer)?|Math|System|Object|Char(acter|Sequence)|Integer|Long|Short|Byte|Double"
    r"|Float|Boolean|Number|Class|Thread|Throwable|Iterable|Comparable|java"
)


def has_run_past_the_answer(text: str, context: str) -> bool:
    """Tell whether a completion has closed the body, and declared each name that it uses and the `context` lacks."""
    answer = split_opened_thoughts(text)[1]
    if answer is None or (brace := closing_brace((source := lex(answer)).code)) is None:
        return False
    if closing_brace(source.code, brace + 1) is not None:  # That was the class's.
        return True
    members, used = list(members_in(source, brace + 1)), list[Member]()
    needed = _unknown(source.code[:brace], context)
    while more := [member for member in members if member not in used and not needed.isdisjoint(member.names)]:
        used += more
        needed |= {name for member in more for name in _unknown(member.code, context)}
    # A field may be filled by an initialiser that is yet to come.
    if any(member.kind == "field" and member is members[-1] for member in used):
        return False
    return all(map(_OF_JAVA_LANG.fullmatch, needed.difference(*(member.names for member in used))))


def _unknown(code: str, context: str) -> set[str]:
    """Return the names that the context lacks, or that it never has with as many arguments."""
    (words, calls), free = _known(context), free_names(code)
    return (free - words) | {name for name, _ in calls_in(code) - calls if name in free and name[0].islower()}


@functools.lru_cache(maxsize=16)
def _known(context: str) -> tuple[set[str], set[tuple[str, int]]]:
    code = lex(context).code
    return set(re.findall(r"[\w$]+", code)), calls_in(code)


def is_complete(text: str, task: Task) -> bool:
    """Answer as `has_run_past_the_answer` does, for a model that may also write prose."""
    if not has_run_past_the_answer(text, task.before + task.after):
        return False
    answer = split_opened_thoughts(text)[1] or ""
    brace, reading = closing_brace(lex(answer).code) or 0, read_code(answer, Target(task), chat=False)
    return (
        bool(answer[brace + 1 :].strip())
        and reading.found.closed
        and reading.found.end <= brace
        and reading.looks_complete
    )
