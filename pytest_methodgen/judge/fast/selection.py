"""Choosing which tests of a class a candidate runs, and in which kind of class loader and JVM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pytest_methodgen.judge.baseline import Baseline, ClassKey, Isolated, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.runner import LONG_SECONDS, Loader

_WORTH_WATCHING_SECONDS = 0.3
"""Part of a class takes a watched loader of its own, which pays only if it saves this long."""

JvmKind = Literal["warm", "new", "optimising"]
"""A warm JVM serves many candidates. The other two serve one attempt, and the last has the build's own JIT."""


@dataclass(frozen=True)
class Selection:
    """A selection is what one launch runs: a whole class, or some of its units."""

    key: ClassKey
    units: tuple[str, ...]
    count: int | None
    seconds: float
    loader: Loader = "shared"
    jvm: JvmKind = "warm"


class Selector:
    """A selector turns what the survey knows of a method's tests into selections. It runs nothing."""

    def __init__(self, baseline: Baseline) -> None:
        self.isolated: dict[ClassKey, Isolated] = {g.key: g.isolated for g in baseline.classes if g.isolated}
        self.footprints = baseline.footprints

    def classes_for(self, covering: Covering) -> set[ClassKey]:
        noticing = {*covering.classes, *covering.readers}
        return {key for key, kind in self.isolated.items() if kind.opaque or key in noticing}

    def together(self, keys: Sequence[ClassKey], *, needs_new_jvm: bool = False) -> list[Selection]:
        """Return these classes whole, for one JVM and one loader."""
        kinds = [self.isolated[key] for key in keys]
        jvm = self._jvm_for(keys, sum(kind.seconds for kind in kinds), needs_new_jvm=needs_new_jvm)
        return [Selection(key, (), kind.count, kind.seconds, jvm=jvm) for key, kind in zip(keys, kinds, strict=True)]

    def alone(self, key: ClassKey, covering: Covering, *, can_switch: bool) -> Selection:
        """Return the quickest way to run a class that shares no state with another."""
        (whole,), needed = self.together([key]), self._needed(key, covering)
        # What an initialiser has computed with one body would stay in a kept loader for the next.
        is_cached = covering.initialises or key in covering.readers or key in covering.caching
        if can_switch and self.isolated[key].kept and not is_cached:
            return replace(needed or whole, loader="kept", jvm="warm")
        if needed and whole.seconds - needed.seconds > _WORTH_WATCHING_SECONDS:
            return replace(needed, loader="watched", jvm=self._jvm_for([key], needed.seconds))
        return whole

    def _jvm_for(self, keys: Sequence[ClassKey], seconds: float, *, needs_new_jvm: bool = False) -> JvmKind:
        if seconds >= LONG_SECONDS:
            return "optimising"
        kinds = ((self.isolated[key], self.footprints[key]) for key in keys)
        is_apart = any(kind.needs_new_jvm or kind.has_contexts or not own.is_measured for kind, own in kinds)
        return "new" if needs_new_jvm or is_apart else "warm"

    def _needed(self, key: ClassKey, covering: Covering) -> Selection | None:
        """Return the units of a class that can notice the body, or None if that is all of them or is unknown."""
        kind, entering = self.isolated[key], dict(covering.entering).get(key)
        if not (entering and kind.is_divisible) or key in (*covering.readers, *covering.set_up):
            return None
        units = needed_units(kind.units, set(entering))
        return _of_units(key, units) if len(units) < len(kind.units) else None


def needed_units(units: Sequence[Unit], entering: set[int]) -> list[Unit]:
    """Return the units that can notice a method, given the places of those that enter it.

    A unit that leaves state may prepare what an entering one works on. And once any has left state, each entering unit
    may change that, or fail to, so that any later one may read the difference.
    """
    first_change = next((at for at, unit in enumerate(units) if unit.leaves_state), len(units))
    tainted = min((at for at in entering if at >= first_change), default=len(units))
    last = max(entering)
    return [u for at, u in enumerate(units) if at in entering or at > tainted or (u.leaves_state and at < last)]


def _of_units(key: ClassKey, units: Iterable[Unit]) -> Selection:
    own = list(units)
    return Selection(key, tuple(u.id for u in own), sum(u.count for u in own), sum(u.seconds for u in own))
