"""Java tokens for the text metrics."""

import functools
import re

from javalang import tokenizer

from pytest_methodgen.java.lexing import lex, translate_escapes


class _Tokenizer(tokenizer.JavaTokenizer):  # type: ignore[misc]
    def error(self, message: str, char: str | None = None) -> None:
        """Pass over what is not Java. javalang would keep a copy of the whole line for each such character."""


def tokenize(text: str) -> list[str]:
    """Return the tokens of any text, without comments.

    What is not Java is kept, so that it still makes a difference.
    """
    return list(_tokens(text))


@functools.lru_cache(maxsize=32)  # a true body is scored against every generation of every mode
def _tokens(text: str) -> tuple[str, ...]:
    # javalang misreads text blocks and newer escapes, so it sees only what lies between literals and comments.
    tokens: list[str] = []
    position = 0
    for span in lex(text).spans:
        tokens += _code_tokens(text[position : span.start])
        if span.kind != "comment":
            tokens.append(re.sub(r"\r\n?", "\n", text[span.start : span.end]).rstrip())
        position = span.end
    return (*tokens, *_code_tokens(text[position:]))


def normal_form(body: str) -> str:
    return " ".join(tokenize(body))


def _code_tokens(code: str) -> list[str]:
    # Escapes can spell surrogates: pairs are joined, and a lone one is spelled out because no file could hold it.
    translated = translate_escapes(code)[0].encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    code = translated.encode("utf-8", "backslashreplace").decode()
    # javalang would translate escapes again, and it raises TypeError on a number at the very end.
    readable = code.replace("\\", " ") + " \n"
    tokens: list[str] = []
    position = 0
    for token in _Tokenizer(readable).tokenize():
        start = code.index(token.value, position)
        tokens += _debris(code[position:start])
        tokens.append(token.value)
        position = start + len(token.value)
    return tokens + _debris(code[position:])


def _debris(skipped: str) -> list[str]:
    return [character for character in skipped if not character.isspace()]
