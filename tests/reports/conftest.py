import pytest

from pytest_methodgen.records import Generation, Metrics, Sample, Verdict
from pytest_methodgen.results import Result


@pytest.fixture
def sample():
    """A sample of method number `index`, with a generation per verdict. Other keywords go to every generation."""

    def build(index, mode, *verdicts, es=0.5, oracle=False, shuffle_differs=None, **fields):
        generations = tuple(
            Generation(
                verdict=verdict,
                metrics=Metrics(es=es, test_pass=None if verdict in ("compiled", "scored") else verdict == "passed"),
                **fields,
            )
            for verdict in map(Verdict, verdicts)
        )
        whole = Sample(
            **dict(generations[0]),
            index=index,
            method_id=f"shop.Cart#m{index}(int,int)",
            file_path="shop/Cart.java",
            mode=mode,
            method_signature="void m(int a, int b)",
            ground_truth="}",
            normalized_ground_truth="",
            oracle=oracle,
            shuffle_differs=shuffle_differs,
            settings_fingerprint="s",
            prompt_fingerprint="p",
            generations=generations,
        )
        return Result.of(whole)

    return build
