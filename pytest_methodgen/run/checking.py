"""Trying each model and each coding agent of an experiment, without building its project."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from pytest_methodgen.config.presets import PRESETS
from pytest_methodgen.config.prices import cost_of, table_note
from pytest_methodgen.config.settings import LlmSettings, Mode
from pytest_methodgen.errors import MethodgenError, ModelError
from pytest_methodgen.llm.model import Model
from pytest_methodgen.prompts.builder import Frame
from pytest_methodgen.prompts.choosing import format_for, format_warnings
from pytest_methodgen.records import Request, Task, TokenCounts
from pytest_methodgen.reports.usage import money
from pytest_methodgen.run.coding_agents import check_agent
from pytest_methodgen.run.experiment import ProjectExperiment

_TASK = Task(
    method_id="Sum#of(int,int)",
    file_path="Sum.java",
    signature="static int of(int a, int b)",
    before="class Sum {\n    static int of(int a, int b) ",
    after="\n}\n",
    declaration_start=len("class Sum {\n    "),
    class_headers=((0, len("class Sum {")),),
)


@dataclass(frozen=True)
class Finding:
    subject: str
    works: bool
    notes: list[str]


def check_all(experiment: ProjectExperiment) -> Iterator[Finding]:
    users: dict[Model, list[str]] = {}
    for mode in experiment.modes.values():
        for llm in mode.llms:
            users.setdefault(experiment.models.get(llm), []).append(mode.name)
    for model, names in users.items():
        yield _finding(f"{model.settings.title} (in {', '.join(dict.fromkeys(names))})", partial(_try_model, model))
    for mode in experiment.modes.values():
        if mode.agent:
            yield _finding(f"{mode.agent.title} (in {mode.name})", partial(_try_agent, experiment, mode))


def _finding(subject: str, notes: Callable[[], Iterator[str]]) -> Finding:
    said: list[str] = []
    try:
        for note in notes():
            said.append(note)
    except MethodgenError as error:
        return Finding(subject, False, [*said, str(error)])
    return Finding(subject, True, said)


def _try_model(model: Model) -> Iterator[str]:
    llm = model.settings
    yield from model.check()
    if llm.backend == "replay":
        yield "Its replay file can be read."
        return
    yield from _asked(model)


def _asked(model: Model) -> Iterator[str]:
    llm = model.settings
    form, window = format_for(llm, model.is_token), model.context_window()
    prompt = (
        Frame(_TASK, form, window=None, max_tokens=llm.reply_tokens, count_tokens=model.count_tokens).build().prompt
    )
    reply = model.try_once(Request(method_id=_TASK.method_id, mode="check", prompt=prompt))
    counts = TokenCounts.of(reply.usage)
    if not reply.text.strip():
        remedy = "Raise llm.max_tokens, or remove it" if reply.is_cut_off else "Check llm.api and llm.prompt_format"
        raise ModelError(f"It wrote no answer in {counts.completion_tokens} tokens. {remedy}.")
    own = "its provider's own temperature" if reply.temperature == "default" else f"temperature {reply.temperature}"
    yield (
        f"It answered in {reply.latency_ms / 1000:.1f} s, in the {form.name} format, at {own}: "
        f"{counts.prompt_tokens} tokens in, {counts.completion_tokens} out."
    )
    yield from (*reply.warnings, *(format_warnings(llm, form, model.is_token) if model.is_token else ()))
    yield from ["Even this reply was cut off. Raise llm.max_tokens, or remove it."] * (reply.is_cut_off and llm.is_chat)
    yield (
        f"Its window is {window:,} tokens."
        if window
        else "Its window is unknown. To trim prompts, set llm.context_window."
    )
    yield _price(llm, counts)


def _price(llm: LlmSettings, counts: TokenCounts) -> str:
    if (cost := cost_of(llm, dict(counts))) is None:
        return "No price is known. For costs and experiment.max_cost, set llm.price."
    return f"That cost {money(cost)}." + f" {table_note()}" * (llm.price.input is None and counts.billed is None)


def _try_agent(experiment: ProjectExperiment, mode: Mode) -> Iterator[str]:
    check_agent(mode, experiment.settings)
    assert mode.agent
    yield "It is installed, and can be sealed in. It was not started, so try one task before a large run."
    preset = PRESETS[mode.agent.preset] if mode.agent.preset else None
    if preset and (preset.vendor == "openai" or ("responses" in preset.by_api and mode.llm.agents_api == "responses")):
        next(_asked(experiment.models.get(mode.llm.overridden({"api": "responses"}))))
        yield "Its model answers over the Responses API too, which this agent uses."
