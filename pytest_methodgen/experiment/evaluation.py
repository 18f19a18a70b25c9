"""One item: prompt, reply, body, verdict, record."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from pytest_methodgen.config.families import may_start_in_thought
from pytest_methodgen.errors import MethodgenError, ModelUnavailableError, ProjectError
from pytest_methodgen.experiment.agents import Agents
from pytest_methodgen.experiment.dataset import Chosen
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Outcome, Plan
from pytest_methodgen.experiment.prompting import Asker, Question, ask
from pytest_methodgen.experiment.scoring import generation_of, sample_of, unmeasured
from pytest_methodgen.java.replies import Cut, cut_body, is_complete
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.prompts.formats import PLAIN_TALK
from pytest_methodgen.records import Generation, Judgement, Request, Sample, Verdict


@dataclass(frozen=True)
class Evaluation:
    outcome: Outcome
    sample: Sample | None
    """None where the stored one still holds."""


class Evaluator:
    def __init__(self, plan: Plan, parts: Parts) -> None:
        self._plan = plan
        self._parts = parts
        self._open = ExitStack()
        self.fatal: str | None = None
        """Why no further item can be measured."""
        self.waiting: set[tuple[int, str]] = set()
        """The index and mode of each selected item that this process has not evaluated."""

    @functools.cached_property
    def _judge(self) -> Judge:
        plan, parts = self._plan, self._parts
        settings = plan.settings.test_evaluation
        judge = Judge(parts.project, settings, parts.containment, plan.baseline, not_before=plan.not_before)
        return self._open.enter_context(closing(judge))

    @functools.cached_property
    def _agents(self) -> Agents:
        return self._open.enter_context(closing(Agents(self._plan, self._parts, self._judgement)))

    def evaluate(self, index: int, mode: str) -> Evaluation:
        plan, chosen = self._plan, self._plan.chosen[index]
        self.waiting.discard((index, mode))
        try:
            if self._parts.project.fingerprint != plan.project_fingerprint:
                self.fatal = (
                    f"{self._parts.project.source} differs from the project that the run began with. Run again."
                )
                raise ProjectError(self.fatal)
            question = ask(self._parts, chosen.method, mode, plan.windows[mode])
        except MethodgenError as error:
            sample = sample_of(plan, index, mode, [unmeasured(str(error))])
            return Evaluation(Outcome.of(sample), sample)
        prompt_fingerprint = question.fingerprint(tested=chosen.tested)
        stored = plan.stored.get(mode, {}).get(index)
        if stored and stored.prompt_fingerprint == prompt_fingerprint:
            return Evaluation(stored, None)
        generations = []
        for repeat in range(plan.settings.llm_of(mode).num_generations):
            try:
                if self.fatal:
                    raise ModelUnavailableError(self.fatal)
                if plan.settings.strategy_of(mode) == "single":
                    generation, question = self._single(index, mode, question, repeat)
                else:
                    generation = self._agents.generation(chosen, mode, question.task, repeat)
                generations.append(generation)
            except (MethodgenError, OSError) as error:
                self.fatal = str(error) if isinstance(error, ModelUnavailableError) else self.fatal
                generations.append(unmeasured(str(error)))
        sample = sample_of(plan, index, mode, generations, question, prompt_fingerprint)
        return Evaluation(Outcome.of(sample), sample)

    def _single(self, index: int, mode: str, question: Question, repeat: int) -> tuple[Generation, Question]:
        chosen, asker = self._plan.chosen[index], self._asker(index, mode)
        task, llm = question.task, asker.model.settings
        chat = llm.is_chat
        # What looks like such a model's whole answer may turn out to have been a draft.
        must_finish = chat and may_start_in_thought(llm.model_name)
        reply, question = asker.reply(
            question,
            PLAIN_TALK,
            repeat,
            is_complete=lambda text: not must_finish and is_complete(text, task, chat=chat),
            upcoming=self._upcoming(index, mode),
        )
        cut = cut_body(reply.text, task, chat=chat, stops=question.built.prompt.stop)
        return generation_of(self._plan.settings, chosen, reply, cut, self._judgement(chosen, cut)), question

    def _asker(self, index: int, mode: str) -> Asker:
        plan = self._plan
        return Asker(self._parts, plan.chosen[index].method, mode, self._parts.model(mode), plan.windows[mode])

    def _upcoming(self, index: int, current: str) -> Iterator[Request]:
        """Give the requests of this method's selected items that go to the same model. Their prompts share most."""
        settings = self._plan.settings
        for mode in settings.experiment.modes:
            waits = (index, mode) in self.waiting and index not in self._plan.stored.get(mode, {})
            same_model = settings.strategy_of(mode) == "single" and settings.llm_of(mode) == settings.llm_of(current)
            if mode == current or (waits and same_model):
                # A prompt that cannot be made is reported by its own item.
                with suppress(Exception):
                    asker = self._asker(index, mode)
                    question = asker.question(PLAIN_TALK)
                    yield from (asker.request(question, n) for n in range(asker.model.settings.num_generations))

    def _judgement(self, chosen: Chosen, cut: Cut) -> Judgement:
        if cut.body is None:
            return Judgement(verdict=Verdict.MALFORMED)
        if not self._plan.settings.compilability.enabled:
            return Judgement(verdict=Verdict.SCORED)
        return self._judge.judge(chosen.method, cut.body, chosen.covering, cut.imports)

    def close(self) -> None:
        self._open.close()
