"""Small changes of a true body, by which its tests are graded."""

import random
import re
from collections.abc import Iterator

from pytest_methodgen.java.lexing import lex

_SWAPS = {
    "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "/", "/": "*", "+=": "-=", "-=": "+=", "true": "false", "false": "true",
}  # fmt: skip
_SITES = re.compile(
    r"(?<= )(?:[=!<>+-]=|[<>+*/-]|&&|\|\|)(?= )|\b(?:true|false|\d+)\b(?![.\w])|\bif ?\("
    # Without spaces around them, angle brackets mostly belong to generic types.
    r"|(?<=[\w)\]])(?:[=!<>+-]=|[+*/-]|&&|\|\|)(?=[\w(!])|(?<=[a-z\d)\]])[<>](?=[a-z\d])"
)


def mutants(body: str, seed: str) -> Iterator[str]:
    """Yield the body with one operator, constant or condition changed, in a seeded order. Not all compile."""
    code = lex(body).code
    sites = list(_SITES.finditer(code))
    random.Random(seed).shuffle(sites)
    for site in sites:
        if site[0].startswith("if"):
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
