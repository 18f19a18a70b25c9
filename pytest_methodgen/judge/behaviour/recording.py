"""Choosing the tests whose calls of a method are recorded."""

from pytest_methodgen.judge.baseline import Baseline, Unit
from pytest_methodgen.judge.coverage import Covering
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Record

_MOST_UNITS = 80
_SECONDS = 0.3
_FEWEST_UNITS = 5
_SECONDS_FOR_THE_FEWEST = 1.5
_SECONDS_FOR_ONE = 20


class Recording(Record):
    """A recording names the tests that are run to get a method's calls."""

    suite: str
    units: tuple[str, ...]
    seconds: float


def recording_for(method: Method, covering: Covering, baseline: Baseline) -> Recording | str:
    """Return the quickest tests that enter the method, its own class's first. If none can be used, say why."""
    isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}
    entering = dict(covering.entering)
    found: list[tuple[str, Unit]] = []
    for key in (key for key in covering.classes if key in isolated and not isolated[key].has_contexts):
        units = isolated[key].units
        # If only the set-up of a class enters the method, any one of its tests will do.
        found += [(key[0], unit) for unit in [units[at] for at in entering.get(key, ())] or units[:1] if unit.count]
    found = [(suite, unit) for suite, unit in found if unit.seconds < _SECONDS_FOR_ONE]
    if not found:
        if any(isolated[key].has_contexts for key in covering.classes if key in isolated):
            return "only tests with a Spring context run the method"
        return "the tests that run the method are too slow, or only the build tool can run them"
    owner = method.binary_class.partition("$")[0].rpartition(".")[2]
    found.sort(key=lambda pair: (pair[1].seconds > _SECONDS, owner not in pair[1].owner, pair[1].seconds))
    suite, chosen, seconds = found[0][0], set[str](), 0.0
    for unit in (unit for own, unit in found if own == suite):
        allowed = _SECONDS_FOR_THE_FEWEST if len(chosen) < _FEWEST_UNITS else _SECONDS
        if not chosen or (seconds + unit.seconds <= allowed and len(chosen) < _MOST_UNITS):
            chosen.add(unit.id)
            seconds += unit.seconds
    return Recording(suite=suite, units=tuple(sorted(chosen)), seconds=seconds)
