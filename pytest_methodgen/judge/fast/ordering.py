"""Finding the test classes that share state, and so must run together in the build's order.

A class that meets no other's state gives the same result on its own as in the build. All others are found here, from
their footprints alone.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass

from pytest_methodgen.judge.baseline import ClassKey, Launch
from pytest_methodgen.judge.footprint import FILES, INITIALISER, JVM, ORDER, PROPERTIES, SETTER, UNLISTED, Footprint

Footprints = Mapping[ClassKey, Footprint]
"""These are in the build's order."""
_Location = tuple[object, str]
"""A location is paired with the JVM that holds it in the build."""
_READ_BY_UNLISTED_CALLS = (UNLISTED, FILES, PROPERTIES, "streams", "stores")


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
    reads: Set[_Location]
    writes: Set[_Location]
    first_writes: Mapping[_Location, Set[_Location]]
    """Each initialiser changes these fields too, unless an earlier class has run it."""
    may_reset: Set[_Location]
    """On its own, a class that resets what an earlier one left in these shows no change."""
    may_write: Set[_Location]
    """An unlisted call may change these too. That counts only where the body has a say in the call."""


def arrange(footprints: Footprints, launches: Mapping[str, Launch], covering: Set[ClassKey]) -> Arrangement:
    """Add to the `covering` classes those that read what they leave, and those that leave what any of them reads."""
    usages = _usages(footprints, launches)
    gives, affected = _follow(usages, covering)
    unmeasured = {key for key in affected if not footprints[key].is_measured}
    together = _linked(usages, gives, affected) | unmeasured
    return Arrangement(
        alone=tuple(key for key in usages if key in affected and key not in together),
        together=tuple(key for key in usages if key in together),
        needs_new_jvm=not all(footprints[key].is_measured for key in together),
        leaves_state=any(gives[key] for key in affected),
    )


def sharing_state(footprints: Footprints, launches: Mapping[str, Launch]) -> list[ClassKey]:
    """Return the classes that leave something for a later one or meet what an earlier one left, in order."""
    usages = _usages(footprints, launches)
    linked = _linked(usages, _follow(usages, set())[0], usages.keys())
    return [key for key in usages if key in linked]


def tied_to_earlier(footprints: Footprints, keys: Collection[ClassKey]) -> Footprints:
    """Return footprints by which each of these classes runs together with all before it in its suite."""
    places = {key: at for at, key in enumerate(footprints)}
    tied = {one for key in keys for one, at in places.items() if one[0] == key[0] and at <= places[key]}
    return {key: own | Footprint(written=frozenset([ORDER] * (key in tied))) for key, own in footprints.items()}


def _follow(
    usages: Mapping[ClassKey, _Usage], covering: Set[ClassKey]
) -> tuple[dict[ClassKey, set[_Location]], set[ClassKey]]:
    """Return what each class may leave for later ones, and the classes that the body may affect."""
    gives, affected, independent = dict[ClassKey, set[_Location]](), set[ClassKey](), set[ClassKey]()
    dirty, tainted = set[_Location](), set[_Location]()
    for key, usage in usages.items():
        writes = set(usage.writes)
        for initialiser, fields in usage.first_writes.items():
            earlier = [one for one in gives if initialiser in usages[one].reads]
            surely = [one for one in earlier if one in independent][:1]
            writes.update(() if surely else fields)
            for one in surely or earlier:
                gives[one].add(_having_run(initialiser))
                if one in affected:
                    tainted.add(_having_run(initialiser))
        meets = dirty & usage.reads
        dirty |= writes
        if key in covering or not tainted.isdisjoint(usage.reads):
            writes |= usage.may_write | (meets & usage.may_reset)
            tainted |= writes
            affected.add(key)
        elif not meets:
            independent.add(key)  # Whatever the body, it does in the build what it does on its own.
        gives[key] = writes
    return gives, affected


def _having_run(initialiser: _Location) -> _Location:
    """Return the location that those classes read to which it matters who runs this initialiser first."""
    return initialiser[0], f"{ORDER}:{initialiser[1]}"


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

        writes, first_writes = set[_Location](), defaultdict[_Location, set[_Location]](set)
        for name in footprint.written:
            own = first_writes[jvm, name.rpartition(".")[0]] if name.startswith(INITIALISER) else writes
            own |= placed(name.removeprefix(INITIALISER))
        named = placed(*footprint.accessed).union(writes, *first_writes.values())
        implied = placed(JVM).union(map(_having_run, first_writes))
        if footprint.is_measured:
            may_reset = named if SETTER in footprint.accessed else named - placed(PROPERTIES)
            return _Usage(named | implied, writes, first_writes, may_reset, set())
        named |= placed(*_READ_BY_UNLISTED_CALLS)
        return _Usage(named | implied, writes | placed(UNLISTED), first_writes, named, placed(JVM, FILES))

    return {key: usage(key) for key in footprints}
