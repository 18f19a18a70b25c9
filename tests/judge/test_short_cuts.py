"""The fast judge's short cuts, on a project made to mislead them. The reference is a new loader and whole classes."""

from contextlib import closing

import pytest

from pytest_methodgen.judge.fast.runner import Runner
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

MAIN = {
    "Sums": """
        private final int base;
        Sums(int base) { this.base = base; }
        static final java.util.function.IntUnaryOperator NEGATE = n -> -n;
        int plus(int n) { return base + n; }
        static int twice(int n) { return 2 * n; }
        static int thrice(int n) { return 3 * n; }
        static int seed() { return 7; }
        static int slow(int n) { return n + 1; }
        static int seen;
        static boolean hasNoTime() { return new Date(0).toString().length() == 10; }
        static void note(int n) { seen = n; }""",
    "Table": "static final int FIRST = Sums.seed();",
    "Names": """
        static final Names ALL = new Names();
        private final Map<String, String> known = new HashMap<>();
        String loud(String name) { return known.computeIfAbsent(name, String::toUpperCase); }""",
    "Boot": """
        static int mode;
        static class Settings { static final int MODE = mode; }
        static void mode(int n) { mode = n; }
        static int boot() { mode(5); int read = Settings.MODE; mode(0); return read; }""",
    "Tuning": """
        static int level;
        static class Chosen { static final int LEVEL = level; }
        static int one() { return 1; }""",
    "Lazy": """
        static class Ninth { static final int VALUE = next(9); }
        static int next(int n) { return n + 1; }""",
    "Lists": """
        static int least(List<Integer> all) { return Collections.min(all); }
        static int most(List<Integer> all) { return Collections.max(all); }
        static int width(java.text.SimpleDateFormat format) { return format.toPattern().length(); }""",
    "Leaf": "static int one() { return 1; }",
}
TESTS = {
    "SumsTest": """
        @Test void plus() { assertEquals(3, new Sums(1).plus(2)); assertEquals(-1, Sums.NEGATE.applyAsInt(1)); }
        @Test void twice() { assertEquals(4, Sums.twice(2)); assertFalse(Sums.hasNoTime()); }
        @Test void isClean() { assertEquals(0, Sums.seen); }
        @Test void thrice() { assertEquals(6, Sums.thrice(2)); assertEquals(7, Sums.seed() > 0 ? 7 : 0); }""",
    "TableTest": "@Test void first() { assertEquals(7, Table.FIRST); }",
    "NamesTest": '@Test void loud() { assertEquals("A", Names.ALL.loud("a")); }',
    "SlowTest": """
        static int last;
        @Test void a() { assertEquals(2, Sums.slow(1)); }
        @Test void b() throws Exception { Thread.sleep(500); last++; assertEquals(0, Sums.seen); }""",
    "SharedTest": """
        @TestInstance(TestInstance.Lifecycle.PER_CLASS) @Nested class Steps {
            int sum;
            @Test void a() { sum = Sums.thrice(5); }
            @Test void b() { assertEquals(15, sum); }
        }""",
    "BootTest": "@Test void boots() { assertEquals(5, Boot.boot()); }",
    "TuningTest": "@Test void plain() { assertEquals(1, Tuning.one()); assertEquals(0, Tuning.Chosen.LEVEL); }",
    "LazyTest": "@Test void next() { assertEquals(2, Lazy.next(1)); }",
    "FormatTest": """
        static final java.text.SimpleDateFormat YEAR = new java.text.SimpleDateFormat("yyyy");
        @Test void a() { assertEquals(4, Lists.width(YEAR)); }
        @Test void b() { assertTrue(YEAR.isLenient()); }""",
    "ResolvedTest": """
        static class Given implements ParameterResolver {
            final List<Integer> all = new ArrayList<>(List.of(3, 1, 2));
            public boolean supportsParameter(ParameterContext p, ExtensionContext e) { return true; }
            public Object resolveParameter(ParameterContext p, ExtensionContext e) { return all; }
        }
        @Nested @ExtendWith(Given.class) class Both {
            @Test void a(List<Integer> all) { assertEquals(3, Lists.most(all)); }
            @Test void b(List<Integer> all) { assertEquals(3, all.get(0)); }
        }""",
    "LeafTest": "@Test void one() { assertEquals(1, Leaf.one()); }",
}
SUITE = """package p; import junit.framework.*;
public class MadeTest {
    public static Test suite() {
        TestSuite suite = new TestSuite();
        for (int n = 3; n < 5; n++) { suite.addTest(new Check(n)); }
        return suite;
    }
}
class Check extends TestCase {
    final int n;
    Check(int n) { super("doubles" + n); this.n = n; }
    @Override protected void runTest() { assertEquals(n + n, Sums.twice(n)); }
}"""


OWN_SUITE = """package p; import java.util.*; import junit.framework.*;
public class OwnSuiteTest extends TestCase {
    final List<Integer> all;
    OwnSuiteTest(String name, List<Integer> all) { super(name); this.all = all; }
    public void a() { assertEquals(1, Lists.least(all)); }
    public void b() { assertEquals(3, (int) all.get(0)); }
    public static Test suite() {
        TestSuite suite = new TestSuite(OwnSuiteTest.class.getName());
        List<Integer> all = new ArrayList<>(List.of(3, 1, 2));
        List.of("a", "b").forEach(name -> suite.addTest(new OwnSuiteTest(name, all)));
        return suite;
    }
}"""
IMPORTS = f"package p; {TEST_IMPORTS} import java.util.*; import org.junit.jupiter.api.extension.*;"


def files():
    made = {f"src/main/java/p/{n}.java": f"package p; import java.util.*; class {n} {{ {t} }}" for n, t in MAIN.items()}
    made |= {f"src/test/java/p/{n}.java": f"{IMPORTS} class {n} {{ {t} }}" for n, t in TESTS.items()}
    made["src/test/java/p/OwnSuiteTest.java"] = OWN_SUITE
    vintage = "org.junit.vintage:junit-vintage-engine:5.14.2:test"
    return made | {"src/test/java/p/MadeTest.java": SUITE, "pom.xml": pom(dependencies=[JUPITER, vintage])}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("x") / "sums", files())


@pytest.fixture(scope="module")
def court(root):
    with closing(Court(root)) as court:
        yield court


@pytest.fixture
def launches(monkeypatch):
    """The loader and the tests of each launch."""
    seen, run = [], Runner.run

    def noting(runner, suite, *, classes=(), units=(), loader="shared", **options):
        seen.append((loader, *(name.split("[method:")[-1].removesuffix("]") for name in (*classes, *units))))
        return run(runner, suite, classes=classes, units=units, loader=loader, **options)

    monkeypatch.setattr(Runner, "run", noting)
    return seen


def test_only_classes_that_leave_nothing_are_kept_and_a_junit3_suite_is_one(court):
    classes = {green.name: green.isolated for green in court.preparation.baseline.classes}

    assert {name for name, kind in classes.items() if not kind.kept} == {
        "p.NamesTest",
        "p.SlowTest",
        "p.BootTest",
        "p.FormatTest",
    }
    assert {name for name, kind in classes.items() if not kind.is_divisible} == {
        "p.MadeTest",
        "p.SharedTest",
        "p.OwnSuiteTest",
        "p.ResolvedTest",
    }
    assert classes["p.MadeTest"].count == 2


@pytest.mark.parametrize(
    ("method", "body", "expected"),
    [
        ("#plus(int)", "return n + base;", [("kept", "plus()")]),
        ("#plus(int)", "return Optional.of(n).map(m -> m + base).orElseGet(() -> 0);", [("kept", "plus()")]),
        ("#<init>(int)", "this.base = -(-base);", [("kept", "plus()")]),
        ("#plus(int)", "return new Object() { int sum = base + n; }.sum;", [("shared", "p.SumsTest")]),
        ("#slow(int)", "return 1 + n;", [("watched", "a()")]),
    ],
    ids=["plain", "lambdas", "constructor", "anonymous class", "slow class"],
)
def test_a_pass_runs_only_what_it_needs(court, launches, method, body, expected):
    assert court.verdict(f"Sums{method}", body) == "passed"
    assert launches[-1] == expected[-1]
    assert set(launches) <= set(expected)


CASES = [
    ("#loud(java.lang.String)", "return known.computeIfAbsent(name, one -> one.toUpperCase());", "passed"),
    ("#loud(java.lang.String)", "return known.get(name);", "tests_failed"),
    ("#seed()", "return 3 + Integer.signum(1) * 4;", "passed"),
    ("#seed()", "return 8;", "tests_failed"),
    ("#twice(int)", "return n + n;", "passed"),
    ("#twice(int)", "return n == 4 ? 0 : n + n;", "tests_failed"),
    ("#thrice(int)", "return n + n + n;", "passed"),
    ("#thrice(int)", "return n == 5 ? 0 : 3 * n;", "tests_failed"),
    ("#plus(int)", "note(n); return base + n;", "tests_failed"),
    ("#plus(int)", "return n + base;", "passed"),
    ("#slow(int)", "note(n); return n + 1;", "tests_failed"),
    ("#slow(int)", "return 1 + n;", "passed"),
    ("#boot()", "mode(5); try { return Settings.MODE; } finally { mode(0); }", "passed"),
    ("#boot()", "return Settings.MODE;", "tests_failed"),
    ("Tuning#one()", "return Integer.signum(7);", "passed"),
    ("Tuning#one()", "level = 5; int read = Chosen.LEVEL; level = 0; return 1;", "tests_failed"),
    ("#next(int)", "return n == 9 ? 2 : Ninth.VALUE;", "passed"),
    ("#next(int)", "return n == 9 ? 3 : Ninth.VALUE;", "tests_failed"),
    ("#least(java.util.List)", "Collections.sort(all); return all.get(0);", "tests_failed"),
    ("#most(java.util.List)", "Collections.sort(all); return all.get(2);", "tests_failed"),
    ("#width(java.text.SimpleDateFormat)", "format.setLenient(false); return 4;", "tests_failed"),
]


def test_the_verdicts_are_those_of_a_new_loader_in_either_order(court):
    cases = [*CASES, *CASES[::-1]]

    assert [(method, body, court.verdict(method, body)) for method, body, _ in cases] == cases
    assert [(method, body, court.judge(method, body, short_cuts=False).verdict) for method, body, _ in CASES] == CASES


def test_an_import_that_changes_another_method_is_not_lost_in_the_switch(court):
    assert court.judge("#twice(int)", "return n + n;", imports=["java.sql.Date"]).verdict == "tests_failed"


def test_equal_bytecode_is_judged_once_and_the_true_bodys_never(court, launches):
    with closing(court.preparation.new_judge()) as judge:

        def verdict(body):
            return judge.judge(court.submission("#twice(int)", body)).verdict

        assert (verdict("\n\nreturn (2) * n; // twice\n"), launches) == ("passed", [])
        assert verdict("int a = n; return a;") == "tests_failed"
        launches.clear()
        assert (verdict("int b = n;\nreturn b;"), launches) == ("tests_failed", [])


def test_after_an_edit_only_what_it_reaches_is_surveyed_and_admitted_again(root, court, launches):
    before = court.preparation.task_set
    launches.clear()
    leaf = "package p; class Leaf { static int added() { return 2; } static int one() { return added() / 2; } }"
    write_files(root, {"src/main/java/p/Leaf.java": leaf})
    with closing(Court(root)) as edited:
        after, ran = edited.preparation.task_set, {launch[1] for launch in launches}

        assert ran == {"p.LeafTest", "one()"}
        assert edited.preparation.baseline.identity == court.preparation.baseline.identity
        facts = [
            [
                (own.preparation.coverage.covering(one.method), one.coverage)
                for one in tasks.tasks
                if "Leaf" not in one.task_id
            ]
            for own, tasks in ((court, before), (edited, after))
        ]
        assert facts[0] == facts[1] != []
        assert [edited.verdict("#added()", body) for body in ("return 3;", "return 4;")] == ["passed", "tests_failed"]
        assert edited.verdict("#seed()", "return 8;") == "tests_failed"
