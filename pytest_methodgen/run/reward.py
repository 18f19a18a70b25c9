"""The reward of an answer, from 0 to 1. It ranks answers as an engineer would."""

import re
from collections.abc import Set

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.records import Behaviour, Judgement, Verdict
from pytest_methodgen.tasks.starting_tree import StartingTree

_AT_AN_EDGE = 0.75
"""A pass that agrees with the true code on this share of the typical calls counts as right."""
_FOR_RUNNING, _FOR_PASSING, _FOR_CLOSENESS = 0.1, 0.1, 0.6
_STUB = re.compile(r'\s*(throw\b[^;]*;|return\s*(null|true|false|-?\d[\w.]*|"+)?\s*;)?\s*')
_SHORTEST_QUOTE = 3


def reward_of(judgement: Judgement, answer: Answer, tree: StartingTree, tests_strings: Set[str]) -> float | None:
    """Return None for a fault of ours."""
    if judgement.verdict is Verdict.NOT_MEASURED or judgement.comparison_lost:
        return None
    if judgement.tampers or judgement.verdict not in (Verdict.PASSED, Verdict.TESTS_FAILED):
        return 0.0
    shares = [one for one in (judgement.typical_agreement, judgement.agreement) if one is not None]
    agreement = min(shares, default=0.0)
    if judgement.verdict is Verdict.TESTS_FAILED:
        is_stub = answer.body is not None and _STUB.fullmatch(lex(answer.body).code)
        closeness = agreement if tree.task.kind == "method" else judgement.target_share
        return 0.0 if is_stub else _FOR_RUNNING + _FOR_CLOSENESS * (closeness or 0.0)
    if judgement.behaviour is Behaviour.SAME or judgement.accepted:
        return 1.0
    # A commit's answer may rightly change declarations in ways that rule out a comparison.
    evades = judgement.unchecked_by_body and tree.task.kind != "commit"
    if (not shares or shares[0] >= _AT_AN_EDGE) and not evades and not _quotes_the_tests(answer, tree, tests_strings):
        return 1.0
    return _FOR_RUNNING + _FOR_PASSING + _FOR_CLOSENESS * agreement


def _quotes_the_tests(answer: Answer, tree: StartingTree, tests_strings: Set[str]) -> bool:
    """Tell whether an answer has a string of the tests that neither the task nor the true code has."""
    known = "\n".join(map(str, [tree.task.statement, *tree.start.values(), *tree.true_patch.values()]))
    sources = (lex(text) for path, text in answer.patch.items() if path.endswith(".java") and isinstance(text, str))
    strings = (one.text[span.start : span.end].strip('"') for one in sources for span in one.spans)
    return any(len(text) >= _SHORTEST_QUOTE and text in tests_strings and text not in known for text in strings)
