import pytest

from pytest_methodgen.judge.behaviour.promises import nullable_parameters, parameter_names
from pytest_methodgen.project.methods import Declaration


def declared(javadoc="", signature="int f(int[] values, int n)", name="f"):
    return Declaration.model_construct(javadoc=javadoc, signature=signature, name=name)


@pytest.mark.parametrize(
    ("javadoc", "places"),
    [
        ("Gives null for nothing.\n@param n a number\n@return null", []),
        ("@param values the values, must not be {@code null}\n@param n", []),
        ("@param n a count\n@param values may be null", [0]),
        ("@", []),
    ],
)
def test_the_javadoc_can_allow_null(javadoc, places):
    assert nullable_parameters(declared(javadoc)) == places


def test_parameters_are_named_whatever_their_types():
    signature = '<T> void f(@Named("a, b") final Map<String, List<T>> map, int counts[], String... rest) throws E'
    assert parameter_names(declared(signature=signature)) == ["map", "counts", "rest"]
