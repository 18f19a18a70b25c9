"""Finding the test classes that share state, and so must run together in the build's order.

A class that meets no other's state gives the same result on its own as in the build. All others are found here, from
their footprints alone.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field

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


@dataclass
class _Initialiser:
    reads: set[_Location] = field(default_factory=set)
    writes: set[_Location] = field(default_factory=set)
    """These fields count as changed, since it ran while something that it reads was changed."""


@dataclass(frozen=True)
class _Usage:
    reads: Set[_Location]
    writes: Set[_Location]
    initialisers: Mapping[_Location, _Initialiser]
    """The class runs the initialisers of these classes, unless an earlier one has."""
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
    # What an initialiser has stored may hide a later write of the same value, so its fields count in any case.
    gives, _ = _follow(usages, set())
    for key, usage in usages.items():
        gives[key].update(*(one.writes for one in usage.initialisers.values()))
    linked = _linked(usages, gives, usages.keys())
    return [key for key in usages if key in linked]


def initialised_under_a_change(footprints: Footprints, launches: Mapping[str, Launch]) -> set[str]:
    """Return the project's classes that the build may initialise while something that they read is changed."""
    usages = _usages(footprints, launches)
    gives, _ = _follow(usages, set())
    return {name for key in usages for (_, name), one in usages[key].initialisers.items() if one.writes & gives[key]}


def tied_to_earlier(footprints: Footprints, keys: Collection[ClassKey]) -> Footprints:
    """Return footprints by which each of these classes runs together with all before it in its suite."""
    places = {key: at for at, key in enumerate(footprints)}
    tied = {one for key in keys for one, at in places.items() if one[0] == key[0] and at <= places[key]}
    return {key: own | Footprint(written=frozenset([ORDER] * (key in tied))) for key, own in footprints.items()}


def _follow(
    usages: Mapping[ClassKey, _Usage], covering: Set[ClassKey]
) -> tuple[dict[ClassKey, set[_Location]], set[ClassKey]]:
    """Return what each class may leave for later ones, and the classes that the body may affect.

    Where an initialiser would read a change, it matters whether an earlier class has run it. If one surely has, that
    one is needed. Otherwise all are that may have.
    """
    gives, affected, independent = dict[ClassKey, set[_Location]](), set[ClassKey](), set[ClassKey]()
    dirty, tainted, ran_by = set[_Location](), set[_Location](), defaultdict[_Location, list[ClassKey]](list)
    for key, usage in usages.items():
        writes, meets, needs = set(usage.writes), dirty & usage.reads, set[ClassKey]()
        for name, initialiser in usage.initialisers.items():
            if initialiser.writes or initialiser.reads & dirty:
                surely = next((one for one in ran_by[name] if one in independent), None)
                needs.update([surely] if surely else ran_by[name])
                writes.update(() if surely else initialiser.writes)
            ran_by[name].append(key)
        for earlier in needs:
            gives[earlier].add(_before(key))
        dirty |= writes
        if key in covering or not (tainted.isdisjoint(usage.reads) and affected.isdisjoint(needs)):
            writes |= usage.may_write | (meets & usage.may_reset)
            tainted |= writes
            affected.add(key)
        elif not (meets or needs):
            independent.add(key)  # Whatever the body, it does in the build what it does on its own.
        gives[key] = writes
    return gives, affected


def _before(key: ClassKey) -> _Location:
    """Return a location that only this class reads, and that those give which must run before it."""
    return key, ORDER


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

        writes, initialisers = set[_Location](), defaultdict[_Location, _Initialiser](_Initialiser)
        for owner, _, read in (name.partition("<") for name in footprint.of_kind(INITIALISER)):
            initialisers[jvm, owner].reads |= placed(read)
        for name in footprint.written:
            own = name.removeprefix(INITIALISER)
            (writes if own == name else initialisers[jvm, own.rpartition(".")[0]].writes).update(placed(own))
        named = placed(*footprint.accessed).union(writes, *(one.writes for one in initialisers.values()))
        implied = {_before(key), (jvm, JVM)}
        if footprint.is_measured:
            may_reset = named if SETTER in footprint.accessed else named - placed(PROPERTIES)
            return _Usage(named | implied, writes, initialisers, may_reset, set())
        named |= placed(*_READ_BY_UNLISTED_CALLS)
        return _Usage(named | implied, writes | placed(UNLISTED), initialisers, named, placed(JVM, FILES))

    return {key: usage(key) for key in footprints}
