"""methodgen inspect"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from pytest_methodgen.cli.arguments import FILE_TO_WRITE, experiment_argument, set_option
from pytest_methodgen.cli.common import one_project, open_file
from pytest_methodgen.errors import ConfigError, ContextOverflowError
from pytest_methodgen.reports.pages.results import write_preview_page
from pytest_methodgen.results.record import Result, unmeasured
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.scoring import result_of
from pytest_methodgen.tasks.sampled import Sampled, SampledChange

_WIDTH = 100


@click.command()
@experiment_argument
@click.option("--index", type=click.IntRange(min=0), help="Start at this sample, counted from 0.")
@click.option(
    "--n", "count", type=click.IntRange(min=1), help="How many samples to show.  [default: 3, or 1 with --index]"
)
@click.option("--mode", help="Show this mode's prompt only.")
@click.option("--project", help="Of several projects, show this one.  [default: the first]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--html", type=FILE_TO_WRITE, help="Write a page, by default of all samples.")
@set_option
def inspect(
    file: Path,
    project: str | None,
    index: int | None,
    count: int | None,
    mode: str | None,
    as_json: bool,
    html: Path | None,
    overrides: tuple[str, ...],
) -> None:
    """Show sampled tasks and their prompts. Calls no model."""
    with open_file(file, overrides) as experiments:
        experiment = one_project(experiments, project)
        modes = experiment.settings.experiment.modes
        if mode and mode not in modes:
            raise ConfigError(
                f"{file} has no mode {mode!r}. Choose from {', '.join(modes)}, or add it to experiment.modes."
            )
        sampled, first = experiment.preparation.task_set.tasks, index or 0
        if first >= len(sampled):
            raise ConfigError(
                f"--index is {first}, but the sample has {len(sampled)} {experiment.settings.dataset.kind}s. "
                f"Use 0 to {len(sampled) - 1}."
            )
        windows = {
            name: window
            for name, window in experiment.models.windows(list(experiment.modes.values())).items()
            if mode in (None, name)
        }
        last = min(len(sampled), first + (count or (1 if index is not None else len(sampled) if html else 3)))
        if html:
            plan = experiment.draft_plan()
            methods = ([_preview(experiment, plan, at, name) for name in windows] for at in range(first, last))
            write_preview_page(html, experiment.name, methods, list(windows))
            click.echo(f"Wrote {html}")
            return
        views = [_view(experiment, at, sampled[at], windows) for at in range(first, last)]
    click.echo(json.dumps(views, indent=2) if as_json else "\n\n".join(map(_text, views)))


def _preview(experiment: ProjectExperiment, plan: Plan, index: int, mode: str) -> Result:
    try:
        question = experiment.prompter.first_question(plan.tasks[index], experiment.modes[mode], plan.windows[mode])
    except ContextOverflowError as error:
        return result_of(plan, index, experiment.modes[mode], [unmeasured(str(error))])
    result = result_of(plan, index, experiment.modes[mode], [unmeasured("no model was called")], question)
    return replace(result, prompt=replace(result.prompt, text=question.built.prompt.display))


def _view(
    experiment: ProjectExperiment, index: int, sampled: Sampled, windows: dict[str, int | None]
) -> dict[str, Any]:
    prompts = dict[str, Any]()
    for mode, window in windows.items():
        try:
            question = experiment.prompter.first_question(sampled, experiment.modes[mode], window)
        except ContextOverflowError as error:
            prompts[mode] = {"error": str(error)}
            continue
        built = question.built
        prompts[mode] = {"prompt": built.prompt.display, "tokens": built.tokens, "trimmed": built.trimmed}
        if found := question.retrieved:
            prompts[mode] |= {
                "retrieval_query": found.query,
                "retrieval_results": [result.model_dump() for result in found.results],
                "retrieval_metrics": found.metrics,
            }
    names = {"index": index, **sampled.task(experiment.project).names, "literals": sampled.literals}
    if isinstance(sampled, SampledChange):
        shown = {"files": list(sampled.shown.files), "statement": sampled.shown.statement}
        return names | shown | {"true_patch": sampled.true_patch, "prompts": prompts}
    method = sampled.method
    return {
        **names,
        "file_path": method.file_path,
        "class_fqn": method.class_fqn,
        "method_signature": method.signature,
        "category": method.category,
        "statement_count": method.statement_count,
        "body": f"{{{sampled.body}}}",
        "invocations": [invocation.model_dump() for invocation in method.invocations],
        "prompts": prompts,
    }


def _rule(title: str, line: str = "-") -> str:
    return click.style(f"{line * 2} {title} ".ljust(_WIDTH, line), bold=True)


def _facts(view: dict[str, Any]) -> list[str]:
    if view["kind"] != "method":
        return [_rule("Statement"), view["statement"], _rule("True patch"), view["true_patch"]]
    return [
        f"File:       {view['file_path']}",
        f"Class:      {view['class_fqn']}",
        f"Signature:  {view['method_signature']}",
        f"Category:   {view['category']}",
        f"Statements: {view['statement_count']}",
        *(f"Hidden literal: {literal}" for literal in view["literals"]),
        _rule("True body"),
        view["body"],
        _rule(f"Invocations ({len(view['invocations'])})"),
        *(
            f"{call['order_index']:3}  {call['resolution_mode']:10}  {call['signature']}"
            for call in view["invocations"]
        ),
    ]


def _text(view: dict[str, Any]) -> str:
    lines = [
        _rule(f"Sample {view['index']}: {view['method_id' if view['kind'] == 'method' else 'task_id']}", "="),
        f"Task:       {view['task_id']}",
        *_facts(view),
    ]
    for mode, prompt in view["prompts"].items():
        if "retrieval_query" in prompt:
            lines += _retrieval(mode, prompt)
        size = "" if "error" in prompt else f": {prompt['tokens']} tokens" + (", trimmed" if prompt["trimmed"] else "")
        lines += [_rule(f"Prompt of {mode}{size}"), prompt.get("error") or prompt["prompt"]]
    return "\n".join(lines)


def _retrieval(mode: str, prompt: dict[str, Any]) -> Iterator[str]:
    yield from (_rule(f"Query of {mode}"), prompt["retrieval_query"])
    yield _rule(f"Retrieved for {mode} ({len(prompt['retrieval_results'])})")
    for hit in prompt["retrieval_results"]:
        yield f"{hit['rank']:3}. {hit['id']}"
        yield from (f"     has {call}" for call in hit["overlap"])
        yield from (f"     {line}" for line in (hit["explain"] or "").splitlines())
    yield ", ".join(f"{name} {value:.3f}" for name, value in prompt["retrieval_metrics"].items() if value is not None)
