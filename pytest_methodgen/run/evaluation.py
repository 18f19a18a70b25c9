"""One item, from task to record: the solver answers, the judge decides, and the scorers score."""

import functools
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.config.settings import Mode
from pytest_methodgen.errors import MethodgenError, ModelUnavailableError, ProjectError, ToolError
from pytest_methodgen.judge.designed.executor import ExecutorJvms
from pytest_methodgen.metrics.causes import cause_of, unknown_name
from pytest_methodgen.metrics.recall import is_verbatim
from pytest_methodgen.prompts.renaming import Renaming
from pytest_methodgen.records import AgentRun, Cause, Judgement, Reply, Request, Task, TokenCounts, Verdict
from pytest_methodgen.results.record import Generation, Result, unmeasured
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.judging import ProjectJudge
from pytest_methodgen.run.plan import ItemStatus, Plan
from pytest_methodgen.run.prompting import Question
from pytest_methodgen.run.scoring import generation_of, result_of
from pytest_methodgen.run.solver_tools import Tools, request_for
from pytest_methodgen.solvers.built_in import BUILT_IN
from pytest_methodgen.solvers.protocol import BuiltInSolver, Solution
from pytest_methodgen.tasks.sampled import Sampled


@dataclass(frozen=True)
class Evaluation:
    """An evaluation is the outcome of one item: the status that pytest shows, and the result to store."""

    status: ItemStatus
    result: Result | None
    """The result is None if the stored one is still valid, so that nothing was done."""


class Evaluator:
    """An evaluator runs the items of one project in one process. Its JVMs start on demand, and `close` ends them."""

    def __init__(self, plan: Plan, experiment: ProjectExperiment) -> None:
        self._plan = plan
        self._experiment = experiment
        self._solvers: dict[str, BuiltInSolver] = {**BUILT_IN, **experiment.extensions.solvers}
        self._judge = ProjectJudge(experiment, plan.baseline, plan.accepted, plan.secret)
        self._executor_jvms: ExecutorJvms | None = None
        self.fatal: str | None = None
        """Once set, this message says why no further item can be measured."""
        self.is_misused = False
        """The flag is set if the cause of `fatal` is a usage error."""
        self.upcoming_items: set[tuple[int, str]] = set()
        """The set holds the index and mode of each selected item that this process has not evaluated."""

    def serve_workers(self) -> None:
        """Judge in this process for the workers of this host, with the JVMs that admission has warmed up."""
        self._judge.serve()

    def evaluate(self, index: int, mode_name: str) -> Evaluation:
        plan, sampled, mode = self._plan, self._plan.tasks[index], self._experiment.modes[mode_name]
        self.upcoming_items.discard((index, mode_name))
        try:
            self._check_task(sampled)
            question, tree = self._first_question(sampled, mode), self._experiment.tree(sampled)
        except (MethodgenError, OSError) as error:
            result = result_of(plan, index, mode, [unmeasured(str(error))])
            return Evaluation(ItemStatus.of(result), result)
        prompt_fingerprint = question.fingerprint(sampled)
        stored = plan.stored.get(mode_name, {}).get(index)
        if stored and stored.prompt_fingerprint == prompt_fingerprint:
            return Evaluation(stored, None)
        generations = []
        for repeat in range(mode.llm.num_generations):
            tools = Tools(
                plan,
                sampled,
                tree,
                mode,
                repeat,
                self._experiment.prompter,
                functools.partial(self._jvms, sampled),
                self._upcoming_requests(index, mode),
            )
            try:
                if self.fatal:
                    raise ModelUnavailableError(self.fatal)
                if mode.agent:
                    generations.append(self._agents_generation(sampled, question.task, mode, repeat))
                else:
                    generations.append(self._generation(sampled, question, mode, tools))
            except (MethodgenError, OSError) as error:
                self.fatal = str(error) if isinstance(error, ModelUnavailableError) else self.fatal
                paid = [getattr(error, "usage", {}), *(reply.usage for _, reply in tools.asked)]
                generations.append(replace(unmeasured(str(error)), reported_usage=TokenCounts.total(paid)))
            question = tools.first_question or question  # The result shows the prompt that was sent.
        result = result_of(plan, index, mode, generations, question, prompt_fingerprint)
        return Evaluation(ItemStatus.of(result), result)

    def _check_task(self, sampled: Sampled) -> None:
        project = self._experiment.project
        if self._experiment.project_fingerprint != self._plan.project_fingerprint:
            self.fatal = f"{project.source} differs from the project that the run began with. Run again."
            raise ProjectError(self.fatal)
        if sampled.why_unjudgeable:
            raise ProjectError(sampled.why_unjudgeable)
        if sampled.judged_by and sampled.judged_by != self._experiment.of(sampled).preparation.judged_by:
            raise ProjectError("This commit's dependencies or tests differ from those that admitted it. Run again.")

    def _first_question(self, sampled: Sampled, mode: Mode) -> Question:
        return self._experiment.prompter.first_question(sampled, mode, self._plan.windows[mode.name])

    def _generation(self, sampled: Sampled, question: Question, mode: Mode, tools: Tools) -> Generation:
        try:
            solution = self._solvers[mode.solver](question.task, tools)
        except Exception as error:
            if mode.solver in BUILT_IN or isinstance(error, MethodgenError | OSError):
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise ToolError(f"The solver {mode.solver} raised {error!r} at {place.filename}:{place.lineno}.") from error
        if isinstance(solution, str):
            solution = tools.solution_from(solution)
        elif not isinstance(solution, Solution):
            raise ToolError(
                f"The solver {mode.solver} gave {type(solution).__name__}. It must give its answer as text."
            )
        prompts = "\n".join(asked.with_true_names for asked, _ in tools.asked)
        generation = self._judged(sampled, solution, prompts, question.renaming)
        return replace(generation, agent=self._judged_history(sampled, solution, tools))

    def _judged(
        self, sampled: Sampled, solution: Solution, prompts: str, renaming: Renaming | None = None
    ) -> Generation:
        """Judge and score a solution, say why it is wrong, and whether it repeats the true body."""
        judgement, task = self._judgement(sampled, solution.answer), sampled.task(self._experiment.project)
        generation = generation_of(
            self._plan.settings, sampled, task, solution, judgement, self._experiment.extensions.scorers
        )
        body, cut_off = solution.answer.body or "", solution.reply.is_cut_off
        cause = cause_of(judgement, body, sampled.body, cut_off=cut_off, names=self._experiment.of(sampled).names)
        unknown = unknown_name(judgement, body, sampled.body, prompts) if cause is Cause.INVENTED_NAME else None
        if unknown and renaming:  # The names are given as the model saw and wrote them.
            right = unknown.right_name and renaming.forward(unknown.right_name)
            unknown = unknown.model_copy(update={"name": renaming.words_back(unknown.name), "right_name": right})
        verbatim = is_verbatim(body, sampled.body, prompts, same_bytecode=judgement.same_bytecode)
        return replace(generation, cause=cause, unknown_name=unknown, verbatim=verbatim)

    def _agents_generation(self, sampled: Sampled, task: Task, mode: Mode, repeat: int) -> Generation:
        outcome, settings = (
            self._experiment.of(sampled).coding_agents.run(self._plan, sampled, task, mode, repeat),
            self._plan.settings,
        )
        run = outcome.run.without(prompts=not settings.output.save_prompts, replies=not settings.output.save_responses)
        usage = {"prompt_tokens": 0, "completion_tokens": 0} | TokenCounts.total(list(map(dict, run.steps)))
        if fault := outcome.fault:
            self.fatal = fault.reason if fault.reach != "item" else None
            self.is_misused = fault.reach == "usage"
            return replace(unmeasured(fault.reason), coding_agent=run, reported_usage=usage)
        answer, latency = (
            outcome.answer(self._experiment.tree(sampled)),
            sum(step.latency_ms for step in run.steps),
        )
        reply = Reply(text=answer.body or "", usage=usage, latency_ms=latency, warnings=outcome.warnings)
        prompts = "\n".join(step.prompt or "" for step in outcome.run.steps)
        return replace(self._judged(sampled, Solution(reply, answer), prompts), coding_agent=run)

    def _judgement(self, sampled: Sampled, answer: Answer, *, verdict_only: bool = False) -> Judgement:
        judgement = self._judge.judge(sampled, answer, verdict_only=verdict_only)
        if judgement.verdict is Verdict.NOT_MEASURED:
            raise ToolError(judgement.reason)
        return judgement

    def _judged_history(self, sampled: Sampled, solution: Solution, tools: Tools) -> AgentRun | None:
        """Judge an agent loop's rounds and its tests. That happens only now, so the loop can learn nothing from it."""
        if (run := solution.agent) is None:
            return None
        answers = (solution.round_answers[one.answer] for one in run.rounds)
        verdicts = (self._judgement(sampled, answer, verdict_only=True).verdict for answer in answers)
        rounds = (one.model_copy(update={"verdict": own}) for one, own in zip(run.rounds, verdicts, strict=True))
        tests, output = run.tests, self._plan.settings.output
        if tests and solution.designed_tests:
            tests = tests.model_copy(update=dict(tools.executor.appraise(solution.designed_tests)))
        run = run.model_copy(update={"rounds": tuple(rounds), "tests": tests})
        return run.without(prompts=not output.save_prompts, replies=not output.save_responses)

    def _upcoming_requests(self, index: int, current: Mode) -> Iterator[Request]:
        """Yield the requests of this task's other single-request items, which an embedded model answers together."""
        for mode in self._experiment.modes.values():
            waits = (index, mode.name) in self.upcoming_items and index not in self._plan.stored.get(mode.name, {})
            if mode.solver == current.solver == "single" and mode.llm == current.llm and (waits or mode is current):
                with suppress(Exception):  # A prompt that cannot be made is reported by its own item.
                    question = self._first_question(self._plan.tasks[index], mode)
                    yield from (request_for(self._plan, mode, question, n) for n in range(mode.llm.num_generations))

    def _jvms(self, sampled: Sampled) -> ExecutorJvms:
        experiment = self._experiment.of(sampled)
        if self._executor_jvms is None or self._executor_jvms.project is not experiment.project:
            self._close_executor()
            baseline = experiment.preparation.baseline if sampled.commit else self._plan.baseline
            launches = baseline.launches if baseline else {}
            self._executor_jvms = ExecutorJvms(
                experiment.project, experiment.containment, launches, not_before=self._plan.not_before
            )
        return self._executor_jvms

    def close(self) -> None:
        self._judge.close()
        self._close_executor()

    def _close_executor(self) -> None:
        if self._executor_jvms:
            self._executor_jvms.close()
            self._executor_jvms = None
