import pytest

from pytest_methodgen.records import Judgement
from pytest_methodgen.results.record import Generation, PromptInfo
from tests.support.results import result


@pytest.fixture
def sample():
    """The result of method number `index`, with a generation per verdict. Other keywords go to every judgement."""

    def build(index, mode, *verdicts, es=0.5, oracle=False, shuffle_differs=None, cut_off=False, **fields):
        generations = [
            Generation(judgement=Judgement(verdict=verdict, **fields), cut_off=cut_off).with_scores(
                {"es": es, "test_pass": None if verdict in ("compiled", "scored") else verdict == "passed"}
            )
            for verdict in verdicts
        ]
        prompt = PromptInfo(oracle=oracle, shuffle_differs=shuffle_differs)
        return result(index, f"shop.Cart#m{index}(int,int)", mode, generations, prompt)

    return build
