"""From samples to the numbers that every report shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pytest_methodgen.metrics.pass_at_k import pass_at_k
from pytest_methodgen.records import Sample, UsedTests, Verdict
from pytest_methodgen.reports.agents import AgentSummary, summarize_agents
from pytest_methodgen.reports.comparisons import Comparison, Finding, compare, findings, mode_pairs
from pytest_methodgen.reports.slices import Slice, gains_by_coverage, slices
from pytest_methodgen.reports.values import TITLES, Spread, by_method, main_metric, measured, spread, values_of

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
    sample_count: int
    """Methods with at least one measured generation."""
    stored_count: int
    generation_count: int
    metrics: Mapping[str, Spread | None]
    pass_at_k: Mapping[int, Spread]
    verdicts: Mapping[Verdict, int]
    """Generations per verdict, without the verdicts that did not occur."""
    cut_off: int
    oracle: bool
    degraded: bool
    """Whether its hybrid retriever ran without the embedding model."""
    agents: AgentSummary | None
    unshuffled: int
    """Methods whose shuffled order could not differ from the true one."""

    @property
    def pass_at_1(self) -> float | None:
        return self.pass_at_k[1].mean if 1 in self.pass_at_k else None

    @property
    def not_measured(self) -> int:
        return self.verdicts.get(Verdict.NOT_MEASURED, 0)

    def label(self, name: str) -> str:
        return f"{name} (oracle)" if self.oracle else f"{name} (degraded)" if self.degraded else name


@dataclass(frozen=True)
class Summary:
    baseline: str
    modes: Mapping[str, ModeSummary]
    metric: str
    """The one that findings and slices are about."""
    comparisons: Mapping[str, Sequence[Comparison]]
    """By metric."""
    findings: Sequence[Finding]
    slices: Sequence[Slice]
    retrieval_gains: Sequence[Comparison]
    tests: UsedTests | None = None
    """It is None where no tests ran, or where the results do not say."""


def summarize(
    samples: Sequence[Sample], modes: Sequence[str], baseline: str, tests: UsedTests | None = None
) -> Summary:
    """Samples of other modes are left out."""
    by_mode = {mode: [sample for sample in samples if sample.mode == mode] for mode in modes}
    summaries = {mode: _summarize_mode(own) for mode, own in by_mode.items()}
    metric, pairs = main_metric([sample for own in by_mode.values() for sample in own]), mode_pairs(by_mode, baseline)
    comparisons = {name: compare(pairs, name) for name in TITLES}
    return Summary(
        baseline=baseline,
        modes=summaries,
        metric=metric,
        comparisons=comparisons,
        findings=findings(modes, comparisons[metric], {name: mode.label(name) for name, mode in summaries.items()}),
        slices=list(slices(by_mode, metric)),
        retrieval_gains=gains_by_coverage(by_mode, baseline, metric),
        tests=tests,
    )


def _summarize_mode(samples: Sequence[Sample]) -> ModeSummary:
    generations = [generation for sample in samples for generation in sample.generations]
    verdicts = Counter(generation.verdict for generation in generations)
    return ModeSummary(
        sample_count=sum(bool(measured(sample)) for sample in samples),
        stored_count=len(samples),
        generation_count=len(generations),
        metrics={name: spread(by_method(samples, name), name) for name in METRICS},
        pass_at_k=_pass_rates(samples),
        verdicts={verdict: verdicts[verdict] for verdict in Verdict if verdicts[verdict]},
        cut_off=sum(generation.cut_off for generation in generations),
        oracle=any(sample.oracle for sample in samples),
        degraded=any(sample.retrieval_degraded for sample in samples),
        agents=summarize_agents(samples),
        unshuffled=sum(sample.shuffle_differs is False for sample in samples),
    )


def _pass_rates(samples: Sequence[Sample]) -> dict[int, Spread]:
    results = {sample.method_id: values_of(sample, "test_pass") for sample in samples}
    rates = {}
    for k in range(1, max(map(len, results.values()), default=0) + 1):
        estimates = {
            method: pass_at_k(len(passes), int(sum(passes)), k) for method, passes in results.items() if passes
        }
        rates[k] = spread({method: rate for method, rate in estimates.items() if rate is not None}, "test_pass")
    return {k: rate for k, rate in rates.items() if rate}
