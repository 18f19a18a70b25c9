"""Sampling features that share no method, and admitting them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_methodgen.config.settings import DatasetSettings
from pytest_methodgen.project.methods import Method, ranked
from pytest_methodgen.tasks.admission import Decide, Decision
from pytest_methodgen.tasks.features import Feature, FeatureGraph
from pytest_methodgen.tasks.filters import Filter
from pytest_methodgen.tasks.sampled import class_of
from pytest_methodgen.tasks.task_set import Funnel

_FOR_EVERY_MEMBER = ("dataset.exclude", "extraction.exclude_categories")


@dataclass
class FeatureSampler:
    """A sampler plans as if every method were admitted, checks what the plan rests on, and plans again.

    So the checks run on all cores, and the sample is that of checking one by one.
    """

    graph: FeatureGraph
    settings: DatasetSettings
    filters: Sequence[Filter]
    decide_leads: Decide
    decide_members: Decide
    decide_features: Callable[[Sequence[Feature]], list[Decision]]
    _leads: dict[str, Decision] = field(default_factory=dict)
    _members: dict[str, Decision] = field(default_factory=dict)
    _features: dict[Feature, Decision] = field(default_factory=dict)

    def sample(self, funnel: Funnel) -> tuple[list[Feature], dict[str, Decision]]:
        """Return the features, and why each other method that was tried leads none."""
        sizes = sorted(lead.statement_count for lead in funnel.left)
        long = sizes[len(sizes) * 3 // 4]  # Strong models pass the features that grow from short methods.
        leads = sorted(ranked(funnel.left, self.settings.random_seed), key=lambda lead: lead.statement_count < long)
        while not self._is_checked((found := self._plan(leads))[0]):
            pass
        features, rejected = found
        for key, count in Counter(str(decision.filter) for decision in rejected.values()).items():
            funnel.dropped[key] = funnel.dropped.get(key, 0) + count
        if not features:
            method_id, last = max(rejected.items(), key=lambda item: item[1].filter == "dataset.feature_size")
            raise funnel.emptied_by(str(last.filter), f" ({method_id}: {last.reason})")
        funnel.dropped["dataset.sample_count"] = len(leads) - len(features) - len(rejected)
        return features, rejected

    def _is_checked(self, features: Sequence[Feature]) -> bool:
        """Tell whether all is known of a plan. If not, make the cheapest checks that it lacks."""
        if members := [one for own in features for one in own.stubs[1:] if one.method_id not in self._members]:
            self._members |= zip((one.method_id for one in members), self.decide_members(members), strict=True)
        elif leads := [own.stubs[0] for own in features if own.stubs[0].method_id not in self._leads]:
            self._leads |= zip((one.method_id for one in leads), self.decide_leads(leads), strict=True)
        elif new := [feature for feature in features if feature not in self._features]:
            self._features |= zip(new, self.decide_features(new), strict=True)
        else:
            return True
        return False

    def _plan(self, leads: Sequence[Method]) -> tuple[list[Feature], dict[str, Decision]]:
        """Take features of about the wanted size first, and smaller ones only if the sample is not full."""
        size, features, rejected, taken = self.settings.feature_size, list[Feature](), dict[str, Decision](), set[str]()
        for least in (size - size // 3, max(2, size // 2)):
            for lead in leads:
                if len(features) == self.settings.sample_count:
                    return features, rejected
                if any(lead is feature.stubs[0] for feature in features):
                    continue
                if isinstance(found := self._feature_of(lead, least, features, taken), Decision):
                    rejected[lead.method_id] = found
                else:
                    rejected.pop(lead.method_id, None)
                    features.append(found)
                    taken |= {method.method_id for method in found.methods}
        return features, rejected

    def _feature_of(self, lead: Method, least: int, earlier: Sequence[Feature], taken: set[str]) -> Feature | Decision:
        def may_join(method: Method) -> bool:
            is_kept = all(rule.keeps(method) for rule in self.filters if rule.key in _FOR_EVERY_MEMBER)
            is_tested = self._members.get(method.method_id, Decision(tested=True)).tested
            return is_kept and is_tested and method.method_id not in taken

        def is_preferred(method: Method) -> bool:
            return all(rule.keeps(method) for rule in self.filters if rule.key.startswith("extraction."))

        if lead.method_id in taken:
            return Decision(filter="in_a_feature", reason="it is part of another method's feature")
        siblings = sum(class_of(one.stubs[0].method_id) == class_of(lead.method_id) for one in earlier)
        if siblings == self.settings.max_per_class:
            return Decision(filter="dataset.max_per_class", reason="its class has enough tasks")
        if (known := self._leads.get(lead.method_id)) and known.filter:
            return known
        feature = self.graph.grown(lead, self.settings.feature_size, may_join, is_preferred)
        if len(feature.stubs) < least:
            reason = f"only {len(feature.stubs) - 1} free methods work with it, and run in the same test class"
            return Decision(filter="dataset.feature_size", reason=reason)
        return known if (known := self._features.get(feature)) and known.filter else feature
