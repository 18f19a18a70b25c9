"""Reusing the survey of a project as it was before an edit, for the test classes that the edit cannot reach."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.judge.baseline import Baseline, ClassKey, GreenClass
from pytest_methodgen.judge.coverage import ClassCoverage, Coverage, Probe
from pytest_methodgen.judge.fast.ordering import sharing_state
from pytest_methodgen.project.build import Project
from pytest_methodgen.records import Record


class Survey(Record):
    """A survey holds what the one study of the untouched project found: its baseline and its coverage."""

    baseline: Baseline
    coverage: Coverage
    test_classes: tuple[ClassKey, ...] = ()
    """The build runs these classes, whether or not they are green."""
    files: dict[str, int | None] = {}
    """These are the checksums of the built project's files."""
    earlier_cache: Path | None = None
    """Part of this survey comes from the one in that folder."""


@dataclass(frozen=True)
class EarlierSurvey:
    """This is the survey from before an edit, with the test classes that the edit leaves as they were."""

    survey: Survey
    cache: Path
    untouched: frozenset[ClassKey]

    @property
    def to_repeat(self) -> list[ClassKey]:
        return [key for key in self.survey.test_classes if key not in self.untouched]

    def coverage(self, probes: Sequence[Probe]) -> list[ClassCoverage]:
        """Return the coverage of the untouched classes, in the numbers of today's `probes`."""
        today = {probe.method: number for number, probe in enumerate(probes)}
        numbers = {number: today.get(probe.method) for number, probe in enumerate(self.survey.coverage.probes)}

        def renumbered(hit: frozenset[int]) -> frozenset[int]:
            return frozenset(number for old in hit if (number := numbers[old]) is not None)

        sets = ("entered", "outside_units", "in_initialisers", "cached")
        return [
            kind.model_copy(
                update={"units": tuple(map(renumbered, kind.units))}
                | {name: renumbered(getattr(kind, name)) for name in sets}
            )
            for kind in self.survey.coverage.classes
            if kind.key in self.untouched
        ]

    def completed(self, partial: Survey) -> Survey | None:
        """Add the untouched classes to a survey of the others, or return None if that one casts doubt on them."""
        old, new = self.survey.baseline, partial.baseline
        classes = {green.key: green for green in old.classes if green.key in self.untouched}
        classes |= {green.key: green for green in new.classes}
        # A test may have turned red only because it now ran without the other classes.
        has_lost = any(green.key not in classes or classes[green.key].count < green.count for green in old.classes)
        if has_lost or not _is_plain(new):
            return None
        repeated = tuple(f"{name}{mark}" for _, name in self.to_repeat for mark in ".$")
        skipped = (one for one in old.left_out if one.kind == "skipped" and not f"{one.test}.".startswith(repeated))
        merged = {
            "classes": tuple(classes[key] for key in self.survey.test_classes if key in classes),
            "left_out": (*new.left_out, *(one for one in skipped if one not in new.left_out)),
            "launches": old.launches | new.launches,
            "seconds": max(old.seconds, new.seconds),
        }
        known = {"test_classes": self.survey.test_classes, "earlier_cache": self.cache}
        is_same_suite = classes.keys() <= set(self.survey.test_classes)
        baseline = new.model_copy(update=merged)
        if not is_same_suite or not self.untouched.isdisjoint(_sharing_state(baseline)):
            return None
        return partial.model_copy(update=known | {"baseline": baseline})


def earlier_survey(project: Project, marker: Path) -> EarlierSurvey | None:
    """Find the latest survey of the same project, if the edit since then has changed only the code of some classes.

    Each survey leaves a `marker` that names its file. Markers have the same name if only the project's files differ.
    """
    markers = list(project.cache.parent.glob(f"*/{marker.name}"))
    if not markers or marker in markers or project.model.run_by_steps:
        return None
    latest = max(markers, key=lambda path: path.stat().st_mtime)
    try:
        text = latest.with_name(latest.read_text()).read_text(encoding="utf-8")
        survey = Survey.model_validate_json(relocated(text, latest.parent, project.cache))
    except (OSError, ValueError):
        return None
    if not _is_plain(survey.baseline) or (changed := _changed_classes(project, survey)) is None:
        return None
    green = {one.key: one for one in survey.baseline.classes}
    untouched = {kind.key for kind in survey.coverage.classes if _is_untouched(green.get(kind.key), kind, changed)}
    untouched -= set(_sharing_state(survey.baseline))
    if untouched == set(survey.test_classes):  # One class still shows that the build works.
        untouched.remove(min(untouched, key=lambda key: green[key].seconds))
    return EarlierSurvey(survey, latest.parent, frozenset(untouched)) if untouched else None


def relocated(text: str, old: Path, new: Path) -> str:
    """Return JSON with its paths into one folder turned into paths into another."""
    before, after = (json.dumps(str(folder), ensure_ascii=False)[1:-1] for folder in (old, new))
    return text.replace(before, after)


def _sharing_state(baseline: Baseline) -> list[ClassKey]:
    return sharing_state(baseline.footprints, baseline.launches)


def _is_plain(baseline: Baseline) -> bool:
    """Tell whether each class's result stands on its own, whatever the other classes and the build's steps do."""
    troubles = (baseline.lost_classes, baseline.failing_modules, baseline.fallback_reasons, baseline.special_suites)
    is_arranged = any(launch.needs_confirming for launch in baseline.launches.values())
    return not (any(troubles) or is_arranged or baseline.crashed or baseline.needs_whole_suite)


def _is_untouched(green: GreenClass | None, coverage: ClassCoverage, changed: set[str]) -> bool:
    is_steady = green is not None and not (green.left_out or green.red_twins)
    is_seen = green is not None and green.isolated is not None and not green.isolated.opaque
    return is_steady and is_seen and not (coverage.read or coverage.scans) and changed.isdisjoint(coverage.loaded)


def _changed_classes(project: Project, survey: Survey) -> set[str] | None:
    """Return the top-level classes whose bytecode differs, or None if anything else does or a test may be new."""
    before, now = survey.files, project.built_files
    tests, changed = {name for _, name in survey.test_classes}, set()
    for name in (name for name in before.keys() | now.keys() if before.get(name) != now.get(name)):
        path = project.built_top / name
        step = next((step for step in project.model.compilations if step.output in path.parents), None)
        if path.suffix == ".java" and step is None and name in before and name in now:
            continue
        if step is None or path.suffix != ".class" or path.stem.endswith("-info"):
            return None
        own = ".".join(path.relative_to(step.output).with_suffix("").parts)
        is_new_or_gone = "$" not in own and not (name in before and name in now)
        if is_new_or_gone or (step.is_test and own.partition("$")[0] not in tests):
            return None
        changed.add(own.partition("$")[0])
    return changed
