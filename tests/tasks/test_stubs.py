from types import SimpleNamespace

import pytest

from pytest_methodgen.tasks.stubs import throwing_body, trivial_bodies


@pytest.mark.parametrize(
    ("return_type", "values"),
    [
        ("boolean", ["false", "true"]),
        ("char", ["(char) 0"]),
        ("java.lang.Long", ["null", "0L"]),
        ("java.lang.String", ["null", '""']),
        ("int[][]", ["null", "new int[0][]"]),
        ("java.util.Set<com.x.NotComparable>", ["null", "new java.util.LinkedHashSet<>()"]),
        ("java.util.OptionalInt", ["null", "java.util.OptionalInt.empty()"]),
        ("com.x.Own<T>", ["null"]),
    ],
)
def test_trivial_bodies_fit_the_return_type(return_type, values):
    bodies = trivial_bodies(SimpleNamespace(return_type=return_type), "")

    assert [body for _, body in bodies] == [f"return {value};" for value in values]


def test_a_constructors_stubs_keep_its_first_call():
    constructor, body = SimpleNamespace(return_type=None), ' super(f(() -> { g(");"); })); x = 1; '

    assert trivial_bodies(constructor, body) == [("an empty body", ' super(f(() -> { g(");"); }));')]
    assert throwing_body(body).startswith(' super(f(() -> { g(");"); })); throw ')
