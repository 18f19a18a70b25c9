"""The methodgen command. Each verb is a thin call into the layers below."""

from typing import Any

import click

from pytest_methodgen.cli.audit import audit
from pytest_methodgen.cli.cache import cache
from pytest_methodgen.cli.callgraph import callgraph
from pytest_methodgen.cli.compare import compare
from pytest_methodgen.cli.export import export
from pytest_methodgen.cli.extract import extract
from pytest_methodgen.cli.failures import failures
from pytest_methodgen.cli.freeze import freeze
from pytest_methodgen.cli.init import init
from pytest_methodgen.cli.inspect import inspect
from pytest_methodgen.cli.judge import judge
from pytest_methodgen.cli.report import report
from pytest_methodgen.cli.schema import schema
from pytest_methodgen.cli.search import search
from pytest_methodgen.cli.why import why
from pytest_methodgen.cli.witness import witness
from pytest_methodgen.errors import MethodgenError
from pytest_methodgen.progress import printable


class _Verbs(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MethodgenError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(f"{error}. Check the path, its permissions and the free space.") from error


@click.group(
    cls=_Verbs,
    commands=[
        init,
        extract,
        inspect,
        why,
        freeze,
        export,
        judge,
        audit,
        witness,
        report,
        compare,
        failures,
        search,
        callgraph,
        cache,
        schema,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pytest-methodgen")
def main() -> None:
    """Tools around a method-generation experiment. `pytest FILE.yaml` runs the experiment itself."""
