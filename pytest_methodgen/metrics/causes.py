"""Telling why a body is wrong, from the compiler's first diagnostic or the first failing test."""

import difflib
import re
from typing import Protocol

from pytest_methodgen.java.lexing import KEYWORDS, lex
from pytest_methodgen.records import Cause, Judgement, UnknownName, Verdict

# Each row is a cause, javac's diagnostic codes for it, and their wording. A build tool passes on only the wording.
_DIAGNOSTICS = (
    (
        Cause.INVENTED_NAME,
        r"cant\.resolve|doesnt\.exist|enum\.label",
        r"cannot find symbol|does not exist|an enum switch",
    ),
    (Cause.UNHANDLED_EXCEPTION, r"unreported\.exception", r"unreported exception"),
    (
        Cause.WRONG_USE,
        r"cant\.(apply|deref)|prob\.found\.req|incomparable|operator\.cant|ref\.ambiguous|report\.access|non-static"
        r"|not\.def\.(public|access)|abstract\.cant|foreach\.not\.applicable|array\.req|enum\.cant\.be|illegal\.ref"
        r"|void\.not\.allowed|illegal\.static|cant\.assign\.val|wrong\.number\.type|type\.(doesnt|found)|invalid\.mref",
        r"cannot be (applied|dereferenced|referenced|accessed|instantiated)|no suitable|incompatible types|bad operand"
        r"|is ambiguous|has \w+ access|is not public|for-each not applicable|array required|unexpected type|'void' type"
        r"|cannot assign a value|wrong number of type|does not take parameters|invalid \w+ reference|incomparable",
    ),
    (
        Cause.SYNTAX_ERROR,
        r"expected|illegal\.(start|char|esc|line)|not\.stmt|premature\.eof|unclosed|\w+\.without\.|orphaned"
        r"|empty\.char|invalid\.meth\.decl",
        r"\S expected$|illegal (start|char|escape|line)|not a statement|end of file|unclosed|' without '|orphaned"
        r"|invalid method declaration",
    ),
)
_UNKNOWN = re.compile(r"symbol: +(\w+) (?:<.*?>)?([\w$]+)|(package) ([\w$.]+) does not exist")
_ENDLESS = re.compile(r"StackOverflowError|OutOfMemoryError|timed out after|TimeoutException")
_NOT_THROWN = re.compile(
    r"nothing was thrown|unexpected exception type|^Expected exception|should have (\w+ )?thrown"
    r"|expecting code to raise|(expect|should|fail).{0,40}(Exception|throw)(?!.*but was)"
    r"|exception.{0,20}(not|n't) (thrown|raised|caught)",
    re.IGNORECASE,
)
_THROWN = re.compile(r"(?:Unexpected exception thrown: )?(?:[a-z_][\w$]*\.)+([\w$]+(?:Exception|Error))\b")
_GUARDS = {
    "NullPointerException": r"[=!]=\s*null\b|\bnull\s*[=!]=|(?:is|require)(?:Non)?Null|isEmpty\(\w",
    "OutOfBoundsException": r"[<>]=?\s|\bisEmpty\(",
    "NoSuchElementException": r"\b(?:hasNext|isEmpty|isPresent)\(",
    "ArithmeticException": r"[=!<>]=?\s*0\b",
    "ClassCastException": r"\binstanceof\b",
}
"""A body that throws one of these lacks a guard if the true body has more of such checks."""
_LEAST_LIKENESS = 0.8


class KnownNames(Protocol):
    def is_a_class(self, name: str) -> bool:
        """Tell whether an import could supply a name."""

    def is_a_method(self, name: str) -> bool:
        """Tell whether any class of the project has a method of this name."""


def cause_of(judgement: Judgement, body: str, true_body: str, *, cut_off: bool, names: KnownNames) -> Cause | None:
    """Return the cause of a wrong verdict, or None for any other."""
    match judgement.verdict:
        case Verdict.MALFORMED:
            return Cause.CUT_OFF if cut_off else Cause.NO_BODY
        case Verdict.COMPILE_ERROR:
            cause = _of_the_compiler(judgement, true_body, names)
            return Cause.CUT_OFF if cut_off and cause is Cause.SYNTAX_ERROR else cause
        case Verdict.TESTS_FAILED if re.fullmatch(r'\s*throw new [\w.]+\("*\);\s*', lex(body).code):
            return Cause.NO_BODY
        case Verdict.TESTS_FAILED:
            messages = judgement.test_eval.error_messages if judgement.test_eval else ()
            return _of_a_test(re.sub(r"^.*?(?<=\S): ", "", messages[0] if messages else ""), body, true_body)
        case Verdict.TIMED_OUT:
            return Cause.ENDLESS
        case Verdict.CRASHED:
            return Cause.CRASH
    return None


def _of_the_compiler(judgement: Judgement, true_body: str, names: KnownNames) -> Cause:
    error = next(iter(judgement.compile_errors), "")
    code = next(iter(judgement.compile_codes), "").removeprefix("compiler.err.")
    wording = error.partition("\n")[0]
    fitting = (
        cause for cause, codes, words in _DIAGNOSTICS if (re.match(codes, code) if code else re.search(words, wording))
    )
    # javac reports a reference to a method that does not exist as an invalid one.
    cause = Cause.INVENTED_NAME if _unknown_in(error) else next(fitting, Cause.OTHER_COMPILE_ERROR)
    if cause is Cause.INVENTED_NAME and (unknown := _unknown_in(error)):
        kind, name = unknown
        is_a_member = re.search(r"location: +variable", error)
        if kind != "method" and not is_a_member and names.is_a_class(name):
            return Cause.MISSING_IMPORT
        is_real = kind == "method" and (name in _names(true_body, kind) or names.is_a_method(name))
        if is_real:  # It was called on something that lacks it.
            return Cause.WRONG_USE
    return cause


def _of_a_test(message: str, body: str, true_body: str) -> Cause:
    if _ENDLESS.search(message):
        return Cause.ENDLESS
    thrown = _THROWN.match(message)
    if thrown and not re.search("Assert|Comparison", thrown[1]):
        if _comes_later(message, body):
            return Cause.WRONG_VALUE
        guard = next((checks for name, checks in _GUARDS.items() if thrown[1].endswith(name)), None)
        own, true = (len(re.findall(guard, lex(text).code)) if guard else 0 for text in (body, true_body))
        return Cause.MISSING_GUARD if own < true else Cause.THROWS
    return Cause.MISSING_GUARD if _NOT_THROWN.search(message) else Cause.WRONG_VALUE


def _comes_later(message: str, body: str) -> bool:
    """Tell whether an exception is about something that the body does not touch, and so follows from its result."""
    null = re.search(r'because (?:the return value of )?"(?:.*\.)?([\w$]+)(?:\(.*\))?" is null', message)
    return bool(null and null[1] not in body) or not re.search(r"[(\[]", lex(body).code)


def unknown_name(judgement: Judgement, body: str, true_body: str, prompt: str | None) -> UnknownName | None:
    """Name what the compiler could not find, its likely counterpart in the true body, and whether a prompt had it."""
    if not (unknown := _unknown_in(next(iter(judgement.compile_errors), ""))):
        return None
    kind, name = unknown
    lacking = sorted(_names(true_body, kind) - _names(body, kind))
    likeness = {one: difflib.SequenceMatcher(None, name.lower(), one.lower()).ratio() for one in lacking}
    right = max(likeness, key=likeness.__getitem__, default=None)
    if right is None or likeness[right] < _LEAST_LIKENESS:
        return UnknownName(name=name)
    shown = None if prompt is None else bool(re.search(rf"(?<![\w$]){re.escape(right)}(?![\w$])", prompt))
    return UnknownName(name=name, right_name=right, right_name_in_prompt=shown)


def _unknown_in(error: str) -> tuple[str, str] | None:
    """Return whether the unknown name is a `method`, a `class` or a `variable`, and the name."""
    if not (found := _UNKNOWN.search(error)):
        return None
    kind, name = found[1] or "class", found[2] or found[4]
    return "class" if kind != "method" and re.match("[A-Z].*[a-z]", name) else kind, name


def _names(body: str, kind: str) -> set[str]:
    """Return the names of one kind that a body uses, apart from its own local variables."""
    code, names = lex(body).code, set()
    local = set(re.findall(r"(?:[\w$]\s+|[>\]]\s*)([\w$]+)\s*(?:=(?!=)|:)", code))
    for found in re.finditer(r"(::\s*)?(?<![\w$])((?:[^\W\d]|\$)[\w$]*)(\s*\()?", code):
        own = "class" if re.match("[A-Z].*[a-z]", found[2]) else "method" if found[1] or found[3] else "variable"
        names |= {found[2]} if own == kind else set()
    return names - KEYWORDS - (local if kind == "variable" else set())
