"""Finding the test classes that share state, and so must run together in the build's order.

A class that meets no other's state gives the same result on its own as in the build. All others are found here, from
their footprints alone.
"""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass

from pytest_methodgen.judge.baseline import ClassKey, Launch
from pytest_methodgen.judge.footprint import FILES, JVM, ORDER, UNLISTED, Footprint

Footprints = Mapping[ClassKey, Footprint]
"""These are in the build's order."""
_Location = tuple[object, str]
"""A location is paired with the JVM that holds it in the build."""
_READ_BY_UNLISTED_CALLS = (UNLISTED, FILES, "properties", "streams", "stores")


@dataclass(frozen=True)
class Arrangement:
    """An arrangement says which classes decide a verdict, and how they run. Both lists are in the build's order."""

    alone: tuple[ClassKey, ...]
    together: tuple[ClassKey, ...]
    needs_new_jvm: bool
    """Some of the classes that run together do what we cannot measure or undo."""
    leaves_state: bool
    """The body may have a say in what some class leaves behind."""


@dataclass(frozen=True)
class _Usage:
    named: Set[_Location]
    """The class's code names these locations."""
    reads: Set[_Location]
    writes: Set[_Location]
    may_write: Set[_Location]
    """An unlisted call may change these too. That counts only where the body has a say in the call."""


def arrange(footprints: Footprints, launches: Mapping[str, Launch], covering: Set[ClassKey]) -> Arrangement:
    """Add to the `covering` classes those that read what they leave, and those that leave what any of them reads."""
    usages = _usages(footprints, launches)
    gives, affected = {key: usage.writes for key, usage in usages.items()}, set[ClassKey]()
    dirty, tainted = set[_Location](), set[_Location]()
    for key, usage in usages.items():
        if key in covering or not tainted.isdisjoint(usage.reads):
            # On its own, a class that resets what an earlier one left shows no change.
            gives[key] = usage.writes | usage.may_write | (dirty & usage.named)
            tainted |= gives[key]
            affected.add(key)
        dirty |= usage.writes
    unmeasured = {key for key in affected if not footprints[key].is_measured}
    together = _linked(usages, gives, affected) | unmeasured
    return Arrangement(
        alone=tuple(key for key in usages if key in affected and key not in together),
        together=tuple(key for key in usages if key in together),
        needs_new_jvm=not all(footprints[key].is_measured for key in together),
        leaves_state=bool(tainted),
    )


def sharing_state(footprints: Footprints, launches: Mapping[str, Launch]) -> list[ClassKey]:
    """Return the classes that leave something for a later one or meet what an earlier one left, in order."""
    usages = _usages(footprints, launches)
    linked = _linked(usages, {key: usage.writes for key, usage in usages.items()}, usages.keys())
    return [key for key in usages if key in linked]


def tied_to_earlier(footprints: Footprints, keys: Collection[ClassKey]) -> Footprints:
    """Return footprints by which each of these classes runs together with all before it in its suite."""
    places = {key: at for at, key in enumerate(footprints)}
    tied = {one for key in keys for one, at in places.items() if one[0] == key[0] and at <= places[key]}
    return {key: own | Footprint(written=frozenset([ORDER] * (key in tied))) for key, own in footprints.items()}


def _linked(
    usages: Mapping[ClassKey, _Usage], gives: Mapping[ClassKey, Set[_Location]], wanted: Set[ClassKey]
) -> set[ClassKey]:
    """Return both ends of each chain by which state reaches one of the `wanted` classes."""
    givers, needed = set[ClassKey](), set[_Location]()
    for key in reversed(list(usages)):
        if not needed.isdisjoint(gives[key]):
            givers.add(key)
        if key in wanted or key in givers:
            needed |= usages[key].reads
    takers, given = set[ClassKey](), set[_Location]()
    for key, usage in usages.items():
        if key in wanted and not given.isdisjoint(usage.reads):
            takers.add(key)
        if key in givers:
            given |= gives[key]
    return givers | takers


def _usages(footprints: Footprints, launches: Mapping[str, Launch]) -> dict[ClassKey, _Usage]:
    def usage(key: ClassKey) -> _Usage:
        launch, footprint = launches.get(key[0]), footprints[key]
        jvm = key if launch and launch.forks_per_class else key[0]

        def placed(*names: str) -> set[_Location]:
            return {(None if name == FILES else jvm, name) for name in names}

        named, writes = placed(*footprint.accessed, *footprint.written), placed(*footprint.written)
        if footprint.is_measured:
            return _Usage(named, named | placed(JVM), writes, set())
        named |= placed(*_READ_BY_UNLISTED_CALLS)
        return _Usage(named, named | placed(JVM), writes | placed(UNLISTED), placed(JVM, FILES))

    return {key: usage(key) for key in footprints}
