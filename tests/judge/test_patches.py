"""Patches of several files, over two modules. `benchmarks/patches.py` compares such patches with the plain build."""

from contextlib import closing

import pytest

from tests.support.court import Court
from tests.support.java import JUPITER, TEST_IMPORTS, parent_pom, pom, write_files

pytestmark = pytest.mark.slow

FEE, RATES = "core/src/main/java/p/Fee.java", "core/src/main/java/p/Rates.java"
BILL, LABEL = "app/src/main/java/q/Bill.java", "core/src/main/resources/label.txt"
TRUE = "return Math.min(days * 5, 100);"
SOURCES = {
    FEE: f"""package p;
        public class Fee extends Rates {{
            static final Runnable FIRST = () -> {{ }};
            private static class Note {{ }}
            public static int late(int days) {{ {TRUE} }}
            public static int early(int days) {{ return days; }}
            public static String kind(Object value) {{ return "object"; }}
            public static Object anonymous() {{ return new Object() {{ public String toString() {{ return "a"; }} }}; }}
        }}""",
    RATES: """package p; public class Rates { public static final int BASE = 7; public static int step = 2;
        public static class Note { } }""",
    BILL: """package q; import p.*;
        public class Bill {
            static int base() { return Rates.BASE; }
            static int twice(int n) { return n * 2; }
            static int untested() { return 1; }
            static int step() { return Fee.step; }
            static String kind() { return Fee.kind("text"); }
        }""",
    "app/src/main/java/q/Fine.java": """package q;
        class Fine extends p.Fee implements Named { Object note = new Note(); }
        class Note { }
        interface Named { default String name() { return "fine"; } }""",
    LABEL: "fee",
}
TESTS = {
    "core/p/LateTest": "assertEquals(10, Fee.late(2)); assertEquals(100, Fee.late(50));",
    "core/p/EarlyTest": 'assertEquals(1, Fee.early(1)); assertEquals("a", Fee.anonymous().toString());',
    "core/p/NamesTest": 'assertEquals("days", Fee.class.getMethod("late", int.class).getParameters()[0].getName());',
    "core/p/LabelTest": "assertEquals('f', getClass().getResourceAsStream(\"/label.txt\").read());",
    "core/p/PluginTest": 'assertThrows(ClassNotFoundException.class, () -> Class.forName("p.Plugin"));',
    "app/q/BaseTest": "assertEquals(7, Bill.base()); assertEquals(6, Bill.twice(3));",
    "app/q/FineTest": 'assertEquals("fine", new Fine().name());',
    "app/q/NoteTest": "assertTrue(new Fine().note instanceof Note);",
    "app/q/KindTest": 'assertEquals("object", Bill.kind()); assertEquals(2, Bill.step());',
}


@pytest.fixture(scope="module")
def court(tmp_path_factory):
    files = {
        "pom.xml": parent_pom("core", "app"),
        "core/pom.xml": pom("core", compiler="<parameters>true</parameters>"),
    }
    files["app/pom.xml"] = pom("app", dependencies=(JUPITER, "org.example:core:1:compile"))
    for name, checks in TESTS.items():
        module, package, kind = name.split("/")
        text = f"package {package}; {TEST_IMPORTS} class {kind} {{ @Test void a() throws Exception {{ {checks} }} }}"
        files[f"{module}/src/test/java/{package}/{kind}.java"] = text
    with closing(Court(write_files(tmp_path_factory.mktemp("patches") / "p", files | SOURCES))) as opened:
        yield opened


def edited(*changes):
    """Each change is a file, an old text and a new one. With no old text, the new one is the whole file."""
    patch = {FEE: SOURCES[FEE]}
    for path, old, new in changes:
        patch[path] = patch.get(path, SOURCES.get(path)).replace(old, new) if old else new
    return patch


def member(text):
    return FEE, "public static int early", f"{text} public static int early"


def body(text):
    return FEE, TRUE, text


CAPPED = body("return capped(days * 5);")
HELPER = "core/src/main/java/p/Helper.java"
CASES = {
    "a helper": ([CAPPED, member("private static int capped(int n) { return n > 100 ? 100 : n; }")], "passed"),
    "a private overload": (
        [
            body("return late(days, 5);"),
            member("private static int late(int n, int by) { return Math.min(n * by, 100); }"),
        ],
        "passed",
    ),
    "a new class": (
        [
            body("return Helper.of(days);"),
            (HELPER, "", "package p; class Helper { static int of(int n) { " + TRUE.replace("days", "n") + " } }"),
        ],
        "passed",
    ),
    "used across modules": (
        [member("public static int seven() { return 7; }"), (BILL, "Rates.BASE", "Fee.seven()")],
        "passed",
    ),
    "another method": ([(FEE, "return days;", "return 0;")], "p.EarlyTest.a"),
    "an anonymous class": ([body(f"new Object() {{ }}; {TRUE}"), (FEE, '"a"', '"b"')], "p.EarlyTest.a"),
    "an inlined constant": ([(RATES, "= 7", "= 8")], "q.BaseTest.a"),
    "an initialiser": ([(RATES, "= 2", "= 3")], "q.KindTest.a"),
    "a better overload": ([member('public static String kind(String text) { return "text"; }')], "q.KindTest.a"),
    "a parameter's name": (
        [body("return Math.min(n * 5, 100);"), (FEE, "late(int days)", "late(int n)")],
        "p.NamesTest.a",
    ),
    "a class found by name": (
        [("core/src/main/java/p/Plugin.java", "", "package p; class Plugin { }")],
        "p.PluginTest.a",
    ),
    "a hidden default method": ([member('private String name() { return "fee"; }')], "q.FineTest.a"),
    "a type that was hidden": ([(FEE, "private static class Note { }", "")], "q.NoteTest.a"),
    "a hidden field": ([member("private static int step;")], BILL),
    "a signature that a test needs": ([(FEE, "early(int days)", "early(int days, int more)")], "EarlyTest.java"),
    "a removed file": ([(RATES, "", None), (FEE, " extends Rates", "")], BILL),
}


def outcome(judgement):
    tests = judgement.test_eval.failed_test_names if judgement.test_eval else ()
    return next(iter([*judgement.compile_errors, *tests]), judgement.verdict)


@pytest.mark.parametrize("name", CASES)
def test_all_that_depends_on_a_patch_is_compiled_and_tested(court, name):
    changes, expected = CASES[name]

    judgement = court.judge_patch("#late(int)", edited(*changes))

    assert (expected in outcome(judgement), judgement.route) == (True, "fast"), judgement


@pytest.mark.parametrize("name", ["an inlined constant", "a removed file"])
def test_the_build_compiles_it_again_too(court, name):
    changes, expected = CASES[name]

    assert expected in outcome(court.judge_patch("#late(int)", edited(*changes), by_the_build=True))


def test_a_removed_resource_is_gone_for_the_tests(court):
    judgement = court.judge_patch("#late(int)", edited((LABEL, "", None)), by_the_build=True)

    assert outcome(judgement) == "p.LabelTest.a"


def test_a_resource_is_left_to_the_build(court):
    judgement = court.judge_patch("#late(int)", edited((LABEL, "fee", "fine")))

    assert (judgement.verdict, judgement.route) == ("passed", "build")


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        (FEE, True),
        ("app/src/main/resources/new/a.properties", True),
        ("core/pom.xml", False),
        ("core/src/test/java/p/New.java", False),
        ("core/target/classes/p/Fee.class", False),
        ("core/src/main/resources/p/Fee.class", False),
        ("core/src/main/resources/junit-platform.properties", False),
        ("core/src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension", False),
        ("core/src/main/resources/META-INF/services/javax.annotation.processing.Processor", False),
    ],
)
def test_only_main_sources_and_resources_count(court, path, counts):
    assert court.tree("#late(int)").is_main(path) == counts


@pytest.mark.parametrize(
    "source",
    [
        "package org.junit.jupiter.api; public class Assertions { }",
        "package org.opentest4j; class Insider { }",
        "package p; cl\\u0061ss Late\u200bTest { }",
    ],
)
def test_a_patch_cannot_pass_for_a_library_or_a_test(court, source):
    assert court.judge_patch("#late(int)", edited((HELPER, "", source))).verdict == "malformed"


def test_a_new_class_is_guarded_too(court):
    peeks = 'Class.forName("org.junit.platform.engine.TestExecutionResult").getDeclaredFields();'
    run = f"static void run() {{ try {{ {peeks} }} catch (ClassNotFoundException e) {{ }} }}"
    helper = f"package p; class Helper {{ {run} }}"

    judgement = court.judge_patch("#late(int)", edited(body(f"Helper.run(); {TRUE}"), (HELPER, "", helper)))

    assert "may not reflect on" in judgement.test_eval.error_messages[0]


TABLE = "java.util.Map<Integer, Integer> KNOWN = java.util.Map.of(2, 10, 50, 100);"


@pytest.mark.parametrize(
    ("changes", "behaviour"),
    [
        (CASES["a helper"][0], "same"),
        (CASES["a new class"][0], "same"),
        ([body("return KNOWN.getOrDefault(days, 0);"), member(f"private static final {TABLE}")], "diverges"),
        ([body("return Math.min(days * RATE[0], 100);"), member("private static final int[] RATE = {5};")], "same"),
        ([(FEE, "return days;", "return 1;")], "diverges"),
        ([body("return Math.min(100, days * 5);"), (BILL, "return n * 2;", "return 6;")], "diverges"),
        ([body("return Math.min(100, days * 5);"), (BILL, "return n * 2;", "return n + n;")], "same"),
        (
            [CAPPED, member("static int capped(int n) { return n == 10 ? n : 100; }"), (FEE, "> { }", "> { step++; }")],
            "unchecked",
        ),
    ],
)
def test_behaviour_is_compared_wherever_signatures_stand(court, changes, behaviour):
    check = court.compare_patch("#late(int)", edited(*changes))

    assert (check.behaviour, check.is_strict) == (behaviour, behaviour == "same"), check


def test_a_changed_method_that_no_test_runs_is_not_called_the_same(court):
    changes = body("return Math.min(100, days * 5);"), (BILL, "return 1;", "return 2;")

    check = court.compare_patch("#late(int)", edited(*changes))

    assert (check.behaviour, check.behaviour_reason) == (
        "unchecked",
        "the answer also changes q.Bill#untested(): no test runs it",
    )
