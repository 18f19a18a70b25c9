"""What a test class does to the state that outlives it."""

from pytest_methodgen.records import Record

FILES = "files"
JVM = "jvm"
"""These are the defaults that any code may read without naming them: the locale, the time zone and the thread."""
ORDER = "order"
"""A class that passes only after others shares this with all before it, since we cannot tell what it needs of them."""
INITIALISER = "initialiser:"
"""Among the accessed locations, this starts CLASS<LOCATION, for each class that was initialised and all that it read.

Among the written ones, it starts the fields of those that were initialised while something that they read was changed.
"""
PROPERTIES, SETTER = "properties", "setter"
"""A test class that accesses the first but not the second only reads system properties."""
UNLISTED = "unlisted:"
"""A location that starts so is a call, or anything else, whose effects are not known and not measured."""


class Footprint(Record):
    """A footprint lists the locations that a class's run touched, and those that it left changed.

    A location is a static field of the project, or one of those in `java/helper/runner/harmless.txt`.
    """

    accessed: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()

    def __or__(self, other: "Footprint") -> "Footprint":
        return Footprint(accessed=self.accessed | other.accessed, written=self.written | other.written)

    def covers(self, other: "Footprint") -> bool:
        return other.accessed <= self.accessed and other.written <= self.written

    def of_kind(self, prefix: str) -> set[str]:
        return {location.removeprefix(prefix) for location in self.accessed if location.startswith(prefix)}

    @property
    def is_measured(self) -> bool:
        return not any(location.startswith(UNLISTED) for location in self.accessed)

    @property
    def leaves_nothing(self) -> bool:
        return not self.written and self.is_measured


def unmeasured(what: str) -> Footprint:
    return Footprint(accessed=frozenset([UNLISTED + what]))
