"""The few plain sentences with which every report opens: who solved most, what to choose, and what weakens that."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_methodgen.metrics.choice import Choice, choose
from pytest_methodgen.metrics.inference import PairedDifference, ProjectsAre, paired_difference
from pytest_methodgen.records import HIDDEN_LITERAL, Verdict
from pytest_methodgen.reports.comparisons import labelled, labels_of, plural
from pytest_methodgen.reports.usage import money
from pytest_methodgen.reports.values import by_task, observations
from pytest_methodgen.results.record import Generation, Result, TaskKey

_MOST_NAMED = 4
_TOO_EASY = 0.95
_SIGN_OF_RECALL = 0.1
_LABELS = {
    "unsealed": "ran without a sandbox, and so could read the project's own code",
    "tests visible": "could read the tests that judged it",
    "release visible": "could read a compiled release of the project",
}


@dataclass(frozen=True)
class Entrant:
    """One mode, on the tasks that all have measured. Its cost, tokens and time are those of one attempt at a task."""

    name: str
    solved: float
    tasks: int
    cost: float | None
    tokens: float | None
    seconds: float

    @property
    def rate(self) -> float:
        return self.solved / self.tasks

    @property
    def count(self) -> str:
        return f"{round(self.solved, 1):g} of {self.tasks}"

    @property
    def cost_of_a_success(self) -> str:
        return money(self.cost / self.rate) if self.cost is not None and self.solved else ""

    @property
    def time_of_a_success(self) -> str:
        return _duration(self.seconds / self.rate) if self.seconds and self.solved else ""


@dataclass(frozen=True)
class Decision:
    finding: str
    """This is the one sentence to act on."""
    reason: str = ""
    entrants: Sequence[Entrant] = ()
    """The best comes first."""
    doubts: Sequence[str] = ()
    currency: str = ""

    @property
    def standing(self) -> str:
        """Say who solved the most, and at what price."""

        def told(one: Entrant) -> str:
            spent = " and ".join(filter(None, (one.time_of_a_success, self.priced(one.cost_of_a_success))))
            return f"{one.count} tasks ({one.rate:.0%})" + f", at {spent} for each solved task" * bool(spent)

        if not self.entrants:
            return ""
        first, *others = self.entrants[:_MOST_NAMED]
        most = " the most:" * bool(others and others[0].solved < first.solved)
        return " ".join(
            [f"{first.name} solved{most} {told(first)}.", *(f"{one.name} solved {told(one)}." for one in others)]
        )

    def priced(self, amount: str) -> str:
        return amount and (f"{self.currency}{amount}" if self.currency else f"a cost of {amount}")

    @property
    def paragraphs(self) -> list[str]:
        doubts = f"What weakens this: {' '.join(self.doubts)}" if self.doubts else ""
        return list(filter(None, (f"{self.finding} {self.reason}".strip(), self.standing, doubts)))


def decide(
    by_mode: Mapping[str, Sequence[Result]], projects_are: ProjectsAre, margin: float, currency: str
) -> Decision:
    """Decide among the modes that a team could use. An oracle, or the control with other names, is none."""
    usable = {name: own for name, own in by_mode.items() if not any(r.prompt.oracle or r.prompt.renamed for r in own)}
    passes = {name: own for name, results in usable.items() if (own := by_task(results, "test_pass"))}
    if not (shared := set[TaskKey].intersection(*map(set, passes.values())) if passes else set()):
        reason = "No task has a test result in every mode that you could use." if usable else _ONLY_ORACLES
        return Decision("We cannot tell which to choose.", reason)
    several = len({by_mode[name][0].model for name in passes}) > 1
    names = {name: _name(name, by_mode[name], with_model=several) for name in passes}
    entrants = {name: _entrant(names[name], by_mode[name], passes[name], shared) for name in passes}
    ranked = sorted(entrants.values(), key=lambda one: -one.solved)
    doubts = list(_doubts({names.get(name, name): own for name, own in usable.items()}, ranked))
    if len(entrants) == 1:
        reason = "Add a mode with another model or agent." + f" {_ORACLES}" * (len(usable) < len(by_mode))
        return Decision("There is nothing to choose between.", reason, ranked, doubts, currency)

    def paired(one: str, other: str) -> PairedDifference:
        observed, projects = observations({key: passes[one][key] - passes[other][key] for key in shared}, projects_are)
        return paired_difference(observed, is_rate=True, projects=projects)

    choice = choose({name: one.rate for name, one in entrants.items()}, paired, margin)
    attempts = [fmean(len(one.generations) for one in by_mode[name]) for name in choice.contenders]
    priced = Decision("", currency=currency).priced
    finding, reason = _in_words(choice, [entrants[name] for name in choice.contenders], attempts, margin, priced)
    return Decision(finding, reason, ranked, doubts, currency)


_ORACLES = "An oracle, which is shown part of the answer, is never a choice."
_ONLY_ORACLES = f"Add a mode that you could use. {_ORACLES}"


def _name(name: str, results: Sequence[Result], *, with_model: bool) -> str:
    model = results[0].model
    return labelled(name, [model] * bool(with_model and model and model != name))


def _entrant(name: str, results: Sequence[Result], passes: Mapping[TaskKey, float], tasks: set[TaskKey]) -> Entrant:
    usages = [one.usage for result in results if result.key in tasks for one in result.measured]

    def mean(values: Sequence[float | None]) -> float | None:
        return None if None in values else fmean(value or 0 for value in values)

    tokens = [None if one.input_tokens is None else one.input_tokens + (one.output_tokens or 0) for one in usages]
    solved, seconds = math.fsum(passes[key] for key in tasks), fmean(one.solver_ms for one in usages) / 1000
    return Entrant(name, solved, len(tasks), mean([one.cost for one in usages]), mean(tokens), seconds)


def _in_words(
    choice: Choice, own: Sequence[Entrant], attempts: Sequence[float], margin: float, priced: Callable[[str], str]
) -> tuple[str, str]:
    names, within = _listed([one.name for one in own]), f"{margin * 100:g} tasks in 100"
    if choice.finding == "better":
        return f"Choose {names}: it is better.", "Its lead over every other is too large to be chance."
    if choice.finding == "equal":
        reason = f"{names} are equally good, to within {within}."
        measures = {"is cheaper": "cost", "uses fewer tokens": "tokens", "is quicker": "seconds"}
        for words, field in measures.items():
            values = [getattr(one, field) for one in own]
            if None not in values and len(set(values)) > 1:
                least, following = sorted(values)[:2]
                saving = f" The choice saves {1 - least / following:.0%} against the next." if least < following else ""
                return f"Choose {own[values.index(least)].name}: it is as good, and {words}.", reason + saving
        return f"Choose {own[0].name}, or whichever costs you less: they are as good.", reason
    runs = [(one, count * choice.more_tasks) for one, count in zip(own, attempts, strict=True)]
    cost = None if any(one.cost is None for one in own) else sum((one.cost or 0) * count for one, count in runs)
    seconds = sum(one.seconds * count for one, count in runs)
    spent = " and ".join(
        filter(None, (f"{_duration(seconds)} of the models' time" * bool(seconds), priced(money(cost))))
    )
    return (
        "We cannot tell yet which to choose.",
        f"The sample is too small to tell {names} apart, or to show that they are equal to within {within}. "
        f"It would take about {choice.more_tasks} more tasks" + (f", at {spent}." if spent else "."),
    )


def _doubts(modes: Mapping[str, Sequence[Result]], ranked: Sequence[Entrant]) -> Iterator[str]:
    def counted(holds: Callable[[Generation], object]) -> str:
        counts = {name: sum(bool(holds(g)) for one in own for g in one.generations) for name, own in modes.items()}
        return _listed([f"{count} of {name}" for name, count in counts.items() if count])

    results = [result for own in modes.values() for result in own]
    if lost := counted(lambda one: one.verdict is Verdict.NOT_MEASURED):
        yield f"Answers that we could not measure: {lost}."
    if left_out := len({result.key for result in results}) - ranked[0].tasks:
        yield f"We left out {plural(left_out, 'task')} for which not all have a result."
    if stopped := counted(lambda one: one.cut_off or one.usage.stop in ("time_limit", "token_budget")):
        yield f"Answers that a limit cut short: {stopped}."
    for label, words in _LABELS.items():
        if names := [name for name, own in modes.items() if label in labels_of(own)]:
            yield f"{_listed(names)} {words}."
    if unfair := len({result.key for result in results if HIDDEN_LITERAL in result.labels}):
        yield f"The tests of {plural(unfair, 'task')} demand a text or a number that nobody could guess."
    repeats = [one.verbatim for result in results for one in result.measured if one.verbatim is not None]
    if sum(repeats) > _SIGN_OF_RECALL * len(repeats):
        yield f"{sum(repeats)} of {len(repeats)} long answers repeat the project's own code, which may be memorised."
    if differing := counted(lambda one: one.judgement.witness and not one.judgement.accepted):
        yield f"Answers that pass the tests, but behave unlike the project's own code: {differing}."
    if ranked[1:] and ranked[1].rate >= _TOO_EASY:
        yield "These tasks are too easy to tell the best apart. Features or commits are harder."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 90 else ("s", 1)
    return f"{seconds / size:.{2 if seconds < 0.095 else int(seconds / size < 10)}f} {unit}"
