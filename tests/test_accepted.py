"""Which differences an acceptance covers."""

import pytest

from pytest_methodgen.records import BehaviourCheck, Witness
from pytest_methodgen.run.accepted import Accepted, difference_of

WITNESS = Witness(call="f(1);", where="result", expected="1", actual="2", built_by=("T#f",))
ACCEPTED = Accepted(differences=(difference_of("f-1", WITNESS, 0.9),))


@pytest.mark.parametrize(
    ("task_id", "change", "agreement", "is_accepted"),
    [
        ("f-1", {}, 0.9, True),
        ("f-1", {"built_by": ("T#other",)}, 0.95, True),
        ("f-1", {}, 0.3, False),
        ("f-1", {"actual": "3"}, 0.9, False),
        ("f-2", {}, 0.9, False),
    ],
)
def test_an_acceptance_covers_its_own_difference_and_no_more(task_id, change, agreement, is_accepted):
    check = BehaviourCheck(behaviour="diverges", witness=WITNESS.model_copy(update=change), agreement=agreement)
    assert ACCEPTED.mark(task_id, check).is_strict is is_accepted
