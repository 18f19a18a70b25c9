import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_methodgen.answers.suites import JUPITER, Suite

FILE = "/* import no.Such; */\npackage a.b;\nimport c.D;\nclass E { int f() "
ONE = '@Test void one() { f("}"); }'


def read(reply):
    return Suite.from_reply(reply, FILE, JUPITER)


@pytest.mark.parametrize(
    ("reply", "tests"),
    [
        (f"```java\nclass T {{ {ONE} }}\n```", ["one"]),
        (ONE, ["one"]),
        (f"Don't worry:\n```java\nclass T {{ {ONE} @Test void two() {{ if (x) {{", ["one"]),
        (f"```java\nclass T {{ {ONE} {ONE} }}\n```", ["one"]),
        (f"<think>```java\n@Test void no() {{}}\n```</think>```java\n{ONE}\n```", ["one"]),
        (f"class T {{ @Nested class Edge {{ {ONE} }} @Test void two() {{}} }}", ["Edge.one", "two"]),
        (f"class T {{ @Nested class A {{ {ONE} }} @Nested class B {{ {ONE} @Test void cut() {{", ["A.one", "B.one"]),
        ("class T { @TestFactory Stream<DynamicTest> all() { return null; } }", ["all"]),
        ("class T { @ParameterizedTest @ValueSource(ints = {1, 2}) void many(int n) {} }", ["many"]),
        ("class T { // @Test\n void helper() {} }", []),
        ("@Test public class T { public void a() {} @BeforeMethod public void b() {} public void c() {} }", ["a", "c"]),
        ("Sorry.", []),
    ],
)
def test_the_tests_of_a_reply_are_found(reply, tests):
    assert list(read(reply).tests) == tests


@pytest.mark.parametrize("others", ['"one"', '{"one", "two"}'])
def test_no_test_depends_on_one_that_may_be_dropped(others):
    tests = read(f"class T {{ {ONE} @Test(dependsOnMethods = {others}, timeOut = 9) void last() {{}} }}").tests
    assert tests["last"] == "@Test(dependsOnMethods = {}, timeOut = 9) public void last() {}"


def test_the_class_is_rebuilt_in_the_target_s_package_without_the_model_s_own_implementation():
    reply = f'package x;\nimport y.Z;\nclass E {{ int f() {{ }} }}\n@Tag("a") class T {{ int[] n = {{1}}; {ONE} }}'
    lines = read(reply).source.splitlines()
    assert (lines[0], *lines[4:]) == (
        "package a.b;",
        "import c.D;",
        "import y.Z;",
        '@Tag("a")',
        "public class MethodgenDesignedTest {",
        "    int[] n = {1};",
        '    @Test public void one() { f("}"); }',
        "}",
    )
    assert read(reply).piece_at(10).test == "one"


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["class T {", "}", "{", ")", "(", ";", ONE, "@Nested ", "```java\n", '"', "/*", "\n"])))
def test_any_reply_gives_a_suite_whose_tests_are_in_its_source(parts):
    suite = read("".join(parts))
    assert all(f"void {name.split('.')[-1]}(" in suite.source for name in suite.tests)
    assert not suite.only(()).tests
