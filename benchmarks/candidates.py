"""Candidate bodies made from a true one: harmless, subtly wrong, and not compiling. The number makes each unique."""

import random
import re
from collections.abc import Iterator

from pytest_methodgen.experiment.task_set import SampledMethod
from pytest_methodgen.java.lexing import lex

PARTS = ("harmless", "wrong", "broken")

_SWAPS = {
    "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "/", "/": "*", "+=": "-=", "-=": "+=", "true": "false", "false": "true",
}  # fmt: skip
_SITES = re.compile(r"(?<= )(?:[=!<>+-]=|[<>+*/-]|&&|\|\|)(?= )|\b(?:true|false|\d+)\b(?![.\w])|\bif \(")


def _with_statement(chosen: SampledMethod, statement: str) -> str:
    """First in the body, or last in a constructor, which may have to begin with a call of another."""
    is_constructor = chosen.method.return_type is None
    return f"{chosen.body}{statement}\n" if is_constructor else f" {statement}{chosen.body}"


def harmless(chosen: SampledMethod, number: int) -> str:
    return _with_statement(chosen, f"int harmless{number} = {number};")


def with_lambda(chosen: SampledMethod, number: int) -> str:
    return _with_statement(chosen, f"((java.util.function.IntSupplier) () -> {number}).getAsInt();")


def broken(chosen: SampledMethod, number: int) -> str:
    return _with_statement(chosen, f"missing{number}();")


def mutants(chosen: SampledMethod) -> Iterator[str]:
    """Each change of one operator, constant or condition, in an order seeded by the method. Not all compile."""
    body, code = chosen.body, lex(chosen.body).code
    sites = list(_SITES.finditer(code))
    random.Random(chosen.method.method_id).shuffle(sites)
    for site in sites:
        if site[0] == "if (":
            end = _closing_parenthesis(code, site.end())
            yield f"{body[: site.end()]}!({body[site.end() : end]}){body[end:]}"
        else:
            new = str(int(site[0]) + 1) if site[0].isdigit() else _SWAPS[site[0]]
            yield body[: site.start()] + new + body[site.end() :]


def _closing_parenthesis(code: str, start: int) -> int:
    depth = 1
    for at in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[at], 0)
        if depth == 0:
            return at
    raise ValueError("a true body has balanced parentheses")
