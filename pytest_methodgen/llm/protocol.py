"""What a model back end must offer, and what some of the built-in ones offer besides."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from pytest_methodgen.records import Reply, Request

IsComplete = Callable[[str], bool]
"""Says of a reply's text so far whether anything further could still change the body that is cut from it."""


class Backend(Protocol):
    """Creating one must be cheap and must not touch the network."""

    def identity(self) -> Any:
        """JSON that changes whenever the replies could: the endpoint, the weights or the replay rows."""

    def check(self) -> list[str]:
        """Raise ModelUnavailableError unless requests can succeed. Returns warnings."""

    def context_window(self) -> int | None:
        """The window in tokens, if known. Asks no server: `check` does, and the answer is remembered."""

    def generate(self, request: Request) -> Reply:
        """One reply, or a ModelError."""

    def close(self) -> None: ...


@runtime_checkable
class Batching(Protocol):
    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        """Answer several requests in less time than they would take one by one."""


@runtime_checkable
class Tokenizing(Protocol):
    def is_one_token(self, marker: str) -> bool | None:
        """Ask the model's own tokenizer about a marker. Give None if it cannot be asked."""


@runtime_checkable
class Streaming(Protocol):
    def generate_until(self, request: Request, is_complete: IsComplete | None) -> Reply:
        """Answer a request, but stop the model once its text is complete. With None, wait for all of it."""
