"""The methodgen command. Each verb is a thin call into the layers below."""

import atexit
import gc
import importlib
from typing import Any

import click

from pytest_methodgen.errors import MethodgenError
from pytest_methodgen.progress import printable

_VERBS = (
    *("init", "check", "extract", "inspect", "why", "estimate", "freeze", "export", "judge", "audit", "witness"),
    *("report", "compare", "failures", "search", "callgraph", "cache", "schema"),
)
"""Each verb is the command of that name in the module of that name."""


_ALLOCATIONS_PER_COLLECTION = 50_000
"""Python's own 700 has a quick verb spend a tenth of its time looking for garbage among its imports."""


class _Verbs(click.Group):
    """This group imports only the verb that is used, which halves the time of a quick one."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        atexit.register(gc.freeze)  # Otherwise Python goes through every object once more before it ends.
        for name in [cmd_name] if cmd_name in _VERBS else _VERBS:  # click suggests a near name among those it has.
            self.add_command(getattr(importlib.import_module(f"{__name__}.{name}"), name))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MethodgenError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}. Check the path, its permissions and the free space.") from error


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pytest-methodgen")
def main() -> None:
    """Tools around a method-generation experiment. `pytest FILE.yaml` runs the experiment itself."""
