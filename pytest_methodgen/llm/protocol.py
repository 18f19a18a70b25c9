"""What a model back end must offer, and what some of the built-in ones offer besides."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from pytest_methodgen.records import Reply, Request

IsComplete = Callable[[str], bool]
"""This function tells from a reply's text so far whether the body is final, so that more text could not change it."""


class Backend(Protocol):
    """A back end answers requests for one model. Creating one must be cheap and must not touch the network."""

    def identity(self) -> Any:
        """Return JSON that changes whenever the replies could: the endpoint, the weights or the replay rows."""

    def check(self) -> list[str]:
        """Return any warnings, or raise ModelUnavailableError if requests cannot succeed."""

    def context_window(self) -> int | None:
        """Return the window in tokens, or None if it is unknown.

        This asks no server: `check` does, and the answer is remembered.
        """

    def generate(self, request: Request) -> Reply:
        """Return the reply to one request, or raise ModelError."""

    def close(self) -> None: ...


@runtime_checkable
class Batching(Protocol):
    """A back end with this method can answer several requests together."""

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        """Answer several requests in less time than they would take one by one."""


@runtime_checkable
class Tokenizing(Protocol):
    """A back end with this method can ask its model's tokenizer about a marker."""

    def is_one_token(self, marker: str) -> bool | None:
        """Return whether the model's own tokenizer reads the marker as one token, or None if it cannot be asked."""


@runtime_checkable
class Streaming(Protocol):
    """A back end with this method can stop a reply early."""

    def generate_until(self, request: Request, is_complete: IsComplete | None) -> Reply:
        """Answer a request, but stop the model once its text is complete. With None, wait for all of it."""
