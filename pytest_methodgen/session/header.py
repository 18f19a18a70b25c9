"""What is said before the first item: the settings, and hints on `-k` and `-m`."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_methodgen.config.credentials import without_credentials
from pytest_methodgen.config.settings import STRATEGIES, ProjectSettings
from pytest_methodgen.llm.model import Model
from pytest_methodgen.metrics.inference import ALPHA, classes_needed, design
from pytest_methodgen.prompts.choosing import format_for
from pytest_methodgen.reports.comparisons import compared_modes, plural
from pytest_methodgen.run.estimate import classes_of
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.session.cases import item_ids
from pytest_methodgen.session.prepared import PreparedFile


def _origin(project: ProjectSettings) -> str:
    cloned = f"{without_credentials(project.repo or '')} at {project.tag or 'its default branch'}"
    return str(project.path or project.artifact or cloned)


def header_lines(file: PreparedFile) -> Iterator[str]:
    settings, (plan, experiment) = file.settings, file.plans[0]
    modes = settings.experiment.modes
    checks = (
        f"{settings.test_evaluation.judge} judge"
        if settings.runs_tests
        else "compile only"
        if settings.compilability.enabled
        else "text only"
    )
    yield f"methodgen: {plan.file.name}"
    for own, _ in file.plans:
        revision = "" if own.settings.project.artifact else f", {own.provenance.revision}"
        yield f"  project: {own.provenance.name} ({_origin(own.settings.project)}){revision}"
    count = sum(len(own.tasks) for own, _ in file.plans)
    choice = (
        f"frozen in {frozen.name}"
        if (frozen := settings.dataset.frozen)
        else "newest first"
        if settings.dataset.kind == "commit"
        else f"random_seed {settings.dataset.random_seed}"
    )
    yield f"  sample:  {plural(count, settings.dataset.kind)}, {choice}; {checks}"
    yield f"  modes:   {', '.join(modes)}; shuffle_seed {settings.experiment.shuffle_seed}"
    models: dict[str, list[str]] = {}
    for name, mode in experiment.modes.items():
        through_proxy = f"{mode.llm.model_name} (at {without_credentials(mode.llm.url)}), through the agents' proxy"
        model = through_proxy if mode.agent else _model(experiment.models.get(mode.llm), plan.windows[name])
        models.setdefault(model, []).append(name)
        if mode.designer_llm:
            designer = _model(experiment.models.get(mode.designer_llm), plan.designer_windows[name])
            models.setdefault(designer, []).append(f"{name}'s test designer")
    for model, users in models.items():
        yield f"  model:   {model}" + (f" (in {', '.join(users)})" if len(models) > 1 else "")
    if any(mode.solver in STRATEGIES for mode in experiment.modes.values()):
        yield f"  agents:  max_rounds {settings.agents.max_rounds}, token_budget {settings.agents.budget()}"
    for name, agent in ((name, mode.agent) for name, mode in experiment.modes.items() if mode.agent):
        budget = settings.agents.budget(is_coding_agent=True)
        limits = f"timeout_seconds {agent.timeout_seconds:g}, token_budget {budget}"
        yield f"  agent:   {agent.title} (in {name}), tests {agent.tests}; {limits}"
    yield f"  results: {settings.output.dir}"


def _model(model: Model, window: int | None) -> str:
    llm = model.settings
    if llm.backend == "replay":
        return f"replies from {llm.replay_file}; num_generations {llm.num_generations}"
    place = {"http": f"at {without_credentials(llm.url)}", "local": "embedded"}.get(llm.backend, llm.backend)
    form, limits = format_for(llm, model.is_token), " then ".join(map(str, llm.reply_limits))
    temperature = "the provider's" if llm.sent_temperature is None else llm.sent_temperature
    return (
        f"{llm.model_name} ({place}), {form.name} format, window {window or 'unlimited'}; temperature "
        f"{temperature}, max_tokens {limits}, seed {llm.seed}, num_generations {llm.num_generations}"
    )


def sample_warnings(plans: Sequence[Plan]) -> Iterator[str]:
    """Warn, before any request is paid for, where the tasks cannot show a difference between the modes."""
    experiment = plans[0].settings.experiment
    pairs = compared_modes(experiment.modes, str(experiment.baseline))
    classes = [one for plan in plans for one in classes_of(plan)]
    clusters = set(design(classes, experiment.projects_are)[0])
    if pairs and len(clusters) < (needed := classes_needed(ALPHA / len(pairs))):
        yield (
            f"warning: the sample has too few classes for a conclusion: it takes {needed} to show a difference between "
            "these modes. If more tasks are admitted, raise dataset.sample_count or set dataset.max_per_class. "
            "Otherwise loosen the filters, or add projects."
        )
    elif pairs and len(set(classes)) == 1:
        yield "warning: the sample has one class, so any finding is about that class alone."


def selection_hints(plans: Sequence[Plan], keyword: str, markers: str, root: Path) -> Iterator[str]:
    plan = plans[0]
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
    for project in (one.provenance.name for one in plans if one.provenance.name.lower() in keywords):
        others = (name for one in plans if one.provenance.name != project for name, *_ in item_ids(one))
        if any(project.lower() in f"{path} {name.lower()}" for name in others):
            yield f"warning: -k {project} also picks items of other projects. Use -k '[{project}/'."
    for mode in modes:
        others = (name for one in plans for name, _, own in item_ids(one) if own != mode)
        if mode.lower() in keywords and any(mode.lower() in f"{path} {name.lower()}" for name in others):
            yield f"warning: -k {mode} also picks items of other modes, by their file or method name. Use -m {mode}."
