"""Whether an answer repeats a long true body: word for word, or so that it compiles alike."""

from pytest_methodgen.java.tokens import tokenize

LONG_BODY = 40
"""Two programmers seldom write the same body of this many tokens."""


def is_verbatim(body: str | None, true_body: str, prompt: str | None, *, same_bytecode: bool = False) -> bool | None:
    """Tell whether the tokens or the bytecode are equal. Return None for a short body, or one that the prompt shows."""
    truth = tokenize(true_body)
    if len(truth) < LONG_BODY or "".join(true_body.split()) in "".join((prompt or "").split()):
        return None
    return same_bytecode or (body is not None and tokenize(body) == truth)
