import pytest

from pytest_methodgen.metrics.scorers import with_scores
from pytest_methodgen.records import Judgement
from pytest_methodgen.results.record import Generation

TRUTH = "int n = 1; return b.append(n);"


def scored(body):
    return with_scores(Generation(judgement=Judgement(verdict="passed")), None, TRUTH, body, unify_identifiers=True)


@pytest.mark.parametrize("tail", [".append(n)" * 6000, "+(" * 9000 + "n" + ")" * 9000, "!<" * 9000], ids=range(3))
def test_a_body_that_repeats_itself_is_scored(tail):
    assert 0 < scored(f"int n = 1; return b.append(n){tail};").scores["codebleu"] < 1


def test_a_body_of_over_64_kb_keeps_its_verdict_and_gets_a_warning():
    generation = scored(TRUTH + "//" + "é" * 33_000)

    assert (generation.verdict, generation.scores) == ("passed", {})
    assert "64 KB" in generation.warnings[0]
