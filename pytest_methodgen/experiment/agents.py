"""One generation of a strategy: run the loop, and only then judge what it froze."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.experiment.dataset import Chosen
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.prompting import Asker
from pytest_methodgen.experiment.scoring import generation_of
from pytest_methodgen.java.replies import Cut
from pytest_methodgen.judge.designed.executor import Machinery, MethodExecutor
from pytest_methodgen.prompts.formats import Talk
from pytest_methodgen.records import Generation, Judgement, Task
from pytest_methodgen.strategies.loop import Cast, Loop
from pytest_methodgen.strategies.protocol import Exchange

_SEEDS_PER_CALL = 1000
"""So that no call of one generation has the seed of another generation."""


@dataclass(frozen=True)
class _Speaker:
    asker: Asker
    repeat: int

    def ask(self, talk: Talk, *, call: int, allowance: int | None) -> Exchange | None:
        model, question = self.asker.model, self.asker.question(talk)
        if allowance is not None and question.built.tokens + model.settings.max_tokens > allowance:
            return None
        reply, question = self.asker.reply(question, talk, self.repeat + call * _SEEDS_PER_CALL)
        counted = {"prompt_tokens": question.built.tokens, "completion_tokens": model.count_tokens(reply.text)}
        told = {key: count for key in counted if isinstance(count := reply.usage.get(key), int) and count > 0}
        return Exchange(question.built.prompt, reply, **counted | told)


class Agents:
    def __init__(self, plan: Plan, parts: Parts, judge: Callable[[Chosen, Cut], Judgement]) -> None:
        self._plan, self._parts, self._judge = plan, parts, judge
        self._machinery = Machinery(
            parts.project,
            parts.containment,
            plan.baseline.launches if plan.baseline else {},
            not_before=plan.not_before,
        )

    def generation(self, chosen: Chosen, mode: str, task: Task, repeat: int) -> Generation:
        settings, executor = self._plan.settings, MethodExecutor(self._machinery, chosen.method)
        frozen = Loop(
            settings.strategy_of(mode), settings.agents, task, self._cast(chosen, mode, repeat), executor
        ).run()
        rounds, tests = frozen.run.rounds, frozen.run.tests
        judgements = [self._judge(chosen, frozen.cuts[one.answer]) for one in rounds]
        judged = (one.model_copy(update={"verdict": j.verdict}) for one, j in zip(rounds, judgements, strict=True))
        if tests and frozen.suite:
            tests = tests.model_copy(update=dict(executor.appraise(frozen.suite)))
        run = frozen.run.model_copy(update={"rounds": tuple(judged), "tests": tests})
        reply = frozen.answer.reply.model_copy(update={"warnings": frozen.warnings})
        kept = run.without(prompts=not settings.output.save_prompts, replies=not settings.output.save_responses)
        return generation_of(settings, chosen, reply, frozen.answer.cut, judgements[-1]).model_copy(
            update={"agent": kept}
        )

    def _cast(self, chosen: Chosen, mode: str, repeat: int) -> Cast:
        plan, settings = self._plan, self._plan.settings

        def speaker(llm: LlmSettings, window: int | None) -> _Speaker:
            return _Speaker(Asker(self._parts, chosen.method, mode, self._parts.model_for(llm), window), repeat)

        llm, designer = settings.llm_of(mode), settings.designer_of(mode)
        warm = llm.overridden({"temperature": llm.temperature or settings.agents.resample_temperature})
        programmer = speaker(llm, plan.windows[mode])
        tester = speaker(designer, plan.designer_windows[mode]) if designer else programmer
        return Cast(programmer, speaker(warm, plan.windows[mode]), tester)

    def close(self) -> None:
        self._machinery.close()
