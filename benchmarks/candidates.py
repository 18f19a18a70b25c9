"""Candidate bodies made from a true one: harmless, subtly wrong, and not compiling. The number makes each unique."""

from collections.abc import Iterator

from pytest_methodgen.tasks import mutants as changes
from pytest_methodgen.tasks.sampled import SampledMethod

PARTS = ("harmless", "wrong", "broken")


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
    return changes.mutants(chosen.body, chosen.method.method_id)
