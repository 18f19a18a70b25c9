"""Whether a body may leave something behind for later test classes, which only the build runs in its own order.

This reads the text of the body and errs towards yes. It does not follow calls.
"""

import functools
import re

from pytest_methodgen.java.lexing import lex

_CHANGE = (
    r"(?:\s*\[[^;]*?\])?\s*(?:\+\+|--|(?:[-+*/%&|^]|<<|>>>?)?=(?!=)|\.\s*(?:put|add|remove|clear|set|append|push|pop"
    r"|poll|offer|compute|merge|replace(?!First)|retain|sort|increment|decrement|getAnd|compareAndSet|update|accumulate|insert|delete))"
)
_STATIC_FIELD = re.compile(r"\bstatic\b([^;=(){}]*?)([\w$]+)\s*[=;]")
_IMMUTABLE = re.compile(r"final\s+(?:String|BigInteger|BigDecimal)\s")
_ELSEWHERE = re.compile(
    r"\b(?:(?:Locale|TimeZone|Authenticator|ProxySelector)\s*\.\s*setDefault|setContextClassLoader|System\s*\.\s*(?:set\w+|clearProperty))\s*\("
    rf"|(?<![\w$.])(?!(?:BigInteger|BigDecimal|Duration)\b)[A-Z][\w$]*\s*\.\s*[\w$]+{_CHANGE}"
)


@functools.lru_cache(maxsize=256)
def _static_fields(file: str) -> list[str]:
    return [name for kind, name in _STATIC_FIELD.findall(lex(file).code) if not _IMMUTABLE.search(kind)]


def changes_its_class(body: str, file: str) -> bool:
    """Tell whether it writes to a static field of its own file, or to a collection in one."""
    fields = _static_fields(file)
    names = "|".join(map(re.escape, fields))
    pattern = rf"(?<![\w$])(?:{names})\b{_CHANGE}|(?:\+\+|--)\s*(?:{names})\b"
    return bool(fields) and re.search(pattern, lex(body).code) is not None


def changes_the_jvm(body: str) -> bool:
    """Tell whether it sets something like the default locale, or writes to a static field through a class's name."""
    return _ELSEWHERE.search(lex(body).code) is not None
