import pytest

from pytest_methodgen.judge.static_state import changes_its_class, changes_the_jvm

FILE = "class C { static int depth; static final Map<String, int[]> ALL = new HashMap<>(); static int[] seen = {}; }"


@pytest.mark.parametrize(
    "body", ["depth++;", "--depth;", "depth += 2;", "ALL.put(k, v);", "ALL.replaceAll(f);", "seen[at] = 1;"]
)
def test_a_write_to_a_static_field_is_noticed(body):
    assert changes_its_class(body, FILE)


@pytest.mark.parametrize(
    "body",
    [
        "Locale.setDefault(l);",
        "System.setOut(out);",
        "Registry.ALL.clear();",
        "BigCache.ALL.clear();",
        "Durations.last = 1;",
    ],
)
def test_a_change_beyond_the_class_is_noticed(body):
    assert changes_the_jvm(body)


@pytest.mark.parametrize(
    "body",
    ["return depth == 1;", "x = ALL.get(k);", "maxdepth++;", '// depth++\nf("depth = 1");', "BigDecimal.ONE.add(x);"],
)
def test_reading_is_no_change(body):
    assert not changes_its_class(body, FILE)
    assert not changes_the_jvm(body)
