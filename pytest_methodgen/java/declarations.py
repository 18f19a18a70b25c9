"""What a reply declares beside the body. Only the body is judged, so a use of such a name cannot compile."""

import re
from collections.abc import Sequence

from pytest_methodgen.java.lexing import KEYWORDS, lex

_WORD = re.compile(r"(?<![\w$.])[\w$]+")
# A name after a type, as a parameter, a field or a method has it, or after the keyword of a type.
_DECLARED = re.compile(r"(?:(?<![\w$])([\w$]++)\s|[\]>]|\.\.\.)\s*+(?=([\w$]++)\s*+[(),=;{<])")
_NO_TYPES = {"return", "new", "throw", "else", "throws", "extends", "implements", "instanceof", "case", "assert"}


def declared_outside(pieces: Sequence[str], body: str) -> tuple[str, ...]:
    """List the helpers, fields and renamed parameters in these pieces of code that the body uses."""
    code = lex(body).code
    outside = dict.fromkeys(name for piece in pieces if body not in piece for name in _declared(lex(piece).code))
    visible = {*_declared(code), *KEYWORDS}
    used = set(_WORD.findall(code.replace("this.", " ")))
    return tuple(name for name in outside if name in used and name not in visible)


def _declared(code: str) -> list[str]:
    return [name for kind, name in _DECLARED.findall(code) if kind not in _NO_TYPES]
