import pytest

from pytest_methodgen.judge.behaviour.promises import hints_by_parameter, leeway_of, parameter_names
from pytest_methodgen.project.methods import Declaration


def declared(javadoc="", signature="int f(int[] values, int n)", name="f"):
    return Declaration.model_construct(javadoc=javadoc, signature=signature, name=name)


@pytest.mark.parametrize(
    ("javadoc", "hints"),
    [
        ("Adds things up.\n@param n a number\n@return a positive sum", [[], []]),
        ("@param values the values, must not be {@code null}\n@param n must be non-negative", [[], ["not_negative"]]),
        ("@param values may be null\n@param n a positive count", [["nullable"], ["positive"]]),
        ("@param values from which n should be removed", [[], []]),
        ("Pairs up two lists of the same length.", [["related"], ["related"]]),
        ("@param n a decimal digit", [[], ["limited"]]),
        ("Finds n in the sorted array.", [["sorted"], ["sorted"]]),
        ("@param n the month, from 1 to 12", [[], ["limited"]]),
        ("The result is undefined for odd input.", [["limited"], ["limited"]]),
        ("@param values must not be null or empty\n@throws Error if n is not between 1 and 2", [["not_empty"], []]),
    ],
)
def test_the_javadoc_hints_at_preconditions(javadoc, hints):
    assert hints_by_parameter(declared(javadoc)) == hints


def test_a_size_or_a_place_is_not_negative_unless_the_javadoc_says_so():
    method = declared("@param startPos negative counts as zero", "int f(int width, int startPos)")
    assert hints_by_parameter(method) == [["not_negative"], []]


def test_names_hint_at_order():
    assert hints_by_parameter(declared(signature="int f(int[] sortedKeys, int n)")) == [["sorted"], []]
    assert "sorted" in hints_by_parameter(declared(name="binarySearch"))[0]


def test_parameters_are_named_whatever_their_types():
    signature = '<T> void f(@Named("a, b") final Map<String, List<T>> map, int counts[], String... rest) throws E'
    assert parameter_names(declared(signature=signature)) == ["map", "counts", "rest"]


@pytest.mark.parametrize(
    ("javadoc", "leeway"),
    [
        ("Lists the values in their order.\n@param n a negative number", set()),
        ("@return the words, in no particular order", {"order"}),
        ("@return the place, or a negative number if it is absent", {"negative"}),
        ("@return a negative number, zero or a positive number", {"negative", "positive"}),
        ("Ties are broken arbitrarily.", {"choice"}),
    ],
)
def test_the_javadoc_can_leave_the_result_open(javadoc, leeway):
    assert leeway_of(declared(javadoc)) == leeway
