import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from pytest_methodgen.config.settings import DEFAULT_MODES
from pytest_methodgen.records import Judgement, Verdict
from pytest_methodgen.reports.aggregate import summarize
from pytest_methodgen.reports.comparisons import sentence
from pytest_methodgen.reports.screen import screen_lines
from pytest_methodgen.results.record import Generation, PromptInfo
from tests.support.results import result

VERDICTS = {"1": Verdict.PASSED, "0": Verdict.TESTS_FAILED, "?": Verdict.NOT_MEASURED}


def summary_of(classes, generations=1, **modes):
    """A mode has a character of VERDICTS for each method. The methods go round the classes."""
    samples = []
    for mode, marks in modes.items():
        for index, mark in enumerate(marks):
            scores = {"es": 0.5, "compilable": True, "test_pass": mark == "1"}
            one = Generation(judgement=Judgement(verdict=VERDICTS[mark]), scores=scores)
            prompt = PromptInfo(oracle=mode.startswith(("ordered", "shuffled")))
            samples.append(result(index, f"p.C{index % classes}#m{index}()", mode, [one] * generations, prompt))
    return summarize(samples, list(modes), next(iter(modes)))


def test_the_screen_has_a_row_for_each_mode_and_an_answer_to_each_question():
    marks = ("1" * 4 + "0" * 16, "1" * 16 + "0" * 4, "0" + "1" * 16 + "000", "1" * 5 + "0" * 14 + "?")
    assert "\n".join(screen_lines(summary_of(20, **dict(zip(DEFAULT_MODES, marks, strict=True))))) == (
        """\
Mode                            Methods  pass@1  95% interval  Compiles  Similarity
no_augmentation                      20   20.0%     7% to 44%    100.0%       50.0%
ordered_augmentation (oracle)        20   80.0%    56% to 93%    100.0%       50.0%
shuffled_augmentation (oracle)       20   80.0%    56% to 93%    100.0%       50.0%
retrieval_augmentation               19   26.3%    11% to 51%    100.0%       50.0%

Do signatures help? Yes: +60.0 points (95% interval +27.7 to +92.3).
  ordered_augmentation against no_augmentation, on 20 methods.
Does their order matter? No difference shown: +0.0 points (95% interval -21.4 to +21.4).
  ordered_augmentation against shuffled_augmentation, on 20 methods.
  This sample could have shown about 52 points.
Does retrieval help? No difference shown: +5.3 points (95% interval -12.9 to +23.5).
  retrieval_augmentation against no_augmentation, on 19 methods.
  This sample could have shown about 55 points.

Not measured, and left out: 1 in retrieval_augmentation.
An oracle mode is shown the calls of the true body, which a real user would not have."""
    )


def test_a_mode_of_the_users_own_is_compared_with_the_baseline():
    lines = screen_lines(summary_of(20, no_augmentation="1" * 20, larger="0" * 20))
    assert lines[-2].startswith("Is larger better? No: -100.0 points (95% interval -100.0 to -")
    assert lines[-1] == "  larger against no_augmentation, on 20 methods."


def test_many_generations_add_one_column():
    header, row = screen_lines(summary_of(2, generations=200, a="10"))
    assert re.findall(r"pass@\d+", header) == ["pass@1", "pass@200"]
    assert row.count("50.0%") == 2


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.integers(1, 16), st.lists(st.text("0001111?", min_size=16, max_size=16), min_size=4, max_size=4))
@example(4, ["0" * 16, "1" * 7 + "0" * 9, "1" * 16, "0" * 16])
@example(16, ["0" * 16, "1" * 7 + "0" * 9, "1" * 8 + "0" * 8, "1" * 16])
def test_an_interval_excludes_zero_just_where_its_sentence_shows_a_difference(classes, marks):
    summary = summary_of(classes, **dict(zip(DEFAULT_MODES, marks, strict=True)))
    lines = screen_lines(summary)
    texts = [*(line for line in lines if "? " in line), *map(sentence, summary.comparisons["test_pass"])]
    for text in texts:
        low, high = map(float, re.search(r"95% interval (\S+) to ([-+\d.]+)", text).groups())
        assert (low <= 0 <= high) == ("No difference shown" in text)
    assert max(map(len, lines)) <= 100
    assert len(lines) <= 26


def test_with_many_modes_each_comparison_takes_one_row():
    lines = screen_lines(summary_of(16, **{f"mode{n}": "1" * n + "0" * (16 - n) for n in (0, *range(7, 17))}))
    assert len(lines) == 24
    assert re.fullmatch(r"mode7 against mode0 +\+43\.8 +\S+ to \S+ +yes", lines[14])
