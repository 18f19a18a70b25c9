"""The unranked baseline: what matches a pattern, in sorted file order."""

import re

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.retrieval.fields import display_name
from pytest_methodgen.retrieval.protocol import Query, Ranking
from pytest_methodgen.retrieval.view import IndexView
from pytest_methodgen.retrieval.words import split

_DIFFERENT = re.compile(r"\[\^?\]?[^\]]*\]|\\.|[(){}|+?]")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a basic regular expression as grep reads it.

    `(`, `{`, `|`, `+` and `?` are special only after a backslash.
    """

    def translated(match: re.Match[str]) -> str:
        text = match[0]
        if text.startswith("["):
            return "[" + text[1:].replace("\\", r"\\").replace("[", r"\[")
        if text[-1] in "(){}|+?":
            return text[1:] or f"\\{text}"
        return r"\b" if text in (r"\<", r"\>") else text

    try:
        if "[[:" in pattern:
            raise re.error("classes such as [[:alpha:]] are not supported")
        return re.compile(_DIFFERENT.sub(translated, pattern), re.MULTILINE)
    except re.error as error:
        raise ConfigError(f"{pattern!r} is not a usable grep pattern: {error.msg}. Correct it.") from error


def pattern_for(query: Query) -> re.Pattern[str]:
    """Return a query's pattern. For a masked method, the default is the longest word of its name, in any case."""
    if query.method and not query.grep_pattern:
        name = display_name(query.method)
        return re.compile(re.escape(max(split(name), key=len, default=name)), re.IGNORECASE)
    return compile_pattern(query.grep_pattern or query.text)


def grep(query: Query, view: IndexView) -> Ranking:
    pattern = pattern_for(query)
    hits = (
        (at, None)
        for at, one in enumerate(view.index.documents)
        if view.permitted[at] and pattern.search(f"{one.javadoc}\n{one.signature} {one.body or ''}")
    )
    return Ranking(pattern.pattern, hits)
