"""Choosing the tests whose calls of a method are recorded."""

import zlib

from pytest_methodgen.judge.baseline import Baseline, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Record

_MOST_UNITS = 80
_MANY_CASES = 20


class Recording(Record):
    """A recording names the tests that are run to get a method's calls."""

    suite: str
    units: tuple[str, ...]
    seconds: float
    """This measured time sets only the time limit, which never decides a behaviour."""


def recording_for(method: Method, covering: Covering, baseline: Baseline) -> Recording | str:
    """Return tests that enter the method, its own class's first. If none can be used, say why."""
    isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}
    entering = dict(covering.entering)
    found: list[tuple[str, Unit]] = []
    for key in (key for key in covering.classes if key in isolated and not isolated[key].has_contexts):
        units = isolated[key].units
        # If only the set-up of a class enters the method, any one of its tests will do.
        found += [(key[0], unit) for unit in [units[at] for at in entering.get(key, ())] or units[:1] if unit.count]
    if not found:
        if any(isolated[key].has_contexts for key in covering.classes if key in isolated):
            return "only tests with a Spring context run the method"
        return "only the build tool can run the tests that run the method" if covering.classes else "no test runs it"
    owner = method.binary_class.partition("$")[0].rpartition(".")[2]

    def rank(pair: tuple[str, Unit]) -> tuple[object, ...]:
        suite, unit = pair
        is_named = method.name.lower() in unit.method.lower()
        # The digest spreads the first tests over the classes, and is the same in every survey, unlike their times.
        return owner not in unit.owner, unit.count > _MANY_CASES, not is_named, zlib.crc32(unit.id.encode()), suite

    found.sort(key=rank)
    chosen = [unit for suite, unit in found if suite == found[0][0]][:_MOST_UNITS]
    seconds = sum(unit.seconds for unit in chosen)
    return Recording(suite=found[0][0], units=tuple(unit.id for unit in chosen), seconds=seconds)
