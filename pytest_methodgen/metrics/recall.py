"""Whether an answer repeats a long true body word for word."""

from pytest_methodgen.java.tokens import tokenize

LONG_BODY = 40
"""Two programmers seldom write the same body of this many tokens."""


def is_verbatim(body: str | None, true_body: str, prompt: str | None) -> bool | None:
    """Compare the tokens, names of variables included. Return None for a short body, or one that the prompt shows."""
    truth = tokenize(true_body)
    if len(truth) < LONG_BODY or "".join(true_body.split()) in "".join((prompt or "").split()):
        return None
    return body is not None and tokenize(body) == truth
