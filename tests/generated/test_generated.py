"""A few of the projects that `benchmarks/generated.py` tries by the dozen."""

import pytest

from tests.generated.trial import compare

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [18, 26, 47])
def test_our_verdicts_are_the_plain_builds(seed, tmp_path):
    result = compare(seed, tmp_path)

    assert result["ours"] == result["plain"] == ["passed", "tests_failed", "tests_failed"], result["features"]
    assert result["fast"]
