"""Bodies that are right or wrong only through the state that they leave, fail to leave, or meet.

Surefire runs these classes in alphabetical order. `tests/generated` compares such bodies with the plain build.
"""

from contextlib import closing

import pytest

from pytest_methodgen.judge.fast import runner
from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, pom, write_files

pytestmark = pytest.mark.slow

IMPORTS = "import java.util.*; import java.nio.file.*; import java.util.logging.*; import java.security.Security;"
STYLE = "org.apache.commons.lang3.builder.ToString"
MAIN = {
    "Plain": "static int twice(int n) throws Exception { return 2 * n; }",
    "Base": "static int inherited;",
    "Store": """
        static final Map<String, List<String>> SHELVES = new HashMap<>(Map.of("a", new ArrayList<>(List.of("x"))));
        static final ThreadLocal<String> USER = new ThreadLocal<>();
        static final java.text.SimpleDateFormat YEAR = new java.text.SimpleDateFormat("yyyy");
        static final java.security.SecureRandom DICE = seeded();
        enum Season { SUMMER, WINTER }
        static Season season = Season.SUMMER;
        static int discount;
        static boolean isAudited;
        static void discount(int percent) { discount = percent; }
        static List<String> shelf(String name) { return new ArrayList<>(SHELVES.get(name)); }
        static java.security.SecureRandom seeded() {
            try { var dice = java.security.SecureRandom.getInstance("SHA1PRNG"); dice.setSeed(1); return dice; }
            catch (Exception missing) { throw new IllegalStateException(missing); } }
        static class Derived extends Base { }""",
    "Session": """
        static int open;
        static int begin() { return ++open; }
        static boolean endAll() { open = 0; return true; }
        static int limit() { return 10; }""",
    "Audit": """
        static int code(int n) { return n + 100; }
        static int report() { return Store.isAudited ? code(5) : 105; }""",
    "Setup": """
        static int keep(int days) { Security.setProperty("shop.days", "" + days); return days; }""",
}
TESTS = {
    "A1PlainTest": "assertEquals(4, Plain.twice(2));",
    "A2ShelfTest": 'List<String> own = Store.shelf("a"); own.add("y"); assertEquals(2, own.size());',
    "B1BeginTest": "assertTrue(Session.begin() > 0);",
    "B2LimitTest": "assertEquals(10, Session.limit());",
    "B3EndTest": "assertTrue(Session.endAll());",
    "B4IdleTest": "assertEquals(0, Session.open);",
    "C1CodeTest": "assertEquals(101, Audit.code(1)); Store.isAudited = true;",
    "C2ReportTest": "assertEquals(105, Audit.report());",
    "D1StaticsTest": """
        assertEquals(0, Store.discount + Base.inherited); assertEquals(1, Store.SHELVES.get("a").size());
        assertNull(Store.USER.get()); assertEquals("SUMMER", Store.season.name());""",
    "D2FormatTest": 'assertEquals("yyyy", Store.YEAR.toPattern());',
    "D3ThreadTest": """
        assertEquals("main", Thread.currentThread().getName());
        assertNotEquals("Asia/Tokyo", TimeZone.getDefault().getID());""",
    "D4PropertyTest": 'assertNull(System.getProperty("shop.mode"));',
    "D5FileTest": """
        assertEquals("kept", Files.readString(Path.of("note.txt"))); assertFalse(Files.exists(Path.of("new")));""",
    "D6DiceTest": "assertEquals(Store.seeded().nextLong(), Store.DICE.nextLong());",
    "E1RegistryTest": f"""
        assertNull(Logger.getLogger("").getFilter());
        assertSame({STYLE}Style.DEFAULT_STYLE, {STYLE}Builder.getDefaultStyle());""",
    "E2SetupTest": 'assertEquals(3, Setup.keep(3)); assertEquals("3", Security.getProperty("shop.days"));',
}
TWICE = " return n + n;"
CASES = {
    "harmless": (
        "#twice(int)",
        'List<Integer> own = new ArrayList<>(); own.add(n); System.out.print("");' + TWICE,
        True,
    ),
    "through a setter": ("#twice(int)", "Store.discount(n);" + TWICE, False),
    "set and put back": ("#twice(int)", "Store.discount(n); Store.discount(0);" + TWICE, True),
    "inherited field": ("#twice(int)", "Store.Derived.inherited = n;" + TWICE, False),
    "deep in a static": ("#twice(int)", "Store.SHELVES.values().forEach(List::clear);" + TWICE, False),
    "by reflection": ("#twice(int)", 'Store.class.getDeclaredField("discount").setInt(null, n);' + TWICE, False),
    "unreadable object": ("#twice(int)", 'Store.YEAR.applyPattern("yy");' + TWICE, False),
    "another enum constant": ("#twice(int)", "Store.season = Store.Season.WINTER;" + TWICE, False),
    "seeded SecureRandom": ("#twice(int)", "Store.DICE.nextLong();" + TWICE, False),
    "thread-local": ("#twice(int)", 'Store.USER.set("me");' + TWICE, False),
    "thread's name": ("#twice(int)", 'Thread.currentThread().setName("mine");' + TWICE, False),
    "time zone": ("#twice(int)", 'TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));' + TWICE, False),
    "property": ("#twice(int)", 'System.getProperties().put("shop.mode", "x");' + TWICE, False),
    "changed file": ("#twice(int)", 'Files.writeString(Path.of("note.txt"), "lost");' + TWICE, False),
    "new file": ("#twice(int)", 'new java.io.File("new").mkdir();' + TWICE, False),
    "file that is gone again": ("#twice(int)", 'Files.delete(Files.createFile(Path.of("new")));' + TWICE, True),
    "the JDK's registry": ("#twice(int)", 'Logger.getLogger("").setFilter(record -> true);' + TWICE, False),
    "registry that no test reads": ("#twice(int)", 'Security.setProperty("shop.other", "x");' + TWICE, True),
    "a library's static": ("#twice(int)", f"{STYLE}Builder.setDefaultStyle({STYLE}Style.JSON_STYLE);" + TWICE, False),
    "returns a static for the test to change": ("#shelf(java.lang.String)", "return SHELVES.get(name);", False),
    "fails to reset": ("#endAll()", "return Session.class != null;", False),
    "resets": ("#endAll()", "open -= open; return true;", True),
    "right only alone": ("#limit()", "return 10 + open;", False),
    "right only in order": ("#limit()", "return 9 + open;", True),
    "run only after another class": ("#code(int)", "return 100 + Math.min(n, 1);", False),
    "sets the registry": (
        "#keep(int)",
        'Security.setProperty("shop.days", Integer.toString(days)); return days;',
        True,
    ),
    "fails to set the registry": ("#keep(int)", "return days + 0 * Integer.signum(days);", False),
}


@pytest.fixture(scope="module")
def court(tmp_path_factory):
    files = {f"src/main/java/p/{n}.java": f"package p; {IMPORTS} class {n} {{ {t} }}" for n, t in MAIN.items()}
    head = f"package p; {TEST_IMPORTS} {IMPORTS}"
    files |= {
        f"src/test/java/p/{n}.java": f"{head} class {n} {{ @Test void a() throws Exception {{ {t} }} }}"
        for n, t in TESTS.items()
    }
    dependencies = [JUPITER, "org.apache.commons:commons-lang3:3.20.0:compile"]
    files |= {
        "note.txt": "kept",
        "pom.xml": pom(dependencies=dependencies, surefire="<runOrder>alphabetical</runOrder>"),
    }
    with closing(Court(write_files(tmp_path_factory.mktemp("state") / "shop", files))) as court:
        yield court


def test_the_survey_knows_the_builds_order(court):
    assert [green.name for green in court.preparation.baseline.classes] == [f"p.{name}" for name in TESTS]


@pytest.mark.parametrize("name", CASES)
def test_the_fast_judge_gives_the_builds_verdict(court, name):
    method, body, is_right = CASES[name]
    judgement = court.judge(method, body)

    assert (judgement.verdict, judgement.route) == ("passed" if is_right else "tests_failed", "fast")


def test_state_that_can_be_measured_costs_no_new_jvm(court, monkeypatch):
    assert court.verdict(*CASES["harmless"][:2]) == "passed"
    monkeypatch.setattr(runner, "start_test_jvm", lambda *_, **__: pytest.fail("a JVM was started"))

    assert [court.verdict(*CASES[name][:2]) for name in ("harmless", "resets")] == ["passed", "passed"]


@pytest.mark.parametrize("name", ["right only in order", "run only after another class"])
def test_the_build_agrees(court, name):
    method, body, is_right = CASES[name]

    assert court.built_once(method, body).verdict == ("passed" if is_right else "tests_failed")


def court_of(tmp_path, main, tests):
    files = {
        f"src/test/java/p/{n}.java": f"package p; {TEST_IMPORTS} class {n} {{ @Test void a() {{ {t} }} }}"
        for n, t in tests.items()
    }
    files["src/main/java/p/Shop.java"] = f"package p; class Shop {{ {main} }}"
    files["pom.xml"] = pom(surefire="<runOrder>alphabetical</runOrder>")
    return closing(Court(write_files(tmp_path / "shop", files)))


def test_a_class_that_is_green_only_after_others_runs_after_all_of_them(tmp_path):
    """C needs A, and needs B to initialise a class before B undoes what A did."""
    main = """
        static boolean isOpen;
        static boolean open() { return isOpen = true; }
        static int load() { return Late.SIZE; }
        static int price(int n) { return 3 * n; }
        static String label() { return "shop"; }
        static class Late { static final int SIZE = isOpen ? 2 : 1; }"""
    tests = {
        "ATest": "assertTrue(Shop.open());",
        "BTest": "assertTrue(Shop.load() > 0); Shop.isOpen = false;",
        "CTest": """
            assertEquals(2, Shop.Late.SIZE); assertEquals(6, Shop.price(2)); assertEquals("shop", Shop.label());""",
    }
    cases = {
        ("#price(int)", "return n * 3;"): "passed",
        ("#price(int)", "return n * 4;"): "tests_failed",
        ("#load()", "return Late.SIZE + 0 * price(1);"): "passed",
        ("#load()", "return 1;"): "tests_failed",
    }

    with court_of(tmp_path, main, tests) as court:
        judgements = {case: court.judge(*case) for case in cases}
        assert court.built_once("#load()", "return 1;").verdict == "tests_failed"
        assert [court.target_share("#price(int)", f"return n * {by};") for by in (3, 4)] == [1, 0]
        tasks = {task.method.name: task for task in court.preparation.task_set.tasks}

    assert {case: one.verdict for case, one in judgements.items()} == cases
    assert {one.route for one in judgements.values()} == {"fast"}
    assert tasks["price"].tested
    assert tasks["label"].literals == ('"shop"',)


def test_it_matters_which_class_runs_an_initialiser_and_which_resets_a_property(tmp_path):
    """C initialises `Units` under its own property unless A1 has done so. B leaves a property, which G clears."""
    main = """
        static int size() { return Units.SIZE; }
        static int price(int n) { return n * Units.SIZE; }
        static int one() { return 1; }
        static class Late { static final int SIZE = Integer.getInteger("shop.late", 1); }
        static boolean isLax() { return Boolean.getBoolean("shop.lax"); }
        static boolean tidy() { System.clearProperty("shop.lax"); return true; }
        static class Units { static final int SIZE = Integer.getInteger("shop.size", 1); }"""
    tests = {
        "A1Test": "assertTrue(Shop.size() > 0);",
        "A2Test": "assertTrue(Shop.one() > 0);",
        "A3Test": """
            System.setProperty("shop.late", "2"); assertEquals(2, Shop.Late.SIZE);
            System.clearProperty("shop.late");""",
        "A4Test": "assertTrue(Shop.Late.SIZE > 0);",
        "BTest": 'System.setProperty("shop.lax", "true");',
        "CTest": """
            System.setProperty("shop.size", "2"); assertTrue(Shop.Units.SIZE > 0);
            System.clearProperty("shop.size");""",
        "DTest": "assertEquals(3, Shop.price(3));",
        "ETest": "Shop.isLax();",
        "GTest": "assertTrue(Shop.tidy());",
        "HTest": 'assertNull(System.getProperty("shop.lax"));',
    }
    cases = {
        ("#price(int)", "return Units.SIZE * n;"): "passed",
        ("#size()", "return Math.abs(Units.SIZE);"): "passed",
        ("#size()", "return 1;"): "tests_failed",
        ("#one()", "return Late.SIZE;"): "tests_failed",
        ("#one()", "return Math.abs(Late.SIZE);"): "tests_failed",
        ("#isLax()", 'return "true".equals(System.getProperty("shop.lax"));'): "passed",
        ("#tidy()", 'return System.getProperty("shop.lax") != "";'): "tests_failed",
    }

    with court_of(tmp_path, main, tests) as court:
        judgements = {case: court.judge(*case) for case in cases}
        built = {case: court.built_once(*case).verdict for case in cases if cases[case] != "passed"}

    assert {case: one.verdict for case, one in judgements.items()} == cases == cases | built
    assert {one.route for one in judgements.values()} == {"fast"}
    assert judgements[next(case for case in cases if case[0] == "#isLax()")].test_eval.tests_passed == 2
