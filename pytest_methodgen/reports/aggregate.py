"""From results to the numbers that every report shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from pytest_methodgen.metrics.inference import ProjectsAre
from pytest_methodgen.metrics.pass_at_k import pass_at_k
from pytest_methodgen.records import Behaviour, Provenance, UsedTests, Verdict
from pytest_methodgen.reports.agents import AgentSummary, summarize_agents
from pytest_methodgen.reports.causes import CauseSummary, summarize_causes
from pytest_methodgen.reports.comparisons import (
    Comparison,
    Finding,
    compare,
    findings,
    labelled,
    labels_of,
    mode_pairs,
    questioned,
)
from pytest_methodgen.reports.contamination import Contamination, summarize_contamination
from pytest_methodgen.reports.decision import Decision
from pytest_methodgen.reports.slices import Slice, gains_by_coverage, slices
from pytest_methodgen.reports.usage import UsageSummary, summarize_usage
from pytest_methodgen.reports.values import TITLES, Spread, by_task, main_metric, plugin_scores, spread, values_of
from pytest_methodgen.results.record import Result

UNSEALED = "unsealed"

# The original pipeline's fields, in its order, and then ours.
METRICS = (
    "em",
    "es",
    "iou",
    "lcs_length",
    "lcs_ratio",
    "lcs_no_ident_length",
    "lcs_no_ident_ratio",
    "codebleu",
    "compilable",
    "test_pass",
    "recall_at_k",
    "api_coverage_at_k",
    "mrr",
    "retrieval_precision_at_k",
    "retrieval_ndcg_at_k",
    "retrieval_type_iou",
    "owner_type_recall",
    "project_api_coverage",
)


@dataclass(frozen=True)
class ModeSummary:
    """A mode's summary holds its counts, mean scores and pass rates over all its tasks."""

    model: str
    approach: str
    sample_count: int
    """This many methods have at least one measured generation."""
    stored_count: int
    generation_count: int
    metrics: Mapping[str, Spread | None]
    pass_at_k: Mapping[int, Spread]
    verdicts: Mapping[Verdict, int]
    """Each verdict that occurred maps to its number of generations."""
    cut_off: int
    oracle: bool
    degraded: bool
    """The flag is set if the mode's hybrid retriever ran without the embedding model."""
    agents: AgentSummary | None
    unshuffled: int
    """For this many methods, the shuffled order could not differ from the true one."""
    strict_pass_at_k: Mapping[int, Spread] = field(default_factory=dict)
    behaviours: Mapping[Behaviour, int] = field(default_factory=dict)
    """Each behaviour that occurred maps to its number of passes."""
    accepted: int = 0
    """The user has accepted this many of the differences."""
    lost_comparisons: int = 0
    agreements: Sequence[float] = ()
    """Each pass that was compared agrees with the true body on this share of its calls."""
    labels: tuple[str, ...] = ()
    usage: UsageSummary | None = None

    @property
    def differing(self) -> int:
        """Return the number of passes that differ from the true body, without those that were accepted."""
        return self.behaviours.get(Behaviour.DIVERGES, 0) - self.accepted

    @property
    def agreement(self) -> float | None:
        return fmean(self.agreements) if self.agreements else None

    @property
    def checked_share(self) -> float | None:
        """Return the share of the passes that could be compared with the true body."""
        passes = sum(self.behaviours.values())
        return 1 - self.behaviours.get(Behaviour.UNCHECKED, 0) / passes if passes else None

    @property
    def higher_rates(self) -> dict[str, Spread]:
        """Return pass@k for each k above 1, each followed by its strict rate."""
        kinds = {"pass": self.pass_at_k, "strict pass": self.strict_pass_at_k}
        return {f"{name}@{k}": own[k] for k in self.pass_at_k if k > 1 for name, own in kinds.items() if k in own}

    @property
    def pass_at_1(self) -> float | None:
        return self.pass_at_k[1].mean if 1 in self.pass_at_k else None

    @property
    def not_measured(self) -> int:
        return self.verdicts.get(Verdict.NOT_MEASURED, 0)

    def label(self, name: str) -> str:
        return labelled(name, ("oracle",) * self.oracle + self.limits)

    @property
    def limits(self) -> tuple[str, ...]:
        """Return the words that go with the mode's name even in the original pipeline's table."""
        return ("degraded",) * self.degraded + self.labels


@dataclass(frozen=True)
class Summary:
    """A summary holds the figures that every report shows. `summarize` makes it from a run's results."""

    baseline: str
    modes: Mapping[str, ModeSummary]
    metric: str
    """The findings and slices are about this metric."""
    comparisons: Mapping[str, Sequence[Comparison]]
    """The comparisons are grouped by metric."""
    findings: Sequence[Finding]
    slices: Sequence[Slice]
    retrieval_gains: Sequence[Comparison]
    projects: Sequence[Provenance] = ()
    """The results are about these projects, as far as they say so."""
    by_project: Mapping[str, "Summary"] = field(default_factory=dict)
    """If the summary pools several projects, each has its own summary here."""
    failed_projects: Mapping[str, str] = field(default_factory=dict)
    questioned: Sequence[str] = ()
    """The findings may be about these modes."""
    causes: Mapping[str, CauseSummary] = field(default_factory=dict)
    contamination: Mapping[str, Contamination] = field(default_factory=dict)
    projects_are: ProjectsAre = "all"
    kind: str = "method"
    decision: Decision | None = None
    prices: str | None = None
    """This says which table the costs come from."""

    @property
    def opening(self) -> list[str]:
        """Return the paragraphs with which every report opens."""
        return self.decision.paragraphs if self.decision else []

    @property
    def column(self) -> str:
        """Return the heading of a column that counts tasks."""
        return f"{self.kind.capitalize()}s"

    @property
    def unsealed(self) -> list[str]:
        """List the modes of which any sample was made without a sandbox."""
        return [name for name, mode in self.modes.items() if UNSEALED in mode.labels]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(mode.model for mode in self.modes.values() if mode.model))

    @property
    def tests(self) -> UsedTests | None:
        """Return the tests that decided the verdicts, of all projects together."""
        own = [project.tests for project in self.projects if project.tests]
        left_out = tuple(test for tests in own for test in tests.left_out)
        opened = tuple(name for tests in own for name in tests.sandbox_opened_for)
        green = sum(tests.green for tests in own)
        return UsedTests(green=green, left_out=left_out, sandbox_opened_for=opened) if own else None


def summarize(
    results: Sequence[Result],
    modes: Sequence[str],
    baseline: str,
    projects: Sequence[Provenance] = (),
    failed_projects: Mapping[str, str] | None = None,
    projects_are: ProjectsAre = "all",
) -> Summary:
    """Summarise the results of these modes, and leave out those of any other."""
    by_mode = {mode: [result for result in results if result.mode == mode] for mode in modes}
    used = [result for own in by_mode.values() for result in own]
    metric, pairs, added = main_metric(used), mode_pairs(by_mode, baseline), plugin_scores(used)
    is_strict, after = any(values_of(result, "strict_pass") for result in used), METRICS.index("test_pass") + 1
    kind = used[0].task.kind if used else "method"
    names = (
        *METRICS[:after],
        *["strict_pass"] * is_strict,
        *["target_pass"] * (kind != "method"),
        *METRICS[after:],
        *added,
    )
    summaries = {mode: summarize_mode(own, names, projects_are) for mode, own in by_mode.items()}
    comparisons = {name: compare(pairs, name, projects_are) for name in (*TITLES, *added)}
    return Summary(
        baseline=baseline,
        modes=summaries,
        metric=metric,
        comparisons=comparisons,
        findings=findings(
            questioned(by_mode), comparisons[metric], {name: mode.label(name) for name, mode in summaries.items()}
        ),
        slices=list(slices(by_mode, metric, projects_are)),
        retrieval_gains=gains_by_coverage(by_mode, baseline, metric, projects_are),
        projects=projects,
        by_project={
            project.name: summarize(
                [one for one in used if one.task.project == project.name], modes, baseline, [project]
            )
            for project in (projects if len(projects) > 1 else ())
        },
        failed_projects=failed_projects or {},
        questioned=questioned(by_mode),
        causes={
            mode: summarize_causes(own, by_mode.get(baseline) if mode != baseline else None)
            for mode, own in by_mode.items()
            if own
        },
        contamination={
            mode: summarize_contamination(own, metric, projects_are) for mode, own in by_mode.items() if own
        },
        projects_are=projects_are,
        kind=kind,
    )


def summarize_mode(results: Sequence[Result], metrics: Sequence[str], projects_are: ProjectsAre) -> ModeSummary:
    generations = [generation for result in results for generation in result.generations]
    verdicts = Counter(generation.verdict for generation in generations)
    judgements = [generation.judgement for generation in generations]
    behaviours = Counter(one.behaviour for one in judgements)
    return ModeSummary(
        model=results[0].model if results else "",
        approach=results[0].approach if results else "",
        sample_count=sum(bool(result.measured) for result in results),
        stored_count=len(results),
        generation_count=len(generations),
        metrics={name: spread(by_task(results, name), name, projects_are) for name in metrics},
        pass_at_k=_pass_rates(results, "test_pass", projects_are),
        strict_pass_at_k=_pass_rates(results, "strict_pass", projects_are),
        behaviours={behaviour: behaviours[behaviour] for behaviour in Behaviour if behaviours[behaviour]},
        accepted=sum(one.accepted for one in judgements),
        lost_comparisons=sum(one.comparison_lost for one in judgements),
        agreements=[one.agreement for one in judgements if one.agreement is not None],
        verdicts={verdict: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
        cut_off=sum(generation.cut_off for generation in generations),
        oracle=any(result.prompt.oracle for result in results),
        degraded=any(result.prompt.retrieval_degraded for result in results),
        agents=summarize_agents(results),
        labels=labels_of(results),
        usage=summarize_usage(results),
        unshuffled=sum(result.prompt.shuffle_differs is False for result in results),
    )


def _pass_rates(results: Sequence[Result], metric: str, projects_are: ProjectsAre) -> dict[int, Spread]:
    passes = {result.key: own for result in results if (own := values_of(result, metric))}
    rates = {}
    for k in range(1, max(map(len, passes.values()), default=0) + 1):
        estimates = {task: pass_at_k(len(own), int(sum(own)), k) for task, own in passes.items()}
        rates[k] = spread({task: rate for task, rate in estimates.items() if rate is not None}, metric, projects_are)
    return {k: rate for k, rate in rates.items() if rate}
