"""methodgen cache"""

import click

from pytest_methodgen.store import pruning
from pytest_methodgen.store.cache import cache_root

_MEANINGS = {
    "projects": "built copies, surveys and verdicts",
    "downloads": "git and Maven sources",
    "models": "converted weights",
    "helpers": "our compiled Java",
    "jars": "JaCoCo and JUnit's launcher",
    "digests": "checksums of weights",
    "endpoints": "what servers told of themselves",
    "replies": "the models' answers",
}


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show the cache's disk use. `methodgen cache prune` frees it."""
    if context.invoked_subcommand:
        return
    entries = sorted(pruning.entries(cache_root()), key=lambda entry: -entry.bytes)
    click.echo(f"{_megabytes(sum(entry.bytes for entry in entries)):>12}  {cache_root()}")
    for kind in pruning.KINDS:
        own = [entry for entry in entries if entry.kind == kind]
        click.echo(f"{_megabytes(sum(entry.bytes for entry in own)):>12}    {kind}: {_MEANINGS[kind]}")
        for entry in own if kind in ("projects", "downloads") else ():
            used = {0: "today", 1: "yesterday"}.get(days := int(entry.idle_days), f"{days} days ago")
            click.echo(f"{_megabytes(entry.bytes):>12}      {entry.name}, used {used}")


@cache.command()
@click.option(
    "--days", type=click.IntRange(min=0), default=30, show_default=True, help="Keep what was used more recently."
)
@click.option(
    "--replies", is_flag=True, help="Also remove model replies of that age, which cost requests to get again."
)
def prune(days: int, replies: bool) -> None:
    """Remove what has not been used for a while. Results folders are never touched."""
    click.echo(f"Freed {_megabytes(pruning.prune(cache_root(), days=days, replies=replies))} in {cache_root()}")
