"""Choosing which tests a candidate runs, in what order, and in which kind of class loader."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from pytest_methodgen.judge.baseline import Baseline, ClassKey, Isolated, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.judge.fast.runner import LONG_SECONDS, Loader

_QUICK_SHARE = 0.25
"""This share of the classes' time may go into single tests, which those classes will run again."""
_FIRST_BATCH = 4
_MOST_QUICK_UNITS = 100
_SLOWEST_QUICK_SECONDS = 1
_HEAVY_SET_UP_SECONDS = 3
"""A set-up this long is real work, such as starting a Spring context.

A shorter one may be only the start of the JVM in which the class was timed.
"""
_WORTH_WATCHING_SECONDS = 0.3
"""Part of a class takes a watched loader of its own, which pays only if it saves this long."""


@dataclass(frozen=True)
class Selection:
    """A selection is what one launch runs: a whole class, or some of its units."""

    key: ClassKey
    units: tuple[str, ...]
    count: int | None
    seconds: float
    loader: Loader = "shared"


class Selector:
    """A selector turns what the survey knows of a method's tests into selections. It runs nothing."""

    def __init__(self, baseline: Baseline) -> None:
        self._launches = baseline.launches
        self.isolated: dict[ClassKey, Isolated] = {g.key: g.isolated for g in baseline.classes if g.isolated}

    def classes_for(self, covering: Covering) -> set[ClassKey]:
        noticing = {*covering.classes, *covering.readers}
        return {key for key, kind in self.isolated.items() if kind.opaque or key in noticing}

    def whole(self, key: ClassKey) -> Selection:
        return Selection(key, (), self.isolated[key].count, self.isolated[key].seconds)

    def in_place(self, covering: Covering) -> list[Selection]:
        """Return what can run in a kept loader, the quickest first."""
        keys = self.classes_for(covering)
        kept = {key for key in keys if self.isolated[key].kept} - {*covering.readers, *covering.caching}
        # Where the build promises an order, an earlier class may prepare the ground for a later one.
        ordered = {suite for suite, _ in keys - kept if self._promised_order(suite)}
        selections = (self._needed(key, covering) or self.whole(key) for key in sorted(kept) if key[0] not in ordered)
        return sorted((replace(one, loader="kept") for one in selections), key=self._cost)

    def in_new_loaders(self, keys: set[ClassKey], covering: Covering, *, whole: bool) -> list[Selection]:
        """Return these classes suite by suite, the quickest first unless the build promises an order."""
        selections = []
        for suite in sorted({key[0] for key in keys}):
            own = [self.whole(key) for key in sorted(keys) if key[0] == suite]
            if order := self._promised_order(suite):
                selections += own if order == "alphabetical" else own[::-1]
            else:
                selections += sorted(own if whole else (self._narrowed(one, covering) for one in own), key=self._cost)
        return selections

    def shares(self, selections: Sequence[Selection], cores: int) -> list[list[Selection]]:
        """Split a run into parts that can go side by side, the quickest first.

        A slow class is a part, since it has a JVM of its own in any case. If its tests share nothing, it is several.
        """
        if any(self._promised_order(one.key[0]) for one in selections):
            return [list(selections)]
        quick = [one for one in selections if one.seconds < LONG_SECONDS]
        parts = (part for one in selections if one not in quick for part in self._split(one, cores))
        return list(filter(None, [quick, *([part] for part in sorted(parts, key=self._cost))]))

    def _split(self, selection: Selection, cores: int) -> list[Selection]:
        kind, chosen = self.isolated[selection.key], set(selection.units)
        units = [unit for unit in kind.units if not chosen or unit.id in chosen]
        count = min(cores, len(units), int(selection.seconds // LONG_SECONDS))
        if count < 2 or not kind.is_divisible or any(unit.leaves_state for unit in units):
            return [selection]
        parts: list[list[Unit]] = [[] for _ in range(count)]
        for unit in sorted(units, key=lambda unit: -unit.seconds):
            min(parts, key=lambda part: sum(one.seconds for one in part)).append(unit)
        return [replace(_of_units(selection.key, part), loader="watched") for part in parts if part]

    def quick(self, covering: Covering, before: Sequence[Selection]) -> Iterator[Selection]:
        """Yield ever larger batches of the fastest units that enter the method, so that the slow ones seldom run."""
        budget, keys = _QUICK_SHARE * sum(one.seconds for one in before), {one.key for one in before}
        units = [
            (key, self.isolated[key].units[at]) for key, places in covering.entering if key in keys for at in places
        ]
        affordable = []
        for key, unit in sorted(units, key=lambda pair: pair[1].seconds)[:_MOST_QUICK_UNITS]:
            budget -= unit.seconds
            if unit.count and budget >= 0 and unit.seconds <= _SLOWEST_QUICK_SECONDS and not self._set_up_cost(key):
                affordable.append((key, unit))
        start, size = 0, _FIRST_BATCH
        while batch := affordable[start : start + size]:
            for key, pairs in groupby(sorted(batch, key=lambda pair: pair[0]), key=lambda pair: pair[0]):
                yield _of_units(key, (unit for _, unit in pairs))
            start, size = start + size, size * 4

    def _narrowed(self, whole: Selection, covering: Covering) -> Selection:
        needed = self._needed(whole.key, covering)
        pays = needed and whole.seconds - needed.seconds > _WORTH_WATCHING_SECONDS
        return replace(needed, loader="watched") if needed and pays else whole

    def _needed(self, key: ClassKey, covering: Covering) -> Selection | None:
        """Return the units of a class that can notice the body, or None if that is all of them or is unknown."""
        kind, entering = self.isolated[key], dict(covering.entering).get(key)
        if not (entering and kind.is_divisible) or key in (*covering.readers, *covering.set_up):
            return None
        units = needed_units(kind.units, set(entering))
        return _of_units(key, units) if len(units) < len(kind.units) else None

    def _promised_order(self, suite: str) -> str | None:
        order = self._launches[suite].order
        return order if order in ("alphabetical", "reversealphabetical") else None

    def _cost(self, selection: Selection) -> float:
        return selection.seconds + self._set_up_cost(selection.key)

    def _set_up_cost(self, key: ClassKey) -> float:
        """Return the seconds that any launch of the class costs, however few tests it runs."""
        seconds = self.isolated[key].set_up_seconds
        return seconds if seconds >= _HEAVY_SET_UP_SECONDS else 0.0


def needed_units(units: Sequence[Unit], entering: set[int]) -> list[Unit]:
    """Return the units that can notice a method, given the places of those that enter it.

    Once an entering unit leaves state, any later one may read it. Before that, a unit that leaves state may prepare
    what an entering one works on.
    """
    tainted = next((at for at in sorted(entering) if units[at].leaves_state), len(units))
    last = max(entering)
    return [u for at, u in enumerate(units) if at in entering or at > tainted or (u.leaves_state and at < last)]


def _of_units(key: ClassKey, units: Iterable[Unit]) -> Selection:
    own = list(units)
    return Selection(key, tuple(u.id for u in own), sum(u.count for u in own), sum(u.seconds for u in own))
