"""What is said before the first item: the settings, and hints on `-k` and `-m`."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from pytest_methodgen.config.credentials import without_credentials
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.llm.model import Model
from pytest_methodgen.prompts.choosing import format_for
from pytest_methodgen.reports.comparisons import plural
from pytest_methodgen.session.collection import item_ids


def header_lines(plan: Plan, parts: Parts) -> Iterator[str]:
    settings = plan.settings
    project, modes = settings.project, settings.experiment.modes
    origin = (
        project.path
        or project.artifact
        or f"{without_credentials(project.repo or '')} at {project.tag or 'its default branch'}"
    )
    checks = (
        f"{settings.test_evaluation.judge} judge"
        if settings.runs_tests
        else "compile only"
        if settings.compilability.enabled
        else "text only"
    )
    yield f"methodgen: {plan.file.name}"
    yield f"  project: {project.name} ({origin})"
    yield f"  sample:  {plural(len(plan.chosen), 'method')}, random_seed {settings.dataset.random_seed}; {checks}"
    yield f"  modes:   {', '.join(modes)}; shuffle_seed {settings.experiment.shuffle_seed}"
    models: dict[str, list[str]] = {}
    for mode in modes:
        models.setdefault(_model(parts.model(mode), plan.windows[mode]), []).append(mode)
        if designer := settings.designer_of(mode):
            models.setdefault(_model(parts.model_for(designer), plan.designer_windows[mode]), []).append(
                f"{mode}'s test designer"
            )
    for model, users in models.items():
        yield f"  model:   {model}" + (f" (in {', '.join(users)})" if len(models) > 1 else "")
    if any(settings.strategy_of(mode) != "single" for mode in modes):
        yield f"  agents:  max_rounds {settings.agents.max_rounds}, token_budget {settings.agents.token_budget}"
    yield f"  results: {settings.output.dir}"


def _model(model: Model, window: int | None) -> str:
    llm = model.settings
    if llm.backend == "replay":
        return f"replies from {llm.replay_file}; num_generations {llm.num_generations}"
    place = {"http": f"at {without_credentials(llm.url)}", "local": "embedded"}.get(llm.backend, llm.backend)
    form = format_for(llm, model.is_token)
    return (
        f"{llm.model_name} ({place}), {form.name} format, window {window or 'unlimited'}; temperature "
        f"{llm.temperature}, max_tokens {llm.max_tokens}, seed {llm.seed}, num_generations {llm.num_generations}"
    )


def selection_hints(plan: Plan, keyword: str, markers: str, root: Path) -> Iterator[str]:
    modes = plan.settings.experiment.modes
    keywords = re.findall(r"\w+", keyword.lower())
    for word in [*keywords, *re.findall(r"\w+", markers)]:
        if word in plan.settings.known_modes and word not in modes:
            yield (
                f"{plan.file.name} does not list the mode {word}. Add it to experiment.modes, or pass "
                f"--methodgen-set 'experiment.modes=[{word}]'."
            )
        elif (
            word not in modes
            and (near := difflib.get_close_matches(word, modes, n=1, cutoff=0.85))
            and word not in near[0]
        ):
            yield f"No mode is called {word}. Did you mean {near[0]}?"
    path = str(plan.file.relative_to(root.parent) if plan.file.is_relative_to(root) else plan.file.name).lower()
    for mode in modes:
        others = (name for name, _, own in item_ids(plan) if own != mode)
        if mode.lower() in keywords and any(mode.lower() in f"{path} {name.lower()}" for name in others):
            yield f"warning: -k {mode} also picks items of other modes, by their file or method name. Use -m {mode}."
